//! Why a transformation leaves a loop alone.

use crate::ir::Location;
use crate::rewrite::EditError;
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
        Vec::new()
    }
}

impl From<NewYieldsError> for Declined {
    fn from(error: NewYieldsError) -> Self {
        Self::Other(error.to_string())
    }
}
