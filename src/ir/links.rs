//! The intrusive lists: ops in a block, blocks in a region, uses of a value, branches to a block.
//!
//! Everything here works on slots, and neither checks, logs nor notifies.

use super::arena::NONE;
use super::block::Edge;
use super::pool::{List, by_len};
use super::value::UseLink;
use super::{Block, Module, Value};

/// The gap in order between ops that are appended, or inserted, one after another. It leaves room
/// for 2^32 ops in a block, and lets a run of 2^16 insertions fit between any two appended ops.
const APPEND_GAP: u64 = 1 << 31;
const INSERT_GAP: u64 = 1 << 14;

impl Module {
    /// Puts `op` into `block`, before the op `next` or at the end.
    #[inline(always)]
    pub(super) fn link_op(&mut self, op: u32, block: u32, next: u32) {
        let (previous, high) = match next {
            NONE => (std::mem::replace(&mut self.blocks[block].last_op, op), None),
            _ => (std::mem::replace(&mut self.ops[next].previous, op), self.order_of(next)),
        };
        let low = match previous {
            NONE => {
                self.blocks[block].first_op = op;
                0
            }
            _ => {
                self.ops[previous].next = op;
                self.op_contents[previous as usize].order
            }
        };
        let node = &mut self.ops[op];
        (node.block, node.previous, node.next) = (block, previous, next);

        let gap = match high {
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

    /// Enters the operand in `slot` of the operand pool, which belongs to `op`, as a use of `value`.
    #[inline(always)]
    pub(super) fn link_use(&mut self, op: u32, slot: u32, value: Value) {
        let next = std::mem::replace(&mut self.values[value.0.slot].first_use, slot);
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

    /// Makes every use of `from` one of `to`, another value.
    #[inline]
    pub(super) fn splice_uses(&mut self, from: Value, to: Value) {
        let first = std::mem::replace(&mut self.values[from.0.slot].first_use, NONE);
        let (mut last, mut slot) = (NONE, first);
        while let Some(link) = self.use_links.get(slot as usize) {
            self.operands.items[slot as usize] = to;
            (last, slot) = (slot, link.next);
        }
        let Some(link) = self.use_links.get_mut(last as usize) else { return };
        let next = std::mem::replace(&mut self.values[to.0.slot].first_use, first);
        link.next = next;
        if let Some(next) = self.use_links.get_mut(next as usize) {
            next.previous = last;
        }
    }

    /// A list of `count` operands for `op`, each entered as a use.
    #[inline(always)]
    pub(super) fn new_uses(
        &mut self,
        op: u32,
        count: usize,
        mut operand: impl FnMut(&Self, usize) -> Value,
    ) -> List {
        by_len(
            count,
            #[inline(always)]
            |count| {
                let list = self.operands.allocate(count);
                if self.use_links.len() < self.operands.items.len() {
                    self.extend_use_links();
                }
                for index in 0..count {
                    let (slot, value) = (list.start + index as u32, operand(self, index));
                    self.operands.items[slot as usize] = value;
                    self.link_use(op, slot, value);
                }
                list
            },
        )
    }

    #[cold]
    fn extend_use_links(&mut self) {
        self.use_links.resize(self.operands.items.len(), UseLink::default());
    }

    /// A list of successors for `op`, each of which learns of the branch.
    #[inline(always)]
    pub(super) fn new_branches(&mut self, op: u32, successors: &[Block]) -> List {
        if successors.is_empty() {
            return List::default();
        }
        let list = self.successor_lists.insert(successors);
        self.link_branches(op, list);
        list
    }

    fn link_branches(&mut self, op: u32, successors: List) {
        for slot in successors.slots() {
            let target = self.successor_lists.items[slot as usize];
            let branches = &mut self.blocks[target.0.slot].branches;
            self.edges.resize(self.successor_lists.items.len(), Edge::default());
            self.edges[slot as usize] = Edge { op, place: branches.len };
            self.branch_lists.push(branches, slot);
        }
    }

    /// Enters `op` in the lists of the operands and successors that it names.
    pub(super) fn link_references(&mut self, op: u32) {
        let contents = self.op_contents[op as usize];
        for slot in contents.operands.slots() {
            self.link_use(op, slot, self.operands.items[slot as usize]);
        }
        self.link_branches(op, contents.successors);
    }

    /// Takes `op` off the lists of its operands and successors, which it still names.
    #[inline]
    pub(super) fn unlink_references(&mut self, op: u32) {
        let contents = &self.op_contents[op as usize];
        let (operands, successors) = (contents.operands, contents.successors);
        for slot in operands.slots() {
            self.unlink_use(slot);
        }
        if successors.len > 0 {
            self.unlink_branches(successors);
        }
    }

    fn unlink_branches(&mut self, successors: List) {
        for slot in successors.slots() {
            let target = self.successor_lists.items[slot as usize];
            let branches = &mut self.blocks[target.0.slot].branches;
            let place = self.edges[slot as usize].place;
            self.branch_lists.swap_remove(branches, place as usize);
            if let Some(&moved) = self.branch_lists[*branches].get(place as usize) {
                self.edges[moved as usize].place = place;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{APPEND_GAP, Module};
    use crate::ir::Op;

    fn block_of(count: usize) -> (Module, Vec<Op>) {
        let module = crate::parse(&r#""a"() : () -> () "#.repeat(count)).unwrap();
        let ops = module.body().ops(&module).collect();
        (module, ops)
    }

    fn orders(module: &Module) -> Vec<u64> {
        module.body().ops(module).map(|op| op.contents(module).order).collect()
    }

    #[test]
    fn appending_and_inserting_leave_gaps() {
        let (mut module, ops) = block_of(3);
        assert_eq!(orders(&module), [1, 2, 3].map(|it| it * APPEND_GAP));
        module.move_op(ops[2], module.body(), Some(ops[1]));
        assert_eq!(orders(&module), [APPEND_GAP, APPEND_GAP + 16_384, 2 * APPEND_GAP]);
    }

    #[test]
    fn the_least_window_with_enough_room_is_renumbered() {
        let spread = |before: &[u64]| {
            let (mut module, ops) = block_of(before.len());
            for (op, &order) in ops.iter().zip(before) {
                module.op_contents[op.0.slot as usize].order = order;
            }
            module.spread_order(ops[2].0.slot);
            orders(&module)
        };
        assert_eq!(spread(&[1, 10, 10, 16, 29]), [1, 10, 13, 16, 29]);
        assert_eq!(spread(&[1, 10, 10, 14, 29]), [1, 8, 15, 22, 29]);
        assert_eq!(spread(&[1, u64::MAX, u64::MAX]), [1, 1 + APPEND_GAP, 1 + 2 * APPEND_GAP]);
    }
}
