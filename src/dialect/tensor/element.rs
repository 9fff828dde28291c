//! Ops on one element of a tensor.

use super::{FromElementsOp, SplatOp};
use crate::dialect::shaped::rules::{Family::Tensor, element_of, shape_of};
use crate::dialect::shaped::{ensure, fold, run, view};
use crate::ir::{Folded, Module, Op, OpDefinition, OpView, Traits, Value};
use crate::rewrite::Builder;
use crate::text::Syntax;

pub(super) fn definitions() -> [OpDefinition; 2] {
    [define_extract(), define_insert()]
}

/// The row-major position in `operands[0]` of the indices after it, if they are constants within
/// its static shape.
fn constant_position(m: &Module, operands: &[Value]) -> Option<usize> {
    let indices = operands[1..].iter().map(|index| index.as_constant_int(m));
    fold::position(shape_of(m, operands[0]), indices)
}

view! {
    /// `tensor.extract`: one element.
    ExtractOp = "tensor.extract", |module, op| {
        /// The tensor.
        tensor: Value = op.operand(module, 0),
        /// An index for each dimension.
        indices: &[Value] = &op.operands(module)[1..],
    }
}

/// The element of `tensor` at `indices`.
pub fn extract(b: &mut Builder, tensor: Value, indices: &[Value]) -> Value {
    let element = element_of(b, tensor);
    b.op(ExtractOp::NAME).operands(&[tensor]).operands(indices).value(element)
}

fn define_extract() -> OpDefinition {
    OpDefinition::new(ExtractOp::NAME)
        .operands(1..)
        .results(1..=1)
        .traits(Traits::NO_EFFECT)
        .speculatable_if(|m, op| constant_position(m, op.operands(m)).is_some())
        .verify(|m, op| Tensor.verify_access(m, op.operands(m), op.result(m, 0)))
        .fold(fold_extract)
        .with(
            Syntax::format(
                "tensor, indices*: index -> value: element(tensor)",
                "$tensor `[` $indices `]` attr-dict `:` type($tensor)",
            )
            .named(&["extracted"]),
        )
        .with(run::load())
}

fn fold_extract(m: &mut Module, op: Op) -> Option<Folded> {
    let (tensor, position) = (op.operand(m, 0), constant_position(m, op.operands(m)));
    let source = tensor.defining_op(m)?;
    let element = match source.name(m) {
        SplatOp::NAME => source.operand(m, 0),
        FromElementsOp::NAME => source.operand(m, position?),
        InsertOp::NAME if source.operands(m)[2..] == op.operands(m)[1..] => source.operand(m, 0),
        _ => return fold::to_element(m, op, tensor, position?),
    };
    fold::to_value(m, op, element)
}

view! {
    /// `tensor.insert`: a tensor with one element replaced.
    InsertOp = "tensor.insert", |module, op| {
        /// The new element.
        value: Value = op.operand(module, 0),
        /// The tensor.
        dest: Value = op.operand(module, 1),
        /// An index for each dimension.
        indices: &[Value] = &op.operands(module)[2..],
    }
}

/// `dest` with `value` at `indices`.
pub fn insert(b: &mut Builder, value: Value, dest: Value, indices: &[Value]) -> Value {
    let ty = dest.ty(b);
    b.op(InsertOp::NAME).operands(&[value, dest]).operands(indices).value(ty)
}

fn define_insert() -> OpDefinition {
    OpDefinition::new(InsertOp::NAME)
        .operands(2..)
        .results(1..=1)
        .traits(Traits::NO_EFFECT)
        .speculatable_if(|m, op| constant_position(m, &op.operands(m)[1..]).is_some())
        .verify(|m, op| {
            let fits = op.result(m, 0).ty(m) == op.operand(m, 1).ty(m);
            ensure!(fits, "expects to return the type of its destination");
            Tensor.verify_access(m, &op.operands(m)[1..], op.operand(m, 0))
        })
        .fold(|m, op| {
            let read = op.operand(m, 0).defined_by::<ExtractOp>(m)?;
            (*read.operands(m) == op.operands(m)[1..])
                .then(|| fold::to_value(m, op, read.tensor(m)))?
        })
        .with(
            Syntax::format(
                "value: element(dest), dest, indices*: index -> result: dest",
                "$value `into` $dest `[` $indices `]` attr-dict `:` type($dest)",
            )
            .named(&["inserted"]),
        )
        .with(run::prepared(
            |m, op| 2..op.operands(m).len(),
            |step, indices| {
                let mut tensor = step.take_array(1)?;
                let at = tensor.locate(&step.ints(indices.clone())?)?;
                tensor.elements[at] = step.scalar(0);
                Ok(tensor)
            },
        ))
}
