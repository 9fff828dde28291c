//! Building and editing IR.
//!
//! Every edit goes through a [`Rewriter`], which tells the [`Listener`]s and can take the edit
//! back. A [`Builder`] is a rewriter with a place at which it inserts new ops.

mod blocks;
mod builder;
mod clone;
mod dead;
mod error;
mod rewriter;

pub use builder::{Builder, NewOp};
pub use clone::Mapping;
pub use error::EditError;
pub use rewriter::Rewriter;

pub use crate::ir::{Checkpoint, Event, InsertPoint, Listener, ListenerId};
