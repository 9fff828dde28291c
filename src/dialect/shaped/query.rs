//! `dim` and `rank`, on memrefs and tensors.

use super::reshape::output_shape;
use super::rules::{Family, shape_of, verify_index_results, verify_indices};
use super::slice::{Slice, kept_dims};
use super::{ensure, fold};
use crate::dialect::Mixed;
use crate::interp::{Fault, Meaning};
use crate::ir::{DYNAMIC, Module, Op, OpDefinition, Traits, Value};
use crate::text::Syntax;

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
        .fold(|m, op| {
            let dim = usize::try_from(op.operand(m, 1).as_constant_int(m)?).ok()?;
            match known_size(m, op.operand(m, 0), dim)? {
                Mixed::Static(size) => fold::to_index(m, size),
                Mixed::Dynamic(size) => fold::to_value(m, op, size),
            }
        })
        .with(
            Syntax::format(
                "source, dim: index -> size: index",
                "attr-dict $source `,` $dim `:` type($source)",
            )
            .named(&["dim"]),
        )
        .with(Meaning::evaluate(|step| {
            let (source, dim) = (step.operand(0), step.int(1)?);
            let size = |sizes: &[i64]| sizes.get(dim as usize).map(|&size| size as u64);
            let size = source.shape().map(|sizes| {
                size(sizes).ok_or_else(|| Fault::undefined("there is no such dimension"))
            });
            size.transpose()
        }))
}

/// The size of the dimension `dim` of `value`, as its type or the op that made it states it.
fn known_size(m: &Module, mut value: Value, dim: usize) -> Option<Mixed> {
    // The bound keeps a long chain of ops from making each question about it slow.
    for _ in 0..8 {
        let shape = shape_of(m, value);
        if let Some(&size) = shape.get(dim).filter(|&&size| size != DYNAMIC) {
            return Some(Mixed::Static(size));
        }
        let op = value.defining_op(m)?;
        let of_operands = |first| Mixed::join(shape, &op.operands(m)[first..]).get(dim).copied();
        value = match op.name(m).split_once('.')? {
            ("memref", "alloc" | "alloca") | ("tensor", "empty" | "generate") => {
                return of_operands(0);
            }
            ("tensor", "splat") => return of_operands(1),
            ("memref", "subview" | "reinterpret_cast") | ("tensor", "extract_slice") => {
                let slice = Slice::of(m, op, 1);
                let sizes = slice.shape();
                let kept = if sizes.len() == shape.len() {
                    dim
                } else {
                    *kept_dims(&sizes, shape)?.get(dim)?
                };
                return slice.sizes.get(kept).copied();
            }
            ("memref" | "tensor", "expand_shape") => return output_shape(m, op).get(dim).copied(),
            ("memref" | "tensor", "cast") | ("memref", "assume_alignment") => op.operand(m, 0),
            ("tensor", "insert" | "insert_slice") | ("vector", "transfer_write") => {
                op.operand(m, 1)
            }
            _ => return None,
        };
    }
    None
}

pub(crate) fn define_rank(family: Family) -> OpDefinition {
    OpDefinition::new(&format!("{}.rank", family.name()))
        .arity(1, 1)
        .traits(Traits::PURE)
        .verify(move |m, op| {
            family.element(m, op.operand(m, 0), "source")?;
            verify_index_results(m, op)
        })
        .fold(|m, op| fold::to_index(m, op.operand(m, 0).ty(m).shape(m)?.len() as i64))
        .with(
            Syntax::format("source -> rank: index", "$source attr-dict `:` type($source)")
                .named(if family == Family::Tensor { &["rank"] } else { &[] }),
        )
        .with(Meaning::evaluate(|step| Ok(step.operand(0).shape().map(|sizes| sizes.len() as u64))))
}
