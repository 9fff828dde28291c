//! The primitives that move and change IR.
//!
//! Each logs its inverse and notifies the listeners, so whatever is built on them can be rolled
//! back and observed. They keep the links consistent; the `Rewriter` checks everything else.

use super::arena::NONE;
use super::journal::Undo;
use super::op::{OpContents, OpDetails};
use super::value::ARGUMENT;
use super::{Block, Event, Location, Module, Op, Region, Type, Use, Value, ValueOwner};

impl Module {
    /// Moves `op` into `block`, before `next` or to the end.
    pub(crate) fn move_op(&mut self, op: Op, block: Block, next: Option<Op>) {
        let from = Block::at(self, op.data(self).block);
        let old_next = op.next(self);
        if next == Some(op) || (from, old_next) == (block, next) {
            return;
        }
        self.unlink_op(op.0.slot);
        self.link_op(op.0.slot, block.0.slot, next.map_or(NONE, |next| next.0.slot));
        self.log(Undo::MovedOp { op, block: from, next: old_next });
        self.notify(Event::OpMoved { op, from });
    }

    /// Moves every op of `from` into `block`, before `next` or to the end.
    pub(crate) fn move_ops(&mut self, from: Block, block: Block, next: Option<Op>) {
        let listened = self.has_listeners();
        if listened || block.first_op(self).is_some() {
            while let Some(op) = from.first_op(self) {
                self.move_op(op, block, next);
            }
            return;
        }
        // Into an empty block the list moves whole, with its order.
        let source = &mut self.blocks[from.0.slot];
        let first = std::mem::replace(&mut source.first_op, NONE);
        let last = std::mem::replace(&mut source.last_op, NONE);
        let target = &mut self.blocks[block.0.slot];
        (target.first_op, target.last_op) = (first, last);
        let mut op = first;
        while op != NONE {
            self.ops[op].block = block.0.slot;
            op = self.ops[op].next;
        }
        self.log(Undo::MovedOps { from, to: block });
    }

    /// Moves `block` into `region`, before `next` or to the end.
    pub(crate) fn move_block(&mut self, block: Block, region: Region, next: Option<Block>) {
        let (from, old_next) = (block.parent_region(self), block.next(self));
        if next == Some(block) || (from, old_next) == (region, next) {
            return;
        }
        self.unlink_block(block.0.slot);
        self.link_block(block.0.slot, region.0.slot, next.map_or(NONE, |next| next.0.slot));
        self.log(Undo::MovedBlock { block, region: from, next: old_next });
        self.notify(Event::BlockMoved { block, from });
    }

    #[inline]
    pub(crate) fn set_use(&mut self, operand: Use, value: Value) {
        let previous = operand.get(self);
        if previous != value {
            let slot = operand.op.contents(self).operands.start + operand.index as u32;
            self.relink_use(slot, previous, value);
        }
    }

    /// Makes the operand in `slot` of the operand pool read `value` instead of `previous`.
    #[inline]
    fn relink_use(&mut self, slot: u32, previous: Value, value: Value) {
        let user = self.use_links[slot as usize].op;
        self.unlink_use(slot);
        self.operands.items[slot as usize] = value;
        self.link_use(user, slot, value);
        let (op, index) =
            (Op::at(self, user), slot - self.op_contents[user as usize].operands.start);
        self.log(Undo::SetUse { op, index, value: previous });
        self.notify(Event::OperandsChanged { op, previous: &[previous] });
    }

    /// Makes every use of `from` read `to`.
    #[inline]
    pub(crate) fn redirect_uses(&mut self, from: Value, to: Value) {
        if from == to || !from.is_used(self) {
            return;
        }
        if self.has_listeners() || (self.in_transaction() && to.is_used(self)) {
            while from.is_used(self) {
                self.relink_use(from.data(self).first_use, from, to);
            }
        } else {
            self.splice_uses(from, to);
            self.log(Undo::Redirected { from, to });
        }
    }

    /// Appends `more`, which must be live, to the operands of `op`.
    pub(crate) fn add_operands(&mut self, op: Op, more: &[Value]) {
        let old = op.contents(self).operands;
        let previous = self.has_listeners().then(|| op.operands(self).to_vec());
        old.slots().for_each(|slot| self.unlink_use(slot));
        let operands = self.new_uses(op.0.slot, old.len as usize + more.len(), |module, index| {
            module.operands.chained(old, more, index)
        });
        self.op_contents[op.0.slot as usize].operands = operands;
        self.operands.release(old);
        self.log(Undo::AddedOperands { op, earlier: old.len });
        if let Some(previous) = previous {
            self.notify(Event::OperandsChanged { op, previous: &previous });
        }
    }

    /// Replaces the operands and successors of `op`.
    pub(crate) fn set_references(&mut self, op: Op, operands: &[Value], successors: &[Block]) {
        self.expect_live(operands, successors);
        let old = *op.contents(self);
        let previous = super::Values::from_slice(op.operands(self));
        if self.in_transaction() {
            let references = (previous.clone(), op.successors(self).into());
            self.log(Undo::SetReferences { op, references: Box::new(references) });
        }
        self.unlink_references(op.0.slot);
        self.operands.release(old.operands);
        self.successor_lists.release(old.successors);
        let operands = self.new_uses(op.0.slot, operands.len(), |_, index| operands[index]);
        let successors = self.new_branches(op.0.slot, successors);
        self.op_contents[op.0.slot as usize] = OpContents { operands, successors, ..old };
        self.notify(Event::OperandsChanged { op, previous: &previous });
    }

    pub(crate) fn set_details(&mut self, op: Op, change: impl FnOnce(&mut OpDetails)) {
        let details = op.details(self);
        change(&mut self.op_contents[op.0.slot as usize].details);
        self.log(Undo::SetDetails { op, details });
        self.notify(Event::OpModified(op));
    }

    /// Changes a value's type, and its location if it is a block argument.
    pub(crate) fn set_value(&mut self, value: Value, ty: Type, location: Location) {
        self.log(Undo::SetValue { value, ty: value.ty(self), location: value.location(self) });
        self.values[value.0.slot].ty = ty;
        match value.owner(self) {
            ValueOwner::Op(op) => self.notify(Event::OpModified(op)),
            ValueOwner::Block(block) => {
                let (locations, position) = (block.data(self).locations, value.position(self));
                self.location_lists[locations][position] = location;
                self.notify(Event::ArgumentsChanged(block));
            }
        }
    }

    pub(crate) fn add_argument(&mut self, block: Block, ty: Type, location: Location) -> Value {
        block.data(self);
        let argument = self.push_argument(block, ty, location);
        self.log(Undo::AddedArgument(block));
        self.notify(Event::ArgumentsChanged(block));
        argument
    }

    /// Undoes [`add_argument`](Self::add_argument).
    pub(super) fn pop_argument(&mut self, block: Block) {
        let last = block.arguments(self).len() - 1;
        let argument = block.argument(self, last).0.slot;
        self.value_lists.swap_remove(&mut self.blocks[block.0.slot].arguments, last);
        self.location_lists.swap_remove(&mut self.blocks[block.0.slot].locations, last);
        self.values.set_live(argument, false);
        self.values.release(argument);
        self.notify(Event::ArgumentsChanged(block));
    }

    /// Erases the arguments at the positions for which `erased` holds. They must be unused.
    pub(crate) fn erase_arguments(&mut self, block: Block, erased: &[bool]) {
        let before = block.arguments(self).iter().zip(erased);
        let before: Box<[_]> =
            before.map(|(&it, &erased)| (it, it.location(self), erased)).collect();
        self.show_arguments(block, &before, false);
        self.log_or_release(Undo::ErasedArguments { block, before });
    }

    /// Makes `all` the block's arguments, with or without those that are marked as erased.
    pub(super) fn show_arguments(
        &mut self,
        block: Block,
        all: &[(Value, Location, bool)],
        with: bool,
    ) {
        let (mut arguments, mut locations) = (Vec::new(), Vec::new());
        for &(argument, location, erased) in all {
            if erased {
                self.values.set_live(argument.0.slot, with);
            }
            if with || !erased {
                self.values[argument.0.slot].position = arguments.len() as u32 | ARGUMENT;
                arguments.push(argument);
                locations.push(location);
            }
        }
        let data = &mut self.blocks[block.0.slot];
        self.value_lists.release(data.arguments);
        self.location_lists.release(data.locations);
        data.arguments = self.value_lists.insert(&arguments);
        data.locations = self.location_lists.insert(&locations);
        self.notify(Event::ArgumentsChanged(block));
    }
}
