//! Ops that move a vector from or to the innermost dimensions of a memref.

use super::dims;
use super::lanes::Lanes;
use crate::dialect::memref::StridedLayout;
use crate::dialect::shaped::rules::{Family::MemRef, Family::Vector, verify_indices};
use crate::dialect::shaped::{ensure, memory, run, view};
use crate::ir::{Module, OpDefinition, OpView, Type, Value, Verdict};
use crate::rewrite::Builder;
use crate::text::Syntax;

pub(super) fn definitions() -> [OpDefinition; 2] {
    [define_load(), define_store()]
}

/// Checks an access to `vector` in `operands[0]`, at the indices that follow it.
fn verify_access(m: &Module, operands: &[Value], vector: Value) -> Verdict {
    let (shape, element) = MemRef.ranked(m, operands[0], "base")?;
    let (lanes, lane) = Vector.ranked(m, vector, "value")?;
    verify_indices(m, &operands[1..], shape.len(), "indices")?;
    ensure!(lanes.len() <= shape.len(), "expects a memref of at least its vector's rank");
    ensure!(element == lane || element == vector.ty(m), "expects the element type of its memref");
    let is_contiguous = dims(m, vector.ty(m)).iter().all(|&dim| dim == (1, false))
        || StridedLayout::of(m, operands[0].ty(m))
            .is_some_and(|layout| layout.strides.last().is_none_or(|&stride| stride == 1));
    ensure!(is_contiguous, "expects a memref whose innermost stride is 1");
    Ok(())
}

view! {
    /// `vector.load`: reads a vector.
    LoadOp = "vector.load", |module, op| {
        /// The memref.
        base: Value = op.operand(module, 0),
        /// The indices of the first element.
        indices: &[Value] = &op.operands(module)[1..],
    }
}

/// The vector of the type `ty` that starts at `indices` of `memref`.
pub fn load(b: &mut Builder, ty: Type, memref: Value, indices: &[Value]) -> Value {
    b.op(LoadOp::NAME).operands(&[memref]).operands(indices).value(ty)
}

fn define_load() -> OpDefinition {
    memory::define_load(LoadOp::NAME)
        .verify(|m, op| verify_access(m, op.operands(m), op.result(m, 0)))
        .with(Syntax::format(
            "base, indices*: index -> vector",
            "$base `[` $indices `]` attr-dict `:` type($base) `,` type($vector)",
        ))
        .with(run::prepared(|m, op| Lanes::contiguous(m, op, 0, op.result(m, 0)), Lanes::read))
}

view! {
    /// `vector.store`: writes a vector.
    StoreOp = "vector.store", |module, op| {
        /// The vector.
        value: Value = op.operand(module, 0),
        /// The memref.
        base: Value = op.operand(module, 1),
        /// The indices of the first element.
        indices: &[Value] = &op.operands(module)[2..],
    }
}

/// Writes `vector` to `memref`, from `indices` on.
pub fn store(b: &mut Builder, vector: Value, memref: Value, indices: &[Value]) -> StoreOp {
    StoreOp::wrap(b.op(StoreOp::NAME).operands(&[vector, memref]).operands(indices).build())
}

fn define_store() -> OpDefinition {
    memory::define_store(StoreOp::NAME)
        .verify(|m, op| verify_access(m, &op.operands(m)[1..], op.operand(m, 0)))
        .with(Syntax::format(
            "vector, base, indices*: index",
            "$vector `,` $base `[` $indices `]` attr-dict `:` type($base) `,` type($vector)",
        ))
        .with(run::prepared(|m, op| Lanes::contiguous(m, op, 1, op.operand(m, 0)), Lanes::write))
}
