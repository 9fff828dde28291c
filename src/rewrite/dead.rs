//! Which ops nobody would miss.

use crate::ir::{Effect, Module, Op, Traits};

impl Effect {
    /// Whether nothing can tell that the effect happened, once its op's results are unused.
    #[inline]
    pub fn is_unobservable(self) -> bool {
        matches!(self, Effect::Read(_) | Effect::Allocate(_))
    }
}

impl Op {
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
