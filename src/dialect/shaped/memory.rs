//! What the loads and stores of `memref` and `vector` share.

use smallvec::smallvec;

use super::rules::{ALIGNMENT, int_of_type};
use crate::ir::{Effect, OpDefinition, Property, Type};

const NONTEMPORAL: Property =
    Property::optional("nontemporal", |m, flag| int_of_type(m, flag, Type::I1).is_some());

fn define(name: &str) -> OpDefinition {
    OpDefinition::new(name).property(NONTEMPORAL).property(ALIGNMENT)
}

/// Starts the definition of an op whose operands are a memref that it reads, and indices.
pub(crate) fn define_load(name: &str) -> OpDefinition {
    let load = define(name).operands(1..).results(1..=1);
    load.effects(|m, op| smallvec![Effect::Read(op.operand(m, 0))])
}

/// Starts the definition of an op whose operands are a value, a memref that it writes, and indices.
pub(crate) fn define_store(name: &str) -> OpDefinition {
    define(name).operands(2..).effects(|m, op| smallvec![Effect::Write(op.operand(m, 1))])
}
