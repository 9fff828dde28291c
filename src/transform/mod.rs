//! Transformations, each as a function and as a [`Pass`], and [`Pipeline`]s of passes.
//!
//! A transformation first decides and then edits. It returns what it made, or the reason why it
//! [declined](Declined).

mod canonicalize;
mod copies;
mod cse;
mod dce;
mod declined;
mod edges;
mod number;
mod options;
mod pass;
mod pipeline;
mod strength_reduce;
mod strip_mine;
mod test_new_yields;
mod threads;
mod trips;

pub use canonicalize::{canonical_patterns, canonicalize, canonicalize_with};
pub use copies::MAX_COPIED_OPS;
pub use cse::cse;
pub use dce::dce;
pub use declined::Declined;
pub use options::{OptionInfo, OptionValue, PassOption};
pub use pass::{Pass, PassError, PassReport, PassRun, Remark};
pub use pipeline::{Passes, Pipeline, PipelineError};
pub use strength_reduce::strength_reduce;
pub use strip_mine::{StripMined, strip_mine};
pub use threads::ThreadPool;

/// The built-in passes, in the order in which the command lists them.
const BUILT_IN: &[fn() -> Pass] = &[
    // New yields.
    test_new_yields::pass,
    strength_reduce::pass,
    // Clean-up.
    canonicalize::pass,
    cse::pass,
    dce::pass,
];

impl Default for Passes {
    /// The built-in passes.
    fn default() -> Self {
        let mut passes = Self::empty();
        BUILT_IN.iter().for_each(|pass| passes.register(pass()));
        passes
    }
}
