//! Ops that keep a tensor's elements and change its type.

use std::ops::Range;

use crate::dialect::shaped::rules::{
    Family::Tensor, shape_of, shape_surely_fits, verify_compatible,
};
use crate::dialect::shaped::{conversion_syntax, fold, reshape, run, view};
use crate::dialect::{Mixed, MixedList, Reassociation};
use crate::interp::{Array, Meaning};
use crate::ir::{Module, OpDefinition, OpView, Traits, Type, TypeKind, Value};
use crate::rewrite::Builder;

pub(super) fn definitions() -> [OpDefinition; 3] {
    [define_cast(), define_expand_shape(), define_collapse_shape()]
}

/// The type of `tensor`, with another shape.
pub(super) fn with_shape(m: &mut Module, tensor: Value, new: &[i64]) -> Type {
    let mut kind = tensor.ty(m).kind(m).clone();
    if let TypeKind::Tensor { shape, .. } = &mut kind {
        *shape = Some(new.into());
    }
    m.intern_type(kind)
}

view! {
    /// `tensor.cast`: the same tensor, under a type that states more or less of its shape.
    CastOp = "tensor.cast", |module, op| {
        /// The tensor.
        source: Value = op.operand(module, 0),
    }
}

/// `source` as a `ty`. It is undefined behaviour if it does not fit that type.
pub fn cast(b: &mut Builder, source: Value, ty: Type) -> Value {
    b.op(CastOp::NAME).operands(&[source]).value(ty)
}

fn define_cast() -> OpDefinition {
    OpDefinition::new(CastOp::NAME)
        .arity(1, 1)
        .traits(Traits::NO_EFFECT)
        .speculatable_if(|m, op| {
            shape_surely_fits(m, op.operand(m, 0).ty(m), op.result(m, 0).ty(m))
        })
        .verify(|m, op| {
            Tensor.element(m, op.operand(m, 0), "source")?;
            Tensor.element(m, op.result(m, 0), "result")?;
            verify_compatible(m, op.operand(m, 0), op.result(m, 0))
        })
        .fold(fold::cast)
        .with(conversion_syntax().named(&["cast"]))
        .with(Meaning::evaluate(|step| {
            let source = step.operand(0);
            run::expect_result_shape(step, &source).map(|()| source)
        }))
}

view! {
    /// `tensor.expand_shape`: the same elements, with dimensions split.
    ExpandShapeOp = "tensor.expand_shape", |module, op| {
        /// The tensor.
        source: Value = op.operand(module, 0),
        /// For each dimension of the source, those of the result.
        reassociation: Reassociation = reshape::reassociation(module, op),
        /// The sizes of the result.
        output_shape: MixedList = reshape::output_shape(module, op),
    }
}

/// `source` with `sizes`, of which each of `groups` makes up one source dimension.
pub fn expand_shape(
    b: &mut Builder,
    source: Value,
    groups: &[Range<usize>],
    sizes: &[Mixed],
) -> Value {
    let ty = with_shape(b, source, &Mixed::split(sizes).0);
    reshape::build(b, ExpandShapeOp::NAME, source, groups, Some(sizes), ty)
}

fn define_expand_shape() -> OpDefinition {
    reshape::define_expand(ExpandShapeOp::NAME, &["expanded"])
        .verify(|m, op| {
            reshape::verify(m, op, Tensor, op.operand(m, 0), op.result(m, 0))?;
            reshape::verify_output_shape(m, op)
        })
        .with(run::prepared(reshape::Plan::new, |step, plan| {
            let source = step.take_array(0)?;
            Ok(Array { shape: plan.expand(step, &source.shape)?, ..source })
        }))
}

view! {
    /// `tensor.collapse_shape`: the same elements, with dimensions merged.
    CollapseShapeOp = "tensor.collapse_shape", |module, op| {
        /// The tensor.
        source: Value = op.operand(module, 0),
        /// For each dimension of the result, those of the source.
        reassociation: Reassociation = reshape::reassociation(module, op),
    }
}

/// `source`, with each of `groups` as one dimension.
pub fn collapse_shape(b: &mut Builder, source: Value, groups: &[Range<usize>]) -> Value {
    let shape = reshape::collapsed_shape(shape_of(b, source), groups);
    let ty = with_shape(b, source, &shape);
    reshape::build(b, CollapseShapeOp::NAME, source, groups, None, ty)
}

fn define_collapse_shape() -> OpDefinition {
    reshape::define_collapse(CollapseShapeOp::NAME, &["collapsed"])
        .speculatable_if(|m, op| {
            reshape::keeps_count(&reshape::reassociation(m, op), shape_of(m, op.operand(m, 0)))
        })
        .verify(|m, op| reshape::verify(m, op, Tensor, op.result(m, 0), op.operand(m, 0)))
        .with(run::prepared(reshape::Plan::new, |step, plan| {
            let source = step.take_array(0)?;
            Ok(Array { shape: plan.collapse(&source.shape)?, ..source })
        }))
}
