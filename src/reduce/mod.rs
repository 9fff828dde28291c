//! Shrinks a program while it stays interesting.
//!
//! The reducer tries edits from the coarsest to the finest, and keeps each one after which
//! the program is valid, smaller, as well defined as it was, and still interesting. It ends when a
//! whole round keeps none.
//!
//! ```
//! use loopwright::{generate, reduce, scf};
//!
//! let has_loop = |module: &loopwright::Module| module.find::<scf::ForOp>().next().is_some();
//! let program = (0..).map(generate::from_seed).find(has_loop).unwrap();
//! let reduced = reduce::reduce(&program, has_loop);
//! assert!(has_loop(&reduced) && reduced.ops().count() < 12);
//! ```

mod behaviour;
mod edit;
mod functions;
mod proposals;
mod regions;
mod size;

use std::collections::VecDeque;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::ir::Module;
use behaviour::Behaviour;
pub(crate) use behaviour::run_main;
use edit::Orphans;
use size::Size;

/// The smallest program that edits to `module` reach while `is_interesting` holds. `module` must be
/// valid, and should itself be interesting.
pub fn reduce(module: &Module, mut is_interesting: impl FnMut(&Module) -> bool) -> Module {
    reduce_in_batches(module, 1, |candidates| Some(vec![is_interesting(&candidates[0])]))
}

/// [`reduce`], for a test that is cheaper on many programs at once, or that may have to stop.
///
/// `test` gets from one to `width` candidates, and says of each whether it is interesting. If it
/// returns `None`, the best program so far is the result.
pub fn reduce_in_batches(
    module: &Module,
    width: usize,
    mut test: impl FnMut(&[Module]) -> Option<Vec<bool>>,
) -> Module {
    let behaviour = Behaviour::of(module);
    let mut best = module.clone();
    let mut rejected = FxHashSet::default();
    let mut orphans = Orphans::Erase;
    loop {
        let (mut edits, start) = (VecDeque::from(proposals::all(&best)), Size::of(&best));
        let mut size = start;
        while !edits.is_empty() {
            let (mut tried, mut candidates) = (Vec::new(), Vec::new());
            while candidates.len() < width.max(1)
                && let Some(edit) = edits.pop_front()
            {
                let Some(candidate) = edit.applied_to(&best, orphans) else { continue };
                if Size::of(&candidate) >= size {
                    continue;
                }
                let text = FxBuildHasher.hash_one(candidate.to_string());
                if rejected.insert(text) && behaviour.is_kept_by(&candidate) {
                    tried.push((edit, text));
                    candidates.push(candidate);
                }
            }
            if candidates.is_empty() {
                break;
            }
            let Some(verdicts) = test(&candidates) else { return best };
            let kept = tried.into_iter().zip(candidates).zip(verdicts).filter(|(_, kept)| *kept);
            let mut kept: Vec<_> = kept.map(|(each, _)| (Size::of(&each.1), each)).collect();
            kept.sort_by_key(|(size, _)| std::cmp::Reverse(*size));
            if let Some((smallest, (_, candidate))) = kept.pop() {
                (size, best) = (smallest, candidate);
            }
            // Handles stay valid in clones, so the runners-up get another try on top of the winner.
            for (_, ((edit, text), _)) in kept {
                rejected.remove(&text);
                edits.push_front(edit);
            }
        }
        orphans = match orphans {
            _ if size < start => Orphans::Erase,
            Orphans::Erase => Orphans::Keep,
            Orphans::Keep => return best,
        };
    }
}
