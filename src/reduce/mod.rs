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
mod flaws;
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
use edit::{Edit, Orphans};
use size::Size;

/// The smallest program that edits to `module` reach while `is_interesting` holds. `module` must be
/// valid, and should itself be interesting.
pub fn reduce(module: &Module, mut is_interesting: impl FnMut(&Module) -> bool) -> Module {
    reduce_in_batches(module, 1, |candidates| Some(vec![is_interesting(&candidates[0])]))
}

/// [`reduce`], for a test that is cheaper on many programs at once, or that may have to stop.
///
/// `test` gets from one to `width` candidates, and says of each whether it is interesting. It may
/// answer for the first few only, and is then asked again about the others. If it returns `None` or
/// no answer, the best program so far is the result.
pub fn reduce_in_batches(
    module: &Module,
    width: usize,
    mut test: impl FnMut(&[Module]) -> Option<Vec<bool>>,
) -> Module {
    let mut reduction = Reduction {
        behaviour: Behaviour::of(module),
        best: module.clone(),
        size: Size::of(module),
        rejected: FxHashSet::default(),
        orphans: Orphans::Erase,
        edits: VecDeque::new(),
    };
    loop {
        let start = reduction.size;
        reduction.edits = proposals::all(&reduction.best).into();
        // Once most of a large program is gone, coarse edits that failed on it may work.
        while !reduction.size.is_half_of_large(start) {
            let (tried, candidates) = reduction.candidates(width.max(1));
            if candidates.is_empty() {
                break;
            }
            match test(&candidates).filter(|verdicts| !verdicts.is_empty()) {
                Some(verdicts) => reduction.advance(tried, candidates, &verdicts),
                None => return reduction.best,
            }
        }
        reduction.orphans = match reduction.orphans {
            _ if reduction.size < start => Orphans::Erase,
            Orphans::Erase => Orphans::Keep,
            Orphans::Keep => return reduction.best,
        };
    }
}

struct Reduction {
    behaviour: Behaviour,
    best: Module,
    size: Size,
    /// The hashes of the texts that are not worth another test.
    rejected: FxHashSet<u64>,
    orphans: Orphans,
    /// What is left of this round. Handles stay valid in clones, so each applies to any later best.
    edits: VecDeque<Edit>,
}

/// How a candidate came about, and what is known of it.
struct Attempt {
    edit: Edit,
    size: Size,
    text: u64,
}

impl Reduction {
    /// Up to `width` new programs that are smaller than the best, and as well defined.
    fn candidates(&mut self, width: usize) -> (Vec<Attempt>, Vec<Module>) {
        let (mut tried, mut candidates) = (Vec::new(), Vec::new());
        while candidates.len() < width
            && let Some(edit) = self.edits.pop_front()
        {
            let Some(candidate) = edit.applied_to(&self.best, self.orphans) else { continue };
            let size = Size::of(&candidate);
            if size < self.size {
                let text = FxBuildHasher.hash_one(candidate.to_string());
                if self.rejected.insert(text) && self.behaviour.is_kept_by(&candidate) {
                    tried.push(Attempt { edit, size, text });
                    candidates.push(candidate);
                }
            }
        }
        (tried, candidates)
    }

    /// Goes on from the smallest of the interesting `candidates`.
    fn advance(&mut self, mut tried: Vec<Attempt>, candidates: Vec<Module>, verdicts: &[bool]) {
        let unanswered = tried.split_off(verdicts.len().min(tried.len()));
        self.try_again(unanswered);
        let kept = tried.into_iter().zip(candidates).zip(verdicts).filter(|(_, kept)| **kept);
        let mut kept: Vec<_> = kept.map(|(each, _)| each).collect();
        kept.sort_by_key(|(attempt, _)| attempt.size);
        let mut kept = kept.into_iter();
        let Some((winner, best)) = kept.next() else { return };
        (self.size, self.best) = (winner.size, best);
        // The runners-up often work on top of the winner too, and many of them at once.
        let runners_up: Vec<Attempt> = kept.map(|(attempt, _)| attempt).collect();
        let edits: Vec<Edit> = runners_up
            .iter()
            .map(|attempt| attempt.edit.clone())
            .filter(|edit| !matches!(edit, Edit::Sequence(_)))
            .collect();
        self.try_again(runners_up);
        for length in std::iter::successors(Some(edits.len()), |length| Some(length * 2 / 3)) {
            if length < 2 {
                break;
            }
            self.edits.push_front(Edit::Sequence(edits[..length].into()));
        }
    }

    fn try_again(&mut self, attempts: Vec<Attempt>) {
        for attempt in attempts.into_iter().rev() {
            self.rejected.remove(&attempt.text);
            self.edits.push_front(attempt.edit);
        }
    }
}
