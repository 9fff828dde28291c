//! Why a transformation leaves a loop alone.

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
        Vec::new()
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
