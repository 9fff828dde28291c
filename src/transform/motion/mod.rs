//! Moving work out of loops: invariant ops, cells of memory, and subsets of tensors.

mod guard;
mod hoist;
mod memory;
mod promotion;
mod subsets;

pub(super) use guard::may_stop;
pub use hoist::hoist_invariants;
pub(super) use hoist::pass as hoist_pass;
pub(super) use memory::pass as memory_pass;
pub use memory::promote_memory;
pub use subsets::hoist_subsets;
pub(super) use subsets::pass as subsets_pass;
