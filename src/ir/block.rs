//! Reading blocks and regions.

use smallvec::SmallVec;

use super::arena::{NONE, handle};
use super::pool::List;
use super::{Module, Op, Type, Value};

#[derive(Clone, Copy)]
pub(super) struct BlockData {
    pub(super) region: u32,
    pub(super) previous: u32,
    pub(super) next: u32,
    pub(super) first_op: u32,
    pub(super) last_op: u32,
    pub(super) arguments: List,
    /// Those of the arguments.
    pub(super) locations: List,
    pub(super) branches: List,
}

/// One successor of one op.
#[derive(Clone, Copy, Default)]
pub(super) struct Edge {
    pub(super) op: u32,
    /// Its place among the successor's `branches`.
    pub(super) place: u32,
}

#[derive(Clone, Copy)]
pub(super) struct RegionData {
    pub(super) op: u32,
    /// Which of its op's regions this is.
    pub(super) position: u32,
    pub(super) first_block: u32,
    pub(super) last_block: u32,
}

handle! {
    /// A list of ops, with arguments.
    Block in blocks: BlockData
}

handle! {
    /// A list of blocks that an op holds. The first is the entry.
    Region in regions: RegionData
}

impl Block {
    /// The values that the block receives.
    #[inline]
    pub fn arguments(self, module: &Module) -> &[Value] {
        &module.value_lists[self.data(module).arguments]
    }

    /// The argument at `index`, which must exist.
    #[inline]
    pub fn argument(self, module: &Module, index: usize) -> Value {
        self.arguments(module)[index]
    }

    /// The types of the arguments.
    #[inline]
    pub fn argument_types(self, module: &Module) -> impl ExactSizeIterator<Item = Type> + Clone {
        module.types_of(self.arguments(module))
    }

    /// The ops in order, without those nested in them.
    #[inline]
    pub fn ops(self, module: &Module) -> impl Iterator<Item = Op> + Clone {
        std::iter::successors(self.first_op(module), |op| op.next(module))
    }

    /// The ops in order, without the last.
    #[inline]
    pub fn ops_without_terminator(self, module: &Module) -> impl Iterator<Item = Op> + Clone {
        self.ops(module).filter(|op| op.data(module).next != NONE)
    }

    /// The first op.
    #[inline]
    pub fn first_op(self, module: &Module) -> Option<Op> {
        module.ops.follow(self.data(module).first_op).map(Op)
    }

    /// The last op.
    #[inline]
    pub fn last_op(self, module: &Module) -> Option<Op> {
        module.ops.follow(self.data(module).last_op).map(Op)
    }

    /// The last op of a block that must have one.
    #[inline]
    pub fn terminator(self, module: &Module) -> Op {
        self.last_op(module).expect("the block has a terminator")
    }

    /// The region that holds the block.
    #[inline]
    pub fn parent_region(self, module: &Module) -> Region {
        Region::at(module, self.data(module).region)
    }

    /// The op that holds the block.
    #[inline]
    pub fn parent_op(self, module: &Module) -> Op {
        Op::at(module, module.regions[self.data(module).region].op)
    }

    /// Whether this is the first block of its region.
    #[inline]
    pub fn is_entry(self, module: &Module) -> bool {
        self.data(module).previous == NONE
    }

    /// The next block in the region.
    #[inline]
    pub fn next(self, module: &Module) -> Option<Block> {
        module.blocks.follow(self.data(module).next).map(Block)
    }

    /// The blocks that the terminator may branch to.
    #[inline]
    pub fn successors(self, module: &Module) -> &[Block] {
        self.last_op(module).map_or(&[], |op| op.successors(module))
    }

    /// The blocks that may branch here, once for each edge, in no particular order.
    pub fn predecessors(self, module: &Module) -> SmallVec<[Block; 2]> {
        let branches = &module.branch_lists[self.data(module).branches];
        let ops = branches.iter().map(|&edge| module.edges[edge as usize].op);
        ops.map(|op| Block::at(module, module.ops[op].block)).collect()
    }

    /// The number of edges that lead here. Takes constant time.
    pub fn predecessor_count(self, module: &Module) -> usize {
        self.data(module).branches.len as usize
    }

    /// The op of this block that is `op` or holds it.
    pub fn ancestor_of(self, module: &Module, op: Op) -> Option<Op> {
        let found = self.parent_region(module).ancestor_of(module, op);
        found.filter(|op| op.parent_block(module) == Some(self))
    }
}

impl Region {
    /// The blocks in order.
    #[inline]
    pub fn blocks(self, module: &Module) -> impl Iterator<Item = Block> + Clone {
        std::iter::successors(self.entry(module), |block| block.next(module))
    }

    /// The first block.
    #[inline]
    pub fn entry(self, module: &Module) -> Option<Block> {
        module.blocks.follow(self.data(module).first_block).map(Block)
    }

    /// The block of a region that has exactly one.
    #[inline]
    pub fn single_block(self, module: &Module) -> Option<Block> {
        self.entry(module).filter(|block| block.data(module).next == NONE)
    }

    /// Whether the region has no block.
    #[inline]
    pub fn is_empty(self, module: &Module) -> bool {
        self.data(module).first_block == NONE
    }

    /// The op that holds the region.
    #[inline]
    pub fn parent_op(self, module: &Module) -> Op {
        Op::at(module, self.data(module).op)
    }

    /// Which of its op's regions this is.
    #[inline]
    pub fn position(self, module: &Module) -> usize {
        self.data(module).position as usize
    }

    /// The op directly in this region that is `op` or holds it.
    pub fn ancestor_of(self, module: &Module, op: Op) -> Option<Op> {
        let outside = self.parent_op(module).parent_op(module);
        let mut ancestors = op.ancestors(module).take_while(|&op| Some(op) != outside);
        ancestors.find(|op| op.parent_region(module) == Some(self))
    }
}
