//! Why a transformation leaves a loop alone.

use super::Conflict;
use crate::analysis::{NotAReduction, TooComplex};
use crate::ir::Location;
use crate::rewrite::{EditError, PatternError};
use crate::scf::NewYieldsError;

/// The reason why a transformation declined. The module is as it was before the call.
///
/// A message continues "left alone: ". A variant holds locations rather than ops, because it
/// outlives later edits.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Declined {
    /// The transformation would change nothing. The text says why.
    #[error("{0}")]
    NothingToDo(&'static str),
    /// The loop does not have the form that the transformation needs. The text says how.
    #[error("{0}")]
    Shape(&'static str),
    /// An argument does not suit the loop. The text says how.
    #[error("{0}")]
    Argument(&'static str),
    /// The number of trips is known only at run time.
    #[error("the trip count is not a constant")]
    UnknownTripCount,
    /// A value that may be poison would come to decide a branch or a bound.
    #[error("a value that may be poison would decide a branch or a bound")]
    MayBePoison,
    /// The region around the op may allow only one block.
    #[error("the region around it may allow only one block")]
    SingleBlock,
    /// A factor or a size is 0.
    #[error("a factor or size of 0 means nothing")]
    ZeroFactor,
    /// The copies would pass [`MAX_COPIED_OPS`](super::MAX_COPIED_OPS).
    #[error("the copies would have {ops} ops, and the limit is {}", super::MAX_COPIED_OPS)]
    TooLarge {
        /// How many ops they would have.
        ops: u128,
    },
    /// The loop surely has undefined behaviour.
    #[error("the step is not positive, or the induction variable overflows")]
    UndefinedBounds,
    /// The induction variable has no bits, or more than 64.
    #[error("the induction variable does not have from 1 to 64 bits")]
    UnsupportedWidth,
    /// The new order would break a dependence.
    #[error("{0}")]
    Dependence(Box<Conflict>),
    /// The dependences were not analysed.
    #[error(transparent)]
    TooComplex(#[from] TooComplex),
    /// An iter_arg keeps the trips in order.
    #[error("iter_arg #{index} {reason}")]
    Carried {
        /// Its position among the iter_args.
        index: usize,
        /// Why.
        reason: NotAReduction,
    },
    /// A reduction would be split, and no constant of its type can start the parts.
    #[error("a reduction has a type for which no neutral constant can be built")]
    NoNeutralValue,
    /// The perfect nest has too few loops.
    #[error("the perfect nest has {found} loop(s), and {needed} are needed")]
    ShallowNest {
        /// How many loops the transformation works on.
        needed: usize,
        /// How many there are.
        found: usize,
    },
    /// The bounds of an inner loop change within the nest.
    #[error("the bounds of an inner loop depend on a loop around it")]
    DependentBounds,
    /// An order of loops is no permutation.
    #[error("the order must hold each position from 0 on exactly once")]
    InvalidOrder,
    /// Two loops may run over different values.
    #[error("the next loop may run over other values")]
    DifferentBounds,
    /// The second loop does not follow the first in its block, within 256 ops.
    #[error("the second loop does not closely follow the first in its block")]
    NotNeighbours,
    /// The second loop uses what is known only after the first.
    #[error("the next loop uses a value that is known only after this one")]
    NeedsResult,
    /// The op at this location must stay between two loops.
    #[error("an op must stay between this loop and the next")]
    Obstacle(Location),
    /// A part of a buffer is accessed where no value can be carried to.
    #[error("the place is accessed in a region that is neither an `scf.for` nor an `scf.if`")]
    HiddenAccess,
    /// Accessing a part of a buffer outside the loop could do what the loop never does.
    #[error("the loop may run without writing the place, and no test ahead of it can tell")]
    ConditionalAccess,
    /// A subset of a carried tensor may be seen or changed in another way.
    #[error("the tensor has another use that may overlap the subset")]
    OverlappingSubsets,
    /// A schedule is no list of the ops of the body.
    #[error("the schedule must list each op of the body, but for the yield, exactly once")]
    IncompleteSchedule,
    /// A schedule runs the op at this location before one of its operands is computed.
    #[error("the schedule runs an op before one of its operands is computed")]
    UsedTooEarly(Location),
    /// A schedule has more than [`MAX_STAGES`](super::MAX_STAGES) stages.
    #[error("a pipeline has at most {} stages", super::MAX_STAGES)]
    TooManyStages,
    /// A reason that a transformation outside this crate gives.
    #[error("{0}")]
    Other(String),
    /// An edit was refused.
    #[error(transparent)]
    Edit(#[from] EditError),
}

impl Declined {
    /// The other places that the reason speaks of, each with a label.
    pub fn notes(&self) -> Vec<(Location, &'static str)> {
        self.clone().notes_mut().into_iter().map(|(location, label)| (*location, label)).collect()
    }

    /// Every location in the reason, so that it can be carried over to another module.
    pub(super) fn notes_mut(&mut self) -> Vec<(&mut Location, &'static str)> {
        match self {
            Self::Dependence(conflict) => {
                vec![
                    (&mut conflict.source, "the earlier access"),
                    (&mut conflict.sink, "the later access"),
                ]
            }
            Self::Obstacle(location) => vec![(location, "the op between the loops")],
            Self::UsedTooEarly(location) => vec![(location, "the op that runs too early")],
            _ => Vec::new(),
        }
    }
}

impl From<NewYieldsError> for Declined {
    fn from(error: NewYieldsError) -> Self {
        Self::Other(error.to_string())
    }
}

impl From<Declined> for PatternError {
    /// Inside a pattern, a transformation that declines is no match.
    fn from(reason: Declined) -> Self {
        match reason {
            Declined::Edit(error) => Self::Edit(error),
            _ => Self::NoMatch,
        }
    }
}

impl From<NewYieldsError> for PatternError {
    fn from(error: NewYieldsError) -> Self {
        Self::Failed(error.into())
    }
}
