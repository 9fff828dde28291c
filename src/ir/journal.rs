//! The undo log behind transactions.
//!
//! Entries are undone last to first, so each finds the module exactly as its edit left it.

use smallvec::SmallVec;

use super::erase::Node;
use super::listener::Listeners;
use super::op::OpDetails;
use super::{Block, Location, Module, Op, Region, Type, Use, Value, Values};

/// An edit, with what was there before it.
pub(super) enum Undo {
    CreatedOp(Op),
    CreatedBlock(Block),
    MovedOp {
        op: Op,
        block: Block,
        next: Option<Op>,
    },
    MovedOps {
        from: Block,
        to: Block,
    },
    MovedBlock {
        block: Block,
        region: Region,
        next: Option<Block>,
    },
    SetUse {
        op: Op,
        index: u32,
        value: Value,
    },
    /// All the uses of `from` went to `to`, which had none.
    Redirected {
        from: Value,
        to: Value,
    },
    AddedOperands {
        op: Op,
        earlier: u32,
    },
    SetReferences {
        op: Op,
        references: Box<(Values, SmallVec<[Block; 2]>)>,
    },
    SetDetails {
        op: Op,
        details: OpDetails,
    },
    SetValue {
        value: Value,
        ty: Type,
        location: Location,
    },
    AddedArgument(Block),
    ErasedArguments {
        block: Block,
        before: Box<[(Value, Location, bool)]>,
    },
    Erased(Node),
}

/// Who follows a module's edits. It lives in the module, so that it follows the module wherever a
/// callback lends it, and is left behind by a clone.
#[derive(Default)]
pub(super) struct Journal {
    entries: Vec<Undo>,
    open_transactions: usize,
    pub(super) listeners: Listeners,
}

impl Clone for Journal {
    fn clone(&self) -> Self {
        Self::default()
    }
}

/// The start of an open transaction. Ending a transaction ends those begun inside it too.
#[derive(Debug)]
#[must_use = "a transaction stays open until it is committed or rolled back"]
pub struct Checkpoint {
    entries: usize,
    outer_transactions: usize,
}

impl Module {
    #[inline]
    pub(super) fn in_transaction(&self) -> bool {
        self.journal.open_transactions > 0
    }

    #[inline(always)]
    pub(super) fn log(&mut self, entry: Undo) {
        if self.in_transaction() {
            self.journal.entries.push(entry);
        }
    }

    /// Logs an erasure or, outside a transaction, makes it final.
    pub(super) fn log_or_release(&mut self, entry: Undo) {
        if self.in_transaction() { self.log(entry) } else { self.make_final(&entry) }
    }

    #[inline]
    pub(crate) fn begin(&mut self) -> Checkpoint {
        let outer_transactions = self.journal.open_transactions;
        self.journal.open_transactions += 1;
        Checkpoint { entries: self.journal.entries.len(), outer_transactions }
    }

    #[inline]
    pub(crate) fn is_edited_since(&self, checkpoint: &Checkpoint) -> bool {
        self.journal.entries.len() > checkpoint.entries
    }

    #[inline]
    pub(crate) fn commit(&mut self, checkpoint: Checkpoint) {
        let open = &mut self.journal.open_transactions;
        *open = checkpoint.outer_transactions.min(*open);
        if !self.in_transaction() {
            let mut entries = std::mem::take(&mut self.journal.entries);
            entries.iter().rev().for_each(|entry| self.make_final(entry));
            entries.clear();
            self.journal.entries = entries;
        }
    }

    #[inline]
    pub(crate) fn rollback(&mut self, checkpoint: Checkpoint) {
        // The inverse edits run outside any transaction, so that they are not logged in turn.
        let open = std::mem::take(&mut self.journal.open_transactions);
        while self.is_edited_since(&checkpoint)
            && let Some(entry) = self.journal.entries.pop()
        {
            self.undo(entry);
        }
        self.journal.open_transactions = checkpoint.outer_transactions.min(open);
    }

    #[inline]
    fn make_final(&mut self, entry: &Undo) {
        match entry {
            Undo::Erased(root) => self.release_tree(*root),
            Undo::ErasedArguments { before, .. } => {
                for (argument, ..) in before.iter().filter(|(.., erased)| *erased) {
                    self.values.release(argument.0.slot);
                }
            }
            _ => {}
        }
    }

    fn undo(&mut self, entry: Undo) {
        const UNUSED: &str = "whatever used it came later, and is undone";
        match entry {
            Undo::CreatedOp(op) => self.erase_op(op).expect(UNUSED),
            Undo::CreatedBlock(block) => self.erase_block(block).expect(UNUSED),
            Undo::MovedOp { op, block, next } => self.move_op(op, block, next),
            Undo::MovedOps { from, to } => self.move_ops(to, from, None),
            Undo::MovedBlock { block, region, next } => self.move_block(block, region, next),
            Undo::SetUse { op, index, value } => {
                self.set_use(Use { op, index: index as usize }, value);
            }
            Undo::Redirected { from, to } => self.redirect_uses(to, from),
            Undo::AddedOperands { op, earlier } => {
                let operands = Values::from_slice(&op.operands(self)[..earlier as usize]);
                let successors = op.successors(self).to_vec();
                self.set_references(op, &operands, &successors);
            }
            Undo::SetReferences { op, references } => {
                self.set_references(op, &references.0, &references.1);
            }
            Undo::SetDetails { op, details } => self.set_details(op, |now| *now = details),
            Undo::SetValue { value, ty, location } => self.set_value(value, ty, location),
            Undo::AddedArgument(block) => self.pop_argument(block),
            Undo::ErasedArguments { block, before } => self.show_arguments(block, &before, true),
            Undo::Erased(root) => self.revive(root),
        }
    }
}
