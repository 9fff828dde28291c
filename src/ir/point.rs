//! Places between ops.

use super::arena::NONE;
use super::{Block, Module, Op};

/// A place between ops.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InsertPoint {
    /// Just before an op.
    Before(Op),
    /// Just after an op.
    After(Op),
    /// Before the first op of a block.
    Start(Block),
    /// After the last op of a block.
    End(Block),
}

impl InsertPoint {
    /// The block of this place, and the op that follows it. `None` beside the module's root.
    #[inline]
    pub fn resolve(self, module: &Module) -> Option<(Block, Option<Op>)> {
        Some(match self {
            Self::Before(op) => (op.parent_block(module)?, Some(op)),
            Self::After(op) => (op.parent_block(module)?, op.next(module)),
            Self::Start(block) => (block, block.first_op(module)),
            Self::End(block) => (block, None),
        })
    }

    /// Panics on a handle to something erased, and beside the module's root.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn place(self, module: &Module) -> Place {
        let (block, next) = match self {
            Self::Before(op) => (op.data(module).block, op.0.slot),
            Self::After(op) => (op.data(module).block, op.data(module).next),
            Self::Start(block) => (block.0.slot, block.data(module).first_op),
            Self::End(block) => (block.live_slot(module), NONE),
        };
        assert!(block != NONE, "nothing can be inserted beside the root of a module");
        Place { block, next }
    }
}

/// Where a new op goes: the slots of its block and of the op after it. Both were found live.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub(super) block: u32,
    pub(super) next: u32,
}

impl Place {
    /// The end of `block`, which must be live.
    #[inline]
    pub(crate) fn end_of(block: Block) -> Self {
        Self { block: block.0.slot, next: NONE }
    }
}
