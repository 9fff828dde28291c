//! Which ops nobody would miss.

use rustc_hash::FxHashSet;

use crate::ir::{Effect, Module, Op, Traits};

impl Op {
    /// Whether anything but its results can tell that the op ran, apart from the ops that it holds.
    #[inline]
    pub(crate) fn is_itself_observable(self, module: &Module) -> bool {
        let is_silent = |effect: &Effect| matches!(effect, Effect::Read(_) | Effect::Allocate(_));
        !self.own_effects(module).iter().all(is_silent)
    }

    /// Whether the op stays even if it is unused and has no effect: it is the root, a terminator, a
    /// part of one, or a symbol.
    #[inline]
    pub(crate) fn is_structural(self, module: &Module) -> bool {
        let is_terminator = |op: Op| op.has_traits(module, Traits::TERMINATOR);
        is_terminator(self)
            || self.results(module).is_empty()
                && (self.parent_op(module).is_none_or(is_terminator)
                    || self.has_traits(module, Traits::SYMBOL_TABLE)
                    || self.attribute(module, "sym_name").is_some())
    }
}

/// Finds the ops that are unused and do nothing observable.
///
/// It remembers the ops in which it found an effect, so that a deep nest is searched once. That
/// errs on the safe side once the effect is gone.
#[derive(Default)]
pub(super) struct DeadOps {
    effectful: FxHashSet<Op>,
}

impl DeadOps {
    #[inline]
    pub(super) fn is_dead(&mut self, module: &Module, op: Op) -> bool {
        !op.is_used(module) && !op.is_structural(module) && !self.is_observable(module, op)
    }

    fn is_observable(&mut self, module: &Module, op: Op) -> bool {
        if op.is_itself_observable(module) {
            return true;
        }
        if !op.has_traits(module, Traits::RECURSIVE_EFFECTS) {
            return false;
        }
        let is_witness = |op: &Op| op.is_itself_observable(module) || self.effectful.contains(op);
        let Some(witness) = op.walk(module).find(is_witness) else { return false };
        self.effectful.extend(witness.ancestors(module).take_while(|&at| at != op).skip(1));
        self.effectful.insert(op);
        true
    }
}
