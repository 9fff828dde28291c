//! Applying patterns until none matches.
//!
//! A sweep visits every op in pre-order, and each op that an edit touches once more. Sweeps repeat
//! until one rewrites nothing, so a pattern may depend on ops however far away.

use smallvec::SmallVec;

use super::constants::{Constants, commute};
use super::dead::DeadOps;
use super::worklist::{Touched, Worklist};
use super::{ListenerId, PatternError, Patterns, Rewriter};
use crate::ir::{Location, Module, Op, Traits};

/// Why the driver stopped early. The rewrites before that stay.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum GreedyError {
    /// The limit on rewrites was reached.
    #[error(
        "the patterns do not settle: after {rewrites} rewrites '{}' still fired; make sure that \
         none matches its own result or undoes another, or raise the limit",
        patterns.join("', '")
    )]
    NeverSettles {
        /// How many rewrites were made.
        rewrites: usize,
        /// The names of the patterns that made the last of them.
        patterns: Vec<String>,
        /// The location of the op that was matched last.
        location: Location,
    },
    /// A pattern failed, and was rolled back.
    #[error("the pattern '{pattern}' failed: {source}")]
    Failed {
        /// Its name.
        pattern: String,
        /// The location of the op that it matched.
        location: Location,
        /// What it returned.
        source: PatternError,
    },
}

impl GreedyError {
    /// The location of the op that was matched last.
    pub fn location(&self) -> Location {
        let (Self::NeverSettles { location, .. } | Self::Failed { location, .. }) = self;
        *location
    }
}

/// Applies patterns until none matches. Along the way it erases dead ops, folds, and merges and
/// hoists constants.
///
/// A pattern may insert, move, replace or erase any op. Keep one driver for many scopes of a
/// module: its tables are as large as the module.
#[must_use]
pub struct Greedy<'p> {
    patterns: &'p Patterns,
    folds: bool,
    max_rewrites: Option<usize>,
    /// The places of the patterns, the best first.
    by_benefit: Vec<usize>,
    /// For each op name that has been met, its text and the places of its patterns.
    by_name: Vec<(String, SmallVec<[u32; 4]>)>,
    /// For each pattern, the number of rewrites up to its last.
    last_fired: Vec<usize>,
    rewrites: usize,
    worklist: Worklist,
    constants: Constants,
    dead: DeadOps,
}

/// What stands for the folders among the names of patterns.
const FOLD: &str = "fold";

/// Keeps the driver's listener attached, until it returns or a pattern panics.
struct Attached<'m> {
    rewriter: Rewriter<'m>,
    id: Option<ListenerId<Touched>>,
}

impl Attached<'_> {
    fn touched(&mut self) -> &mut Touched {
        self.rewriter.listener(self.id.as_ref().expect("only a drop takes the id"))
    }
}

impl Drop for Attached<'_> {
    fn drop(&mut self) {
        // A panic in another listener takes all of them off the module.
        if let Some(id) = self.id.take().filter(|id| self.rewriter.is_attached(id)) {
            self.rewriter.detach(id);
        }
    }
}

impl<'p> Greedy<'p> {
    /// A driver of `patterns`.
    pub fn new(patterns: &'p Patterns) -> Self {
        let mut by_benefit: Vec<usize> = (0..patterns.0.len()).collect();
        by_benefit.sort_by_key(|&place| std::cmp::Reverse(patterns.0[place].benefit));
        Self {
            patterns,
            folds: true,
            max_rewrites: None,
            by_benefit,
            by_name: Vec::new(),
            last_fired: Vec::new(),
            rewrites: 0,
            worklist: Worklist::default(),
            constants: Constants::default(),
            dead: DeadOps::default(),
        }
    }

    /// This driver, without folding and with constants left where they are.
    pub fn without_folding(self) -> Self {
        Self { folds: false, ..self }
    }

    /// This driver, with another limit than 10,000 rewrites and 64 more for each op in scope.
    pub fn with_max_rewrites(self, limit: usize) -> Self {
        Self { max_rewrites: Some(limit), ..self }
    }

    /// Rewrites `scope` and the ops in it, and returns the number of rewrites: by patterns, by
    /// folding, and of dead ops and constants.
    pub fn apply(
        &mut self,
        rewriter: &mut Rewriter<'_>,
        scope: impl Into<Op>,
    ) -> Result<usize, GreedyError> {
        let scope = scope.into();
        let id = Some(rewriter.attach(Touched::default()));
        let mut attached = Attached { rewriter: Rewriter::new(rewriter), id };
        self.last_fired.clear();
        self.last_fired.resize(self.patterns.0.len() + 1, 0);
        self.rewrites = 0;
        self.constants.clear();
        let (mut limit, mut touched) = (self.max_rewrites, Touched::default());
        while attached.rewriter.contains(scope) {
            let size = self.worklist.fill(&attached.rewriter, scope);
            let limit = *limit.get_or_insert(10_000 + 64 * size);
            self.dead = DeadOps::default();
            let before = self.rewrites;
            while let Some(op) = self.worklist.pop(&attached.rewriter) {
                let location = op.location(&attached.rewriter);
                let Some(fired) = self.visit(&mut attached, op, location)? else { continue };
                self.rewrites += 1;
                self.last_fired[fired] = self.rewrites;
                if self.rewrites > limit {
                    return Err(self.never_settles(location));
                }
                std::mem::swap(attached.touched(), &mut touched);
                self.worklist.absorb(&attached.rewriter, &mut touched);
            }
            if self.rewrites == before {
                break;
            }
        }
        Ok(self.rewrites)
    }

    /// Makes at most one rewrite of `op`. Returns the place of its pattern, or that past the last.
    #[inline]
    fn visit(
        &mut self,
        attached: &mut Attached<'_>,
        op: Op,
        location: Location,
    ) -> Result<Option<usize>, GreedyError> {
        let failed =
            |name: &str, source| GreedyError::Failed { pattern: name.into(), location, source };
        if self.simplify(&mut attached.rewriter, op).map_err(|error| failed(FOLD, error.into()))? {
            return Ok(Some(self.patterns.0.len()));
        }
        let patterns = self.patterns;
        for &place in self.places(&attached.rewriter, op) {
            let pattern = &patterns.0[place as usize];
            let mut is_edited = false;
            let outcome = attached.rewriter.transaction(|rewriter| {
                let start = rewriter.begin();
                let outcome = (pattern.rewrite)(rewriter, op);
                is_edited = rewriter.is_edited_since(&start);
                outcome
            });
            match outcome {
                Ok(()) if is_edited => return Ok(Some(place as usize)),
                Err(PatternError::NoMatch) if is_edited => attached.touched().clear(),
                Ok(()) | Err(PatternError::NoMatch) => {}
                Err(source) => return Err(failed(&pattern.name, source)),
            }
        }
        Ok(None)
    }

    /// Does what needs no pattern, and returns whether that edited anything.
    #[inline]
    fn simplify(&mut self, rewriter: &mut Rewriter<'_>, op: Op) -> Result<bool, super::EditError> {
        if self.dead.is_dead(rewriter, op) {
            return rewriter.erase(op).map(|()| true);
        }
        let Some(definition) = op.definition(rewriter).filter(|_| self.folds) else {
            return Ok(false);
        };
        if definition.has_traits(Traits::CONSTANT_LIKE) {
            return self.constants.settle(rewriter, op);
        }
        let is_commutative = definition.has_traits(Traits::COMMUTATIVE);
        Ok(is_commutative && commute(rewriter, op)? || rewriter.fold(op).is_some())
    }

    #[inline]
    fn places(&mut self, module: &Module, op: Op) -> &[u32] {
        let (index, name) = (op.op_name(module).index(), op.name(module));
        if self.by_name.len() <= index {
            self.by_name.resize_with(index + 1, Default::default);
        }
        let known = &mut self.by_name[index];
        // The index may have meant another name in another module.
        if known.0 != name {
            let roots = self.by_benefit.iter().map(|&place| (place, &self.patterns.0[place].root));
            let fitting = roots.filter(|(_, root)| root.as_deref().is_none_or(|root| root == name));
            *known = (name.into(), fitting.map(|(place, _)| place as u32).collect());
        }
        &known.1
    }

    fn never_settles(&self, location: Location) -> GreedyError {
        let names = self.patterns.0.iter().map(|pattern| pattern.name()).chain([FOLD]);
        let recent = names.zip(&self.last_fired).filter(|(_, last)| **last > self.rewrites / 2);
        let patterns = recent.map(|(name, _)| name.into()).collect();
        GreedyError::NeverSettles { rewrites: self.rewrites, patterns, location }
    }
}

impl std::fmt::Debug for Greedy<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Greedy").field("patterns", &self.patterns).finish_non_exhaustive()
    }
}

impl Patterns {
    /// Applies the patterns to the whole module with a [`Greedy`] driver, and returns the number of
    /// rewrites.
    pub fn apply(&self, module: &mut Module) -> Result<usize, GreedyError> {
        let root = module.root();
        Greedy::new(self).apply(&mut Rewriter::new(module), root)
    }
}
