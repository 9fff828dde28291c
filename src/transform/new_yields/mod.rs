//! Transformations that give a loop more values to carry.

mod strength_reduce;
mod test_new_yields;

pub use strength_reduce::strength_reduce;

pub(super) const PASSES: &[fn() -> super::Pass] = &[test_new_yields::pass, strength_reduce::pass];
