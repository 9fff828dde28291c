//! The measure that each step of a reduction lowers, so that it ends.

use crate::ir::{Attribute, AttributeKind, Module, Op, Traits, Value};

/// From so many ops on, coarse edits go before all others.
pub(super) const LARGE: usize = 200;

/// Compared field by field.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Size {
    ops: usize,
    computations: usize,
    /// Results, blocks, arguments and attributes.
    parts: usize,
    variable_operands: usize,
    unusual_ops: usize,
    /// How far the constants are from zero.
    magnitude: u128,
}

impl Size {
    pub(super) fn of(module: &Module) -> Self {
        let mut size = Self::default();
        for op in module.ops() {
            size.ops += 1;
            size.computations += usize::from(!op.has_traits(module, Traits::CONSTANT_LIKE));
            size.unusual_ops += usize::from(op.name(module) != "arith.addi");
            let blocks = op.regions(module).iter().flat_map(|region| region.blocks(module));
            size.parts += blocks.map(|block| 1 + block.arguments(module).len()).sum::<usize>();
            size.parts += op.results(module).len() + op.operands(module).len();
            let is_variable = |operand: &&Value| operand.as_constant(module).is_none();
            size.variable_operands += op.operands(module).iter().filter(is_variable).count();
            for (_, value) in attributes(module, op) {
                size.parts += 1;
                size.magnitude += magnitude(module, value);
            }
        }
        size
    }

    pub(super) fn is_half_of_large(self, earlier: Self) -> bool {
        earlier.ops >= LARGE && 2 * self.ops <= earlier.ops
    }
}

/// The properties and the discardable attributes of `op`.
pub(super) fn attributes(module: &Module, op: Op) -> impl Iterator<Item = (&str, Attribute)> {
    let dictionaries = [op.properties(module), op.attributes(module)];
    let entries = dictionaries.into_iter().filter_map(|each| each.as_dictionary(module)).flatten();
    entries.map(|&(name, value)| (name.as_str(module), value))
}

fn magnitude(module: &Module, attribute: Attribute) -> u128 {
    match attribute.kind(module) {
        &AttributeKind::Integer(_, number) => {
            2 * u128::from(number.unsigned_abs()) + u128::from(number < 0)
        }
        &AttributeKind::Float(_, bits) => bits.into(),
        AttributeKind::Dense(_, bytes) => bytes.iter().map(|&byte| 256 + u128::from(byte)).sum(),
        _ => 0,
    }
}
