//! Following handles through their replacements.

use rustc_hash::FxHashMap;

use crate::ir::{Event, Handle, Listener, Module, Op, OpName, Value};

/// A listener that knows what has become of an op or a value since it was attached.
///
/// An op becomes the op that defines all its replacement values. One without results becomes the
/// op of its name that was inserted last. What is replaced but still used stays itself.
#[derive(Clone, Debug, Default)]
pub struct Tracker {
    ops: FxHashMap<Op, Op>,
    values: FxHashMap<Value, Value>,
    newest: FxHashMap<OpName, Op>,
}

impl Tracker {
    /// A tracker that has seen nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// The op that stands for `op` now; `None` if it was erased, or replaced by values of no one op.
    pub fn op(&self, module: &Module, op: impl Into<Op>) -> Option<Op> {
        follow(&self.ops, module, op.into(), |op| op.is_used(module))
    }

    /// The value that stands for `value` now; `None` if it was erased.
    pub fn value(&self, module: &Module, value: Value) -> Option<Value> {
        follow(&self.values, module, value, |value| value.is_used(module))
    }
}

fn follow<H: Handle + Eq + std::hash::Hash>(
    replacements: &FxHashMap<H, H>,
    module: &Module,
    start: H,
    is_used: impl Fn(H) -> bool,
) -> Option<H> {
    let next = |&old: &H| {
        replacements.get(&old).copied().filter(|_| !module.contains(old) || !is_used(old))
    };
    std::iter::successors(Some(start), next).filter(|&handle| module.contains(handle)).last()
}

impl Listener for Tracker {
    fn notify(&mut self, module: &Module, event: Event<'_>) {
        match event {
            Event::OpInserted(op) => {
                let name = op.op_name(module);
                self.newest.insert(name, op);
                // A rollback revives `op`, and so undoes its replacement. Only a rebuilt op may have
                // been replaced earlier than that; if not, its successor is about to go stale.
                let is_like = |&new: &Op| module.contains(new) && new.op_name(module) == name;
                if !self.ops.get(&op).is_some_and(is_like) {
                    self.ops.remove(&op);
                    op.results(module).iter().for_each(|result| _ = self.values.remove(result));
                }
            }
            // A replacement stands for itself from now on, so no chain is a cycle.
            Event::OpReplacing { op, values } => {
                let pairs = op.results(module).iter().zip(values).filter(|(old, new)| old != new);
                for (&old, &new) in pairs.clone() {
                    self.values.remove(&new);
                    self.values.insert(old, new);
                }
                let mut definers = pairs.map(|(_, new)| new.defining_op(module));
                let new = match definers.next() {
                    Some(first) => first.filter(|_| definers.all(|other| other == first)),
                    None => self.newest.get(&op.op_name(module)).copied(),
                };
                self.ops.remove(&op);
                if let Some(new) = new.filter(|&new| new != op) {
                    self.ops.remove(&new);
                    self.ops.insert(op, new);
                }
            }
            _ => {}
        }
    }
}
