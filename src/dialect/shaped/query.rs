//! `dim` and `rank`, on memrefs and tensors.

use super::ensure;
use super::rules::{Family, verify_index_results, verify_indices};
use crate::ir::{Module, Op, OpDefinition, Traits};

/// The dimension that a `dim` asks for, if that is a constant within the rank.
fn constant_dim(m: &Module, op: Op) -> Option<usize> {
    let rank = op.operand(m, 0).ty(m).shape(m)?.len();
    usize::try_from(op.operand(m, 1).as_constant_int(m)?).ok().filter(|&dim| dim < rank)
}

pub(crate) fn define_dim(family: Family) -> OpDefinition {
    OpDefinition::new(&format!("{}.dim", family.name()))
        .arity(2, 1)
        .traits(Traits::NO_EFFECT)
        .speculatable_if(|m, op| constant_dim(m, op).is_some())
        .verify(move |m, op| {
            let source = op.operand(m, 0);
            family.element(m, source, "source")?;
            ensure!(source.ty(m).shape(m) != Some(&[]), "expects a source with dimensions");
            verify_indices(m, &op.operands(m)[1..], 1, "indices")?;
            verify_index_results(m, op)
        })
}

pub(crate) fn define_rank(family: Family) -> OpDefinition {
    OpDefinition::new(&format!("{}.rank", family.name())).arity(1, 1).traits(Traits::PURE).verify(
        move |m, op| {
            family.element(m, op.operand(m, 0), "source")?;
            verify_index_results(m, op)
        },
    )
}
