//! The ops that the greedy driver has yet to look at.
//!
//! The list holds handles, and tests each as it comes off. An erased op is therefore never handed
//! out, whoever erased it and whenever.

use std::collections::VecDeque;

use crate::ir::{Event, Handle, Listener, Module, Op, Traits, Value};

/// Notes what the edits of one rewrite touch. The notes of one that is rolled back are dropped.
#[derive(Default)]
pub(super) struct Touched {
    ops: Vec<Op>,
    /// The values that lost a use.
    released: Vec<Value>,
}

impl Touched {
    pub(super) fn clear(&mut self) {
        self.ops.clear();
        self.released.clear();
    }

    fn note(&mut self, op: Option<Op>) {
        if let Some(op) = op.filter(|op| self.ops.last() != Some(op)) {
            self.ops.push(op);
        }
    }
}

impl Listener for Touched {
    #[inline]
    fn notify(&mut self, module: &Module, event: Event<'_>) {
        match event {
            Event::OpInserted(op) | Event::OpModified(op) => self.note(Some(op)),
            Event::OpMoved { op, from } => {
                self.note(Some(op));
                self.note(Some(from.parent_op(module)));
            }
            Event::OperandsChanged { op, previous } => {
                self.note(Some(op));
                self.released.extend_from_slice(previous);
                if op.has_traits(module, Traits::TERMINATOR) {
                    self.note(op.parent_op(module));
                }
            }
            Event::OpErasing(op) => {
                self.released.extend_from_slice(op.operands(module));
                self.note(op.parent_op(module));
            }
            Event::BlockInserted(block)
            | Event::BlockMoved { block, .. }
            | Event::ArgumentsChanged(block)
            | Event::BlockErasing(block) => self.note(Some(block.parent_op(module))),
            // Each user is told of by an event of its own.
            Event::OpReplacing { .. } => {}
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Mark {
    /// The op in this slot that is in scope, if `sweep` is the current one.
    op: Option<Op>,
    sweep: u32,
    is_queued: bool,
}

#[derive(Default)]
pub(super) struct Worklist {
    sweep: u32,
    marks: Vec<Mark>,
    /// Touched ops without regions. They come first.
    urgent: VecDeque<Op>,
    /// The scope in pre-order, then touched ops with regions. Those wait because a look at one can
    /// cost as much as all that it carries, and so should follow many edits inside it.
    waiting: VecDeque<Op>,
}

impl Worklist {
    /// Starts a sweep of `scope`, and returns the number of its ops.
    pub(super) fn fill(&mut self, module: &Module, scope: Op) -> usize {
        self.sweep += 1;
        self.urgent.clear();
        self.waiting.clear();
        self.marks.resize(Op::slot_count(module), Mark::default());
        for op in scope.walk(module) {
            self.marks[op.slot()] = Mark { op: Some(op), sweep: self.sweep, is_queued: true };
            self.waiting.push_back(op);
        }
        self.waiting.len()
    }

    #[inline]
    pub(super) fn pop(&mut self, module: &Module) -> Option<Op> {
        loop {
            let op = self.urgent.pop_front().or_else(|| self.waiting.pop_front())?;
            if module.contains(op) {
                self.marks[op.slot()].is_queued = false;
                return Some(op);
            }
        }
    }

    /// Queues the ops that a rewrite touched, and empties `touched`.
    pub(super) fn absorb(&mut self, module: &Module, touched: &mut Touched) {
        self.marks.resize(Op::slot_count(module), Mark::default());
        let values = touched.released.drain(..).filter(|&value| module.contains(value));
        // What has one use left may now fold into its user, and what has none may go.
        let freed = values.filter(|value| value.uses(module).nth(1).is_none());
        let ops = touched.ops.drain(..).filter(|&op| module.contains(op));
        for op in ops.chain(freed.filter_map(|value| value.defining_op(module))) {
            self.push(module, op);
        }
    }

    fn push(&mut self, module: &Module, op: Op) {
        let mark = |op: Op| {
            Some(self.marks[op.slot()])
                .filter(|mark| (mark.op, mark.sweep) == (Some(op), self.sweep))
        };
        let is_wanted = match mark(op) {
            Some(mark) => !mark.is_queued,
            None => op.ancestors(module).any(|holder| mark(holder).is_some()),
        };
        if is_wanted {
            self.marks[op.slot()] = Mark { op: Some(op), sweep: self.sweep, is_queued: true };
            let is_leaf = op.regions(module).is_empty();
            if is_leaf { &mut self.urgent } else { &mut self.waiting }.push_back(op);
        }
    }
}
