//! The intrusive lists: ops in a block, blocks in a region, uses of a value, branches to a block.
//!
//! Everything here works on slots, and neither checks, logs nor notifies.

use super::arena::NONE;
use super::value::UseLink;
use super::{Block, Module, Value};

/// The gap in order between ops that are appended, or inserted, one after another. It leaves room
/// for 2^32 ops in a block, and lets a run of 2^16 insertions fit between any two appended ops.
const APPEND_GAP: u64 = 1 << 31;
const INSERT_GAP: u64 = 1 << 14;

impl Module {
    /// Puts `op` into `block`, before the op `next` or at the end.
    #[inline]
    pub(super) fn link_op(&mut self, op: u32, block: u32, next: u32) {
        let previous = match next {
            NONE => std::mem::replace(&mut self.blocks[block].last_op, op),
            _ => std::mem::replace(&mut self.ops[next].previous, op),
        };
        match previous {
            NONE => self.blocks[block].first_op = op,
            _ => self.ops[previous].next = op,
        }
        let node = &mut self.ops[op];
        (node.block, node.previous, node.next) = (block, previous, next);

        let low = self.order_of(previous).unwrap_or(0);
        let gap = match self.order_of(next) {
            Some(high) => ((high - low) / 2).min(INSERT_GAP),
            None => ((u64::MAX - low) / 2).min(APPEND_GAP),
        };
        self.op_contents[op as usize].order = low + gap;
        if gap == 0 {
            self.spread_order(op);
        }
    }

    #[inline]
    fn order_of(&self, link: u32) -> Option<u64> {
        self.op_contents.get(link as usize).map(|contents| contents.order)
    }

    /// Renumbers the ops around `op`: a window grows until its range exceeds the square of its
    /// size, which keeps the amortised cost of an insertion logarithmic at worst.
    #[cold]
    fn spread_order(&mut self, op: u32) {
        let (mut first, mut last, mut count) = (op, op, 1_u64);
        let (low, gap) = loop {
            let (before, after) = (self.ops[first].previous, self.ops[last].next);
            let low = self.order_of(before).unwrap_or(0);
            let gap = (self.order_of(after).unwrap_or(u64::MAX) - low) / (count + 1);
            if gap > 2 * count || (before == NONE && after == NONE) {
                break (low, gap.min(APPEND_GAP));
            }
            for (end, neighbour) in [(&mut first, before), (&mut last, after)] {
                if neighbour != NONE {
                    *end = neighbour;
                    count += 1;
                }
            }
        };
        for place in 1..=count {
            self.op_contents[first as usize].order = low + gap * place;
            first = self.ops[first].next;
        }
    }

    /// Takes `op` out of its block. Its own links still say where it was.
    #[inline]
    pub(super) fn unlink_op(&mut self, op: u32) {
        let node = self.ops[op];
        match node.previous {
            NONE => self.blocks[node.block].first_op = node.next,
            previous => self.ops[previous].next = node.next,
        }
        match node.next {
            NONE => self.blocks[node.block].last_op = node.previous,
            next => self.ops[next].previous = node.previous,
        }
    }

    /// Puts `block` into `region`, before the block `next` or at the end.
    pub(super) fn link_block(&mut self, block: u32, region: u32, next: u32) {
        let previous = match next {
            NONE => std::mem::replace(&mut self.regions[region].last_block, block),
            _ => std::mem::replace(&mut self.blocks[next].previous, block),
        };
        match previous {
            NONE => self.regions[region].first_block = block,
            _ => self.blocks[previous].next = block,
        }
        let data = &mut self.blocks[block];
        (data.region, data.previous, data.next) = (region, previous, next);
    }

    /// Takes `block` out of its region. Its own links still say where it was.
    pub(super) fn unlink_block(&mut self, block: u32) {
        let data = self.blocks[block];
        match data.previous {
            NONE => self.regions[data.region].first_block = data.next,
            previous => self.blocks[previous].next = data.next,
        }
        match data.next {
            NONE => self.regions[data.region].last_block = data.previous,
            next => self.blocks[next].previous = data.previous,
        }
    }

    /// Enters the operand in `slot` of the operand pool, which belongs to `op`, as a use.
    #[inline]
    pub(super) fn link_use(&mut self, op: u32, slot: u32) {
        let value = self.operands.items[slot as usize].0.slot;
        let next = std::mem::replace(&mut self.values[value].first_use, slot);
        self.use_links[slot as usize] = UseLink { op, previous: NONE, next };
        if let Some(next) = self.use_links.get_mut(next as usize) {
            next.previous = slot;
        }
    }

    #[inline]
    pub(super) fn unlink_use(&mut self, slot: u32) {
        let UseLink { previous, next, .. } = self.use_links[slot as usize];
        match self.use_links.get_mut(previous as usize) {
            Some(previous) => previous.next = next,
            None => self.values[self.operands.items[slot as usize].0.slot].first_use = next,
        }
        if let Some(next) = self.use_links.get_mut(next as usize) {
            next.previous = previous;
        }
    }

    /// Gives `op`, which refers to nothing, its operands and successors.
    #[inline]
    pub(super) fn store_references(&mut self, op: u32, operands: &[Value], successors: &[Block]) {
        let contents = &mut self.op_contents[op as usize];
        contents.operands = self.operands.insert(operands);
        contents.successors = self.successor_lists.insert(successors);
        self.link_references(op);
    }

    /// Enters `op` in the lists of its operands and successors.
    #[inline]
    pub(super) fn link_references(&mut self, op: u32) {
        let contents = &self.op_contents[op as usize];
        let (operands, successors) = (contents.operands, contents.successors);
        while self.use_links.len() < self.operands.items.len() {
            self.use_links.push(UseLink::default());
        }
        for slot in operands.slots() {
            self.link_use(op, slot);
        }
        for successor in &self.successor_lists[successors] {
            self.branch_lists.push(&mut self.blocks[successor.0.slot].branches, op);
        }
    }

    /// Takes `op` off the lists of its operands and successors, which it still names.
    #[inline]
    pub(super) fn unlink_references(&mut self, op: u32) {
        let contents = &self.op_contents[op as usize];
        let (operands, successors) = (contents.operands, contents.successors);
        for slot in operands.slots() {
            self.unlink_use(slot);
        }
        for successor in &self.successor_lists[successors] {
            let branches = &mut self.blocks[successor.0.slot].branches;
            let place = self.branch_lists[*branches].iter().rposition(|&branch| branch == op);
            self.branch_lists.swap_remove(branches, place.expect("a branch is listed"));
        }
    }
}
