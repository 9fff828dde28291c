//! Visiting nested ops, by their links alone: no recursion and no stack.

use super::arena::NONE;
use super::{Block, Module, Op, OpView};

/// When a walk visits an op that holds others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WalkOrder {
    /// Before them.
    Pre,
    /// After them.
    Post,
}

impl Module {
    /// Every op in pre-order, the root first.
    #[inline]
    pub fn ops(&self) -> impl Iterator<Item = Op> + Clone {
        self.root().walk(self)
    }

    /// Every op of the kind `V`, in pre-order.
    #[inline]
    pub fn find<V: OpView>(&self) -> impl Iterator<Item = V> + Clone {
        self.root().find(self)
    }

    /// The first op of `block` or, failing that, of the blocks after it in its region.
    #[inline]
    fn first_op_from(&self, mut block: u32) -> Option<u32> {
        while block != NONE {
            match self.blocks[block].first_op {
                NONE => block = self.blocks[block].next,
                op => return Some(op),
            }
        }
        None
    }

    /// The first op in the regions of `op` from the region `position` on.
    #[inline(always)]
    fn first_child(&self, op: u32, position: u32) -> Option<u32> {
        let regions = self.ops[op].regions;
        for slot in regions.start + position..regions.slots().end {
            let region = self.region_lists.items[slot as usize];
            if let Some(child) = self.first_op_from(self.regions[region.0.slot].first_block) {
                return Some(child);
            }
        }
        None
    }

    /// The next op with the same parent as `op`, or else that parent.
    #[inline]
    fn next_sibling(&self, op: u32) -> Result<u32, u32> {
        let node = &self.ops[op];
        if node.next != NONE {
            return Ok(node.next);
        }
        let block = &self.blocks[node.block];
        let region = &self.regions[block.region];
        self.first_op_from(block.next)
            .or_else(|| self.first_child(region.op, region.position + 1))
            .ok_or(region.op)
    }

    #[inline(always)]
    fn next_in_pre_order(&self, op: u32, root: u32) -> u32 {
        let node = &self.ops[op];
        if node.regions.len == 0 && node.next != NONE && op != root {
            return node.next;
        }
        self.descend_or_climb(op, root)
    }

    fn descend_or_climb(&self, mut op: u32, root: u32) -> u32 {
        if let Some(child) = self.first_child(op, 0) {
            return child;
        }
        while op != root {
            match self.next_sibling(op) {
                Ok(sibling) => return sibling,
                Err(parent) => op = parent,
            }
        }
        NONE
    }

    #[inline(always)]
    fn next_in_post_order(&self, op: u32, root: u32) -> u32 {
        let next = self.ops[op].next;
        match next {
            _ if op == root => NONE,
            NONE => self.next_sibling(op).map_or_else(|parent| parent, |op| self.first_leaf(op)),
            _ if self.ops[next].regions.len == 0 => next,
            _ => self.first_leaf(next),
        }
    }

    fn first_leaf(&self, mut op: u32) -> u32 {
        while let Some(child) = self.first_child(op, 0) {
            op = child;
        }
        op
    }
}

#[derive(Clone)]
struct Walk<'m, const IS_PRE_ORDER: bool> {
    module: &'m Module,
    root: u32,
    next: u32,
}

impl<const IS_PRE_ORDER: bool> Iterator for Walk<'_, IS_PRE_ORDER> {
    type Item = Op;

    #[inline(always)]
    fn next(&mut self) -> Option<Op> {
        let op = Op(self.module.ops.follow(self.next)?);
        self.next = match IS_PRE_ORDER {
            true => self.module.next_in_pre_order(self.next, self.root),
            false => self.module.next_in_post_order(self.next, self.root),
        };
        Some(op)
    }
}

impl Op {
    /// This op and all that are nested in it, in pre-order.
    ///
    /// To edit along the way, use [`Rewriter::walk`](crate::rewrite::Rewriter::walk).
    #[inline]
    pub fn walk(self, module: &Module) -> impl Iterator<Item = Op> + Clone {
        let root = self.live_slot(module);
        Walk::<true> { module, root, next: root }
    }

    /// This op and all that are nested in it, in post-order.
    #[inline]
    pub fn walk_post_order(self, module: &Module) -> impl Iterator<Item = Op> + Clone {
        let root = self.live_slot(module);
        Walk::<false> { module, root, next: module.first_leaf(root) }
    }

    /// The blocks of all this op's regions.
    #[inline]
    pub fn blocks(self, module: &Module) -> impl Iterator<Item = Block> + Clone {
        self.regions(module).iter().flat_map(|region| region.blocks(module))
    }

    /// The ops directly in this op's regions.
    #[inline]
    pub fn children(self, module: &Module) -> impl Iterator<Item = Op> + Clone {
        self.blocks(module).flat_map(|block| block.ops(module))
    }

    /// The ops of the kind `V` among this op and those nested in it, in pre-order.
    #[inline]
    pub fn find<V: OpView>(self, module: &Module) -> impl Iterator<Item = V> + Clone {
        let name = module.find_op_name(V::NAME);
        self.walk(module).filter(move |op| Some(module.ops[op.0.slot].name) == name).map(V::wrap)
    }
}

impl Block {
    /// The block's ops and all that are nested in them, in pre-order.
    #[inline]
    pub fn walk(self, module: &Module) -> impl Iterator<Item = Op> + Clone {
        self.ops(module).flat_map(|op| op.walk(module))
    }
}
