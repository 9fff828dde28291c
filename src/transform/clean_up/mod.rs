//! Tidying what other transformations leave behind.

mod canonicalize;
mod cse;
mod dce;
mod edges;

pub use canonicalize::{canonical_patterns, canonicalize, canonicalize_with};
pub use cse::cse;
pub use dce::dce;

pub(super) const PASSES: &[fn() -> super::Pass] = &[canonicalize::pass, cse::pass, dce::pass];
