//! Erasing an op or a block with all that it holds, and taking that back.
//!
//! An erased tree is first only dead: unlinked from the outside, whole within. Its slots are
//! released once no transaction can revive it.

use smallvec::{SmallVec, smallvec};

use super::arena::NONE;
use super::journal::Undo;
use super::pool::List;
use super::{Block, Event, Module, Op};

/// The slot of an op or block.
#[derive(Clone, Copy)]
pub(super) enum Node {
    Op(u32),
    Block(u32),
}

/// Something outside an op or block still refers to a value or block that it defines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StillUsed {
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
        let tree = self.tree(root);
        // With the tree's own references gone, any that remains comes from outside.
        ops_of(&tree).for_each(|op| self.unlink_references(op));
        if let Some(user) = tree.iter().find_map(|&node| self.any_user(node)) {
            ops_of(&tree).for_each(|op| self.link_references(op));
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
        tree.iter().for_each(|&node| self.set_live(node, false));
        if self.in_transaction() {
            self.log(Undo::Erased(root));
        } else {
            tree.iter().for_each(|&node| self.release_node(node));
        }
        Ok(())
    }

    /// Puts a dead tree back where it was.
    pub(super) fn revive(&mut self, root: Node) {
        let tree = self.tree(root);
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
        self.tree(root).into_iter().for_each(|node| self.release_node(node));
    }

    /// The ops and blocks from `root` down, live or dead, in the order of the text.
    #[inline]
    fn tree(&self, root: Node) -> SmallVec<[Node; 8]> {
        if let Node::Op(op) = root
            && self.ops[op].regions.len == 0
        {
            return smallvec![root];
        }
        let mut tree = SmallVec::new();
        let mut pending: SmallVec<[Node; 8]> = smallvec![root];
        while let Some(node) = pending.pop() {
            tree.push(node);
            match node {
                Node::Op(op) => {
                    for region in self.region_lists[self.ops[op].regions].iter().rev() {
                        let last = self.regions[region.0.slot].last_block;
                        pending.extend(chain(last, |at| self.blocks[at].previous).map(Node::Block));
                    }
                }
                Node::Block(block) => {
                    let last = self.blocks[block].last_op;
                    pending.extend(chain(last, |at| self.ops[at].previous).map(Node::Op));
                }
            }
        }
        tree
    }

    /// The values and the regions that `node` owns.
    #[inline]
    fn owned(&self, node: Node) -> (List, List) {
        match node {
            Node::Op(op) => (self.op_contents[op as usize].results, self.ops[op].regions),
            Node::Block(block) => (self.blocks[block].arguments, List::default()),
        }
    }

    #[inline]
    fn any_user(&self, node: Node) -> Option<Op> {
        if let Node::Block(block) = node
            && let Some(&branch) = self.branch_lists[self.blocks[block].branches].first()
        {
            return Some(Op::at(self, branch));
        }
        self.value_lists[self.owned(node).0].iter().find_map(|value| value.users(self).next())
    }

    #[inline]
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

    #[inline]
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
            Node::Block(block) => self.blocks.release(block),
        }
    }
}

fn ops_of(tree: &[Node]) -> impl Iterator<Item = u32> {
    tree.iter().filter_map(|&node| match node {
        Node::Op(op) => Some(op),
        Node::Block(_) => None,
    })
}

/// The slots from `first` on, along `link`.
fn chain(first: u32, link: impl Fn(u32) -> u32) -> impl Iterator<Item = u32> {
    let present = |slot| (slot != NONE).then_some(slot);
    std::iter::successors(present(first), move |&slot| present(link(slot)))
}
