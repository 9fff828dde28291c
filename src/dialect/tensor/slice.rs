//! Ops on a slice of a tensor.

use smallvec::smallvec;

use crate::dialect::shaped::rules::{Family::Tensor, shape_of, verify_same_element};
use crate::dialect::shaped::slice::Plan;
use crate::dialect::shaped::{ensure, fold, run, slice, view};
use crate::dialect::{Mixed, Slice};
use crate::interp::{Fault, Step, row_major, strided_cells};
use crate::ir::{DYNAMIC, Effect, Module, Op, OpDefinition, OpView, Traits, Value, Verdict};
use crate::rewrite::Builder;
use crate::text::Syntax;

pub(super) fn definitions() -> [OpDefinition; 3] {
    [define_extract_slice(), define_insert_slice(), define_parallel_insert_slice()]
}

fn verify_slice(m: &Module, op: Op, leading: usize, whole: Value, part: Value) -> Verdict {
    Tensor.ranked(m, whole, "sliced operand")?;
    Tensor.ranked(m, part, "slice")?;
    verify_same_element(m, whole, part)?;
    slice::verify(m, op, leading, whole, part)
}

const INSERTION: &str = "$source `into` $dest `` mixed($offsets, $static_offsets) mixed($sizes, \
    $static_sizes) mixed($strides, $static_strides) attr-dict `:` type($source) `into` \
    type($dest)";

view! {
    /// `tensor.extract_slice`: a slice of a tensor.
    ExtractSliceOp = "tensor.extract_slice", |module, op| {
        /// The tensor.
        source: Value = op.operand(module, 0),
        /// The part of it that is taken.
        slice: Slice = Slice::of(module, op, 1),
    }
}

/// `slice` of `source`, with the same rank.
pub fn extract_slice(b: &mut Builder, source: Value, slice: &Slice) -> Value {
    extract_slice_with_shape(b, source, slice, &slice.shape())
}

/// `slice` of `source`, whose `shape` leaves out some of the slice's sizes of 1.
pub fn extract_slice_with_shape(
    b: &mut Builder,
    source: Value,
    slice: &Slice,
    shape: &[i64],
) -> Value {
    let ty = super::reshape::with_shape(b, source, shape);
    slice.build(b, ExtractSliceOp::NAME, &[source], &[ty]).result(b, 0)
}

fn define_extract_slice() -> OpDefinition {
    slice::define_taking(ExtractSliceOp::NAME, &["extracted_slice"])
        .verify(|m, op| verify_slice(m, op, 1, op.operand(m, 0), op.result(m, 0)))
        .fold(|m, op| {
            slice::fold_whole(m, op, 1, op.operand(m, 0)).or_else(|| {
                let write = op.operand(m, 0).defined_by::<InsertSliceOp>(m)?;
                let slice = write.slice(m).folded(m);
                // A stride of 0 writes one element several times.
                let is_intact =
                    slice.strides.iter().all(|stride| matches!(stride, Mixed::Static(1..)));
                let is_same = is_intact && slice == Slice::of(m, op, 1).folded(m);
                is_same.then(|| fold::to_value(m, op, write.source(m)))?
            })
        })
        .with(run::prepared(Plan::taking, |step, plan| {
            let source = step.array(0)?;
            let (offset, shape, strides) =
                plan.locate(step, &source.shape, &row_major(&source.shape))?;
            run::gather(step, &source, offset, &shape, &strides)
        }))
}

view! {
    /// `tensor.insert_slice`: a tensor with a slice replaced.
    InsertSliceOp = "tensor.insert_slice", |module, op| {
        /// The new elements.
        source: Value = op.operand(module, 0),
        /// The tensor.
        dest: Value = op.operand(module, 1),
        /// The part of it that is replaced.
        slice: Slice = Slice::of(module, op, 2),
    }
}

/// `dest` with `source` in place of `slice`.
pub fn insert_slice(b: &mut Builder, source: Value, dest: Value, slice: &Slice) -> Value {
    let ty = dest.ty(b);
    slice.build(b, InsertSliceOp::NAME, &[source, dest], &[ty]).result(b, 0)
}

fn define_insert_slice() -> OpDefinition {
    slice::define(InsertSliceOp::NAME, 2)
        .results(1..=1)
        .traits(Traits::NO_EFFECT)
        .speculatable_if(|m, op| {
            !shape_of(m, op.operand(m, 0)).contains(&DYNAMIC)
                && Slice::of(m, op, 2).is_surely_within(m, shape_of(m, op.operand(m, 1)))
        })
        .verify(|m, op| {
            let fits = op.result(m, 0).ty(m) == op.operand(m, 1).ty(m);
            ensure!(fits, "expects to return the type of its destination");
            verify_slice(m, op, 2, op.operand(m, 1), op.operand(m, 0))
        })
        .fold(|m, op| {
            let (source, dest) = (op.operand(m, 0), op.operand(m, 1));
            slice::fold_whole(m, op, 2, dest).or_else(|| {
                let slice = Slice::of(m, op, 2).folded(m);
                let is_put_back = source
                    .defined_by::<ExtractSliceOp>(m)
                    .is_some_and(|read| read.source(m) == dest && read.slice(m).folded(m) == slice);
                (is_put_back || slice.sizes.contains(&Mixed::Static(0)))
                    .then(|| fold::to_value(m, op, dest))?
            })
        })
        .with(
            Syntax::format(
                "source, dest, offsets*: index, sizes*: index, strides*: index -> result: dest",
                INSERTION,
            )
            .named(&["inserted_slice"]),
        )
        .with(run::prepared(plan_insertion, |step, plan| {
            let (source, places) = (step.array(0)?, places_in_dest(step, plan)?);
            let mut dest = step.take_array(1)?;
            places.zip(&source.elements).for_each(|(at, &element)| dest.elements[at] = element);
            Ok(dest)
        }))
}

fn plan_insertion(m: &Module, op: Op) -> Plan {
    Plan::new(m, op, 2, op.operand(m, 0))
}

/// Where each element of the source goes.
fn places_in_dest(
    step: &mut Step,
    plan: &Plan,
) -> Result<impl Iterator<Item = usize> + use<>, Fault> {
    let (source, dest) = (step.array(0)?, step.array(1)?);
    let (offset, shape, strides) = plan.locate(step, &dest.shape, &row_major(&dest.shape))?;
    run::expect(shape == source.shape, "the source does not have the sizes of the slice")?;
    step.charge(source.elements.len())?;
    Ok(strided_cells(offset, &shape, &strides))
}

view! {
    /// `tensor.parallel_insert_slice`: one iteration's share of a result of an `scf.forall`.
    ParallelInsertSliceOp = "tensor.parallel_insert_slice", |module, op| {
        /// The new elements.
        source: Value = op.operand(module, 0),
        /// The loop's shared output.
        dest: Value = op.operand(module, 1),
        /// The part of it that is replaced.
        slice: Slice = Slice::of(module, op, 2),
    }
}

/// Puts `source` in place of `slice` of the shared output `dest`, in an `scf.forall.in_parallel`.
pub fn parallel_insert_slice(
    b: &mut Builder,
    source: Value,
    dest: Value,
    slice: &Slice,
) -> ParallelInsertSliceOp {
    OpView::wrap(slice.build(b, ParallelInsertSliceOp::NAME, &[source, dest], &[]))
}

fn define_parallel_insert_slice() -> OpDefinition {
    // It has no result, yet must stay: a write that no memref can see says so.
    slice::define(ParallelInsertSliceOp::NAME, 2)
        .effects(|m, op| smallvec![Effect::Write(op.operand(m, 1))])
        .verify(|m, op| {
            let may_combine = |op: Op| op.name(m) == "scf.forall.in_parallel" || op.is_opaque(m);
            let fits = op.parent_op(m).is_some_and(may_combine);
            ensure!(fits, "must be in an 'scf.forall.in_parallel'");
            verify_slice(m, op, 2, op.operand(m, 1), op.operand(m, 0))
        })
        .with(Syntax::format(
            "source, dest, offsets*: index, sizes*: index, strides*: index",
            INSERTION,
        ))
        .with(run::prepared(plan_insertion, |step, plan| {
            let (source, places) = (step.array(0)?, Vec::from_iter(places_in_dest(step, plan)?));
            step.share_writes(1, places.iter().copied())?;
            let dest = step.array_mut(1)?;
            places
                .into_iter()
                .zip(&source.elements)
                .for_each(|(at, &element)| dest.elements[at] = element);
            Ok(())
        }))
}
