//! Which ops nobody would miss.

use rustc_hash::FxHashSet;

use crate::ir::{Effect, Module, Op, Traits};

impl Op {
    /// Whether anything but its results can tell that the op ran, apart from the ops that it holds.
    #[inline]
    pub(crate) fn is_itself_observable(self, module: &Module) -> bool {
        let is_silent = |effect: &Effect| match effect {
            Effect::Read(_) | Effect::Allocate(_) => true,
            // A write to a shared tensor shows in the results of the loop around it.
            Effect::Write(value) => value.ty(module).is_tensor(module) && self.ends_block(module),
            _ => false,
        };
        !self.has_traits(module, Traits::NO_EFFECT)
            && !self.own_effects(module).iter().all(is_silent)
    }

    /// Whether the op is a terminator, or a part of one.
    #[inline]
    pub(crate) fn ends_block(self, module: &Module) -> bool {
        let is_terminator = |op: Op| op.has_traits(module, Traits::TERMINATOR);
        let holds_parts =
            |op: Op| op.has_traits(module, Traits::TERMINATOR | Traits::NO_TERMINATOR);
        is_terminator(self)
            || self.results(module).is_empty() && self.parent_op(module).is_some_and(holds_parts)
    }

    /// Whether the op may be referred to by name, or holds ops that may.
    #[inline]
    pub(crate) fn is_named(self, module: &Module) -> bool {
        self.results(module).is_empty()
            && (self.has_traits(module, Traits::SYMBOL_TABLE)
                || self.attribute(module, "sym_name").is_some())
    }

    /// Whether the op is named, and shares no value with the ops around it.
    pub(crate) fn is_self_contained(self, module: &Module) -> bool {
        self.is_named(module) && self.operands(module).is_empty()
    }

    /// Whether the op stays even if it is unused and has no effect.
    #[inline]
    pub(crate) fn is_structural(self, module: &Module) -> bool {
        self.ends_block(module) || self.is_named(module)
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
