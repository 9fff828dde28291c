//! Why an edit is refused.

use crate::ir::{Op, StillUsed, Value};

/// An edit that would corrupt the IR. The module is as it was before the call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EditError {
    /// A handle names something erased.
    #[error("the handle names something that was erased; test it with `Module::contains`")]
    Stale,
    /// A replacement has another type than the value that it replaces.
    #[error("a replacement has another type than the value that it replaces")]
    TypeMismatch {
        /// The value to replace.
        old: Value,
        /// Its replacement.
        new: Value,
    },
    /// There are too many or too few replacements.
    #[error("expected {expected} replacement values, but got {found}")]
    CountMismatch {
        /// The number of values to replace.
        expected: usize,
        /// The number of replacements.
        found: usize,
    },
    /// What is to be erased is still in use.
    #[error("cannot erase what is still used; replace or erase its users first")]
    StillUsed {
        /// One of its users.
        user: Op,
    },
    /// An op has no such operand or successor.
    #[error("index {index} is out of range for a list of {len}")]
    OutOfRange {
        /// The index asked for.
        index: usize,
        /// The length of the list.
        len: usize,
    },
    /// An op or block would be put inside itself, or replaced by a value that it defines.
    #[error("cannot move an op or block into itself, or replace it by its own values")]
    IntoItself,
    /// The module's root, or its block, would be moved, erased or given a sibling.
    #[error("the root op of a module and its block stay where they are, and alone")]
    Root,
}

impl From<StillUsed> for EditError {
    fn from(StillUsed { user }: StillUsed) -> Self {
        Self::StillUsed { user }
    }
}
