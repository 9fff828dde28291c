//! Moving work out of loops: invariant ops, cells of memory, and subsets of tensors.

mod guard;
mod hoist;
mod memory;
mod promotion;
mod subsets;

pub(super) use guard::may_stop;
pub use hoist::hoist_invariants;
pub use memory::promote_memory;
pub use subsets::hoist_subsets;

pub(super) const PASSES: &[fn() -> super::Pass] = &[hoist::pass, subsets::pass, memory::pass];
