//! Building and editing IR.
//!
//! Every edit goes through a [`Rewriter`], which tells the [`Listener`]s and can take the edit
//! back. A [`Builder`] is a rewriter with a place at which it inserts new ops.
//! A [`Greedy`] driver applies [`Pattern`]s until none matches.

mod blocks;
mod builder;
mod clone;
mod constants;
mod dead;
mod error;
mod greedy;
mod import;
mod logger;
mod pattern;
mod results;
mod rewriter;
mod stencil;
mod tracker;
mod worklist;

pub use builder::{Builder, NewOp};
pub use clone::Mapping;
pub use constants::Materialize;
pub use error::EditError;
pub use greedy::{Greedy, GreedyError};
pub use import::{ImportError, Importer};
pub use logger::Logger;
pub use pattern::{Pattern, PatternError, PatternResult, Patterns, RewritePattern};
pub use rewriter::Rewriter;
pub(crate) use stencil::Stencil;
pub use tracker::Tracker;

pub use crate::ir::{Checkpoint, Event, InsertPoint, Listener, ListenerId};
