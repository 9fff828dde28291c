//! Erasing an op or a block with all that it holds, and taking that back.
//!
//! An erased tree is first only dead: unlinked from the outside, whole within. Its slots are
//! released once no transaction can revive it.

use super::arena::NONE;
use super::journal::Undo;
use super::pool::List;
use super::{Block, Event, Module, Op};

/// The slot of an op or block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Node {
    Op(u32),
    Block(u32),
}

/// Something outside an op or block still refers to a value or block that it defines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct StillUsed {
    /// One of the ops that do.
    pub user: Op,
}

impl Module {
    pub(crate) fn erase_op(&mut self, op: Op) -> Result<(), StillUsed> {
        self.erase(Node::Op(op.live_slot(self)))
    }

    pub(crate) fn erase_block(&mut self, block: Block) -> Result<(), StillUsed> {
        self.erase(Node::Block(block.live_slot(self)))
    }

    fn erase(&mut self, root: Node) -> Result<(), StillUsed> {
        self.with_tree(root, Self::erase_tree)
    }

    #[inline(always)]
    fn erase_tree(&mut self, tree: &[Node]) -> Result<(), StillUsed> {
        let root = tree[0];
        // With the tree's own references gone, any that remains comes from outside.
        for op in ops_of(tree) {
            self.unlink_references(op);
        }
        if let Some(user) = tree.iter().find_map(|&node| self.any_user(node)) {
            ops_of(tree).for_each(|op| self.link_references(op));
            return Err(StillUsed { user });
        }
        if self.has_listeners() {
            for &node in tree.iter().rev() {
                self.notify(match node {
                    Node::Op(op) => Event::OpErasing(Op::at(self, op)),
                    Node::Block(block) => Event::BlockErasing(Block::at(self, block)),
                });
            }
        }
        match root {
            Node::Op(op) => self.unlink_op(op),
            Node::Block(block) => self.unlink_block(block),
        }
        for &node in tree {
            self.set_live(node, false);
            if !self.in_transaction() {
                self.release_node(node);
            }
        }
        self.log(Undo::Erased(root));
        Ok(())
    }

    /// Puts a dead tree back where it was.
    pub(super) fn revive(&mut self, root: Node) {
        let mut tree = Vec::new();
        self.list_tree(root, &mut tree);
        tree.iter().for_each(|&node| self.set_live(node, true));
        ops_of(&tree).for_each(|op| self.link_references(op));
        match root {
            Node::Op(op) => self.link_op(op, self.ops[op].block, self.ops[op].next),
            Node::Block(block) => {
                self.link_block(block, self.blocks[block].region, self.blocks[block].next);
            }
        }
        for &node in &tree {
            self.notify(match node {
                Node::Op(op) => Event::OpInserted(Op::at(self, op)),
                Node::Block(block) => Event::BlockInserted(Block::at(self, block)),
            });
        }
    }

    /// Offers the slots of a dead tree for reuse.
    pub(super) fn release_tree(&mut self, root: Node) {
        self.with_tree(root, |module, tree| {
            tree.iter().for_each(|&node| module.release_node(node))
        });
    }

    /// Calls `action` on [the tree](Self::list_tree) from `root`.
    #[inline(always)]
    fn with_tree<T>(&mut self, root: Node, action: impl FnOnce(&mut Self, &[Node]) -> T) -> T {
        if let Node::Op(op) = root
            && self.ops[op].regions.len == 0
        {
            return action(self, &[root]);
        }
        let mut tree = std::mem::take(&mut self.scratch.tree);
        self.list_tree(root, &mut tree);
        let outcome = action(self, &tree);
        tree.clear();
        self.scratch.tree = tree;
        outcome
    }

    /// Lists the ops and blocks from `root` down, live or dead, in the order of the text.
    fn list_tree(&self, root: Node, tree: &mut Vec<Node>) {
        let mut node = root;
        loop {
            tree.push(node);
            let mut next = match node {
                Node::Op(op) => self.first_block_from(op, 0),
                Node::Block(block) => present(self.blocks[block].first_op).map(Node::Op),
            };
            // Where nothing is inside or after a node, go on after the one that holds it.
            while next.is_none() && node != root {
                (next, node) = match node {
                    Node::Op(op) => {
                        (present(self.ops[op].next).map(Node::Op), Node::Block(self.ops[op].block))
                    }
                    Node::Block(block) => {
                        let region = &self.regions[self.blocks[block].region];
                        let next = present(self.blocks[block].next).map(Node::Block);
                        let later = || self.first_block_from(region.op, region.position + 1);
                        (next.or_else(later), Node::Op(region.op))
                    }
                };
            }
            let Some(next) = next else { return };
            node = next;
        }
    }

    /// The first block in the regions of `op` from the region `position` on.
    #[inline]
    fn first_block_from(&self, op: u32, position: u32) -> Option<Node> {
        let mut regions = self.region_lists[self.ops[op].regions][position as usize..].iter();
        regions.find_map(|region| present(self.regions[region.0.slot].first_block)).map(Node::Block)
    }

    /// The values and the regions that `node` owns.
    #[inline(always)]
    fn owned(&self, node: Node) -> (List, List) {
        match node {
            Node::Op(op) => (self.op_contents[op as usize].results, self.ops[op].regions),
            Node::Block(block) => (self.blocks[block].arguments, List::default()),
        }
    }

    #[inline(always)]
    fn any_user(&self, node: Node) -> Option<Op> {
        if let Node::Block(block) = node
            && let Some(&edge) = self.branch_lists[self.blocks[block].branches].first()
        {
            return Some(Op::at(self, self.edges[edge as usize].op));
        }
        self.value_lists[self.owned(node).0].iter().find_map(|value| value.users(self).next())
    }

    #[inline(always)]
    fn set_live(&mut self, node: Node, live: bool) {
        let (values, regions) = self.owned(node);
        for value in &self.value_lists[values] {
            self.values.set_live(value.0.slot, live);
        }
        for region in &self.region_lists[regions] {
            self.regions.set_live(region.0.slot, live);
        }
        match node {
            Node::Op(op) => self.ops.set_live(op, live),
            Node::Block(block) => self.blocks.set_live(block, live),
        }
    }

    #[inline(always)]
    fn release_node(&mut self, node: Node) {
        let (values, regions) = self.owned(node);
        for value in &self.value_lists[values] {
            self.values.release(value.0.slot);
        }
        for region in &self.region_lists[regions] {
            self.regions.release(region.0.slot);
        }
        self.value_lists.release(values);
        self.region_lists.release(regions);
        match node {
            Node::Op(op) => {
                let contents = &self.op_contents[op as usize];
                self.operands.release(contents.operands);
                self.successor_lists.release(contents.successors);
                self.ops.release(op);
            }
            Node::Block(block) => {
                self.location_lists.release(self.blocks[block].locations);
                self.blocks.release(block);
            }
        }
    }
}

fn ops_of(tree: &[Node]) -> impl Iterator<Item = u32> {
    tree.iter().filter_map(|&node| match node {
        Node::Op(op) => Some(op),
        Node::Block(_) => None,
    })
}

#[inline]
fn present(link: u32) -> Option<u32> {
    (link != NONE).then_some(link)
}
