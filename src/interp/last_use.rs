//! Finds the use after which a vector or tensor is dead, so that it can be updated in place.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Block, Module, Op, Value};

#[derive(Default)]
pub(super) struct LastUses {
    /// For each value looked at, whether it must stay in its register.
    is_kept: FxHashMap<Value, bool>,
    pinned: FxHashSet<Value>,
    /// The ops that run at most one of their regions.
    choices: FxHashSet<Op>,
    /// For a value and a block around a use: the last op in it that holds uses, and how many.
    last: FxHashMap<(Value, Block), (Op, u32)>,
}

impl LastUses {
    pub(super) fn pin(&mut self, value: Value) {
        self.pinned.insert(value);
    }

    pub(super) fn note_choice(&mut self, op: Op) {
        self.choices.insert(op);
    }

    /// Whether nothing reads `value` after `user`, until it is defined again.
    ///
    /// `repeated` is the innermost op around `user` whose blocks may run more than once.
    pub(super) fn is_last(
        &mut self,
        module: &Module,
        value: Value,
        user: Op,
        repeated: Op,
    ) -> bool {
        let is_alone = value.single_use(module).is_some();
        if self.pinned.contains(&value) || (!is_alone && self.survey(module, value)) {
            return false;
        }
        let home = value.parent_block(module);
        for op in user.ancestors(module).take_while(|&op| op != repeated) {
            let Some(block) = op.parent_block(module) else { break };
            let is_last = |&(last, count): &(Op, u32)| {
                last == op && (count == 1 || (op != user && self.runs_one_block(module, op)))
            };
            if !is_alone && !self.last.get(&(value, block)).is_some_and(is_last) {
                return false;
            }
            if block == home {
                return true;
            }
        }
        false
    }

    fn runs_one_block(&self, module: &Module, op: Op) -> bool {
        match op.regions(module) {
            [only] => only.single_block(module).is_some(),
            _ => self.choices.contains(&op),
        }
    }

    /// Records the uses of `value`, and returns whether one is in another block of its region.
    fn survey(&mut self, module: &Module, value: Value) -> bool {
        let home = value.parent_block(module);
        let mut record = |user: Op| {
            user.ancestors(module).any(|op| {
                let Some(block) = op.parent_block(module) else { return false };
                let (last, count) = self.last.entry((value, block)).or_insert((op, 0));
                if last.is_before_in_block(module, op) {
                    (*last, *count) = (op, 0);
                }
                *count += u32::from(*last == op);
                block == home
            })
        };
        *self.is_kept.entry(value).or_insert_with(|| !value.users(module).all(&mut record))
    }
}
