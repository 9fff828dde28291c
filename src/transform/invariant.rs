//! Values in a loop that can be computed before it.

use super::number::Arithmetic;
use crate::analysis::Effects;
use crate::ir::{Module, Op, Value};
use crate::rewrite::{EditError, Rewriter};

/// The most ops in the loop that one value may be computed by.
const MAX_OPS: usize = 32;

/// The ops to move out of a loop so that some values are defined before it.
pub(super) struct Invariants {
    scope: Op,
    effects: Effects,
    /// Each after those that it uses. An op may be there twice.
    ops: Vec<Op>,
}

impl Invariants {
    /// No values yet, of the loop `scope`.
    pub fn new(scope: impl Into<Op>) -> Self {
        Self { scope: scope.into(), effects: Effects::new(), ops: Vec::new() }
    }

    /// Adds `values` if each is a constant, defined outside the loop, or computed from such values
    /// by pure ops. Constants stay where they are.
    pub fn admit(&mut self, module: &Module, values: &[Value]) -> bool {
        let start = self.ops.len();
        let is_invariant = values.iter().all(|&value| {
            value.as_constant_int(module).is_some() || self.trace(module, value, &mut { MAX_OPS })
        });
        if !is_invariant {
            self.ops.truncate(start);
        }
        is_invariant
    }

    /// The ops to move out of `scope`, constants too, for `values` to be defined before it.
    pub fn ops_for(
        module: &Module,
        scope: Op,
        mut values: impl Iterator<Item = Value>,
    ) -> Option<Vec<Op>> {
        let mut invariants = Self::new(scope);
        values
            .all(|value| invariants.trace(module, value, &mut { MAX_OPS }))
            .then_some(invariants.ops)
    }

    fn trace(&mut self, module: &Module, value: Value, fuel: &mut usize) -> bool {
        if !value.is_defined_inside(module, self.scope) {
            return true;
        }
        let Some(op) = value.defining_op(module).filter(|_| *fuel > 0) else { return false };
        *fuel -= 1;
        let is_invariant = op.regions(module).is_empty()
            && self.effects.is_pure(module, op)
            && op.operands(module).iter().all(|&operand| self.trace(module, operand, fuel));
        self.ops.push(op);
        is_invariant
    }

    /// Moves the ops ahead of the loop, and of all that `arithmetic` emits.
    pub fn hoist(
        self,
        rewriter: &mut Rewriter<'_>,
        arithmetic: &Arithmetic,
    ) -> Result<(), EditError> {
        for op in self.ops {
            if self.scope.is_ancestor(rewriter, op) {
                arithmetic.hoist(rewriter, op)?;
            }
        }
        Ok(())
    }
}
