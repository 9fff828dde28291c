//! Ops that give a view of a buffer in which dimensions are split or merged.

use std::ops::Range;

use super::view::{verify_view, viewing};
use crate::dialect::shaped::layout::{
    StridedLayout, explicit_layout, memref_like, multiply, verify_strided,
};
use crate::dialect::shaped::rules::{Family::MemRef, implies, may_be_equal, shape_of};
use crate::dialect::shaped::{ensure, reshape, run, view};
use crate::dialect::{Mixed, MixedList, Reassociation};
use crate::interp::View;
use crate::ir::{
    AttributeKind, DYNAMIC, Module, OpDefinition, OpView, Shape, Type, Value, Verdict,
};
use crate::rewrite::Builder;

pub(super) fn definitions() -> [OpDefinition; 2] {
    [define_expand_shape(), define_collapse_shape()]
}

view! {
    /// `memref.expand_shape`: a view in which dimensions are split.
    ExpandShapeOp = "memref.expand_shape", |module, op| {
        /// The memref.
        source: Value = op.operand(module, 0),
        /// For each dimension of the source, those of the result.
        reassociation: Reassociation = reshape::reassociation(module, op),
        /// The sizes of the result.
        output_shape: MixedList = reshape::output_shape(module, op),
    }
}

/// A view of `source` with `sizes`, of which each of `groups` makes up one source dimension.
pub fn expand_shape(
    b: &mut Builder,
    source: Value,
    groups: &[Range<usize>],
    sizes: &[Mixed],
) -> Value {
    let (like, shape) = (source.ty(b), Mixed::split(sizes).0);
    let layout = stated_layout(b, like).map(|layout| expanded_layout(layout, groups, &shape));
    let ty = reshaped_type(b, like, &shape, layout);
    reshape::build(b, ExpandShapeOp::NAME, source, groups, Some(sizes), ty)
}

/// The layout of `ty`, unless that is the identity, which a reshape keeps.
fn stated_layout(m: &Module, ty: Type) -> Option<StridedLayout> {
    // As a map, `strided<[1]>` is the identity too.
    let is_identity = |layout: &StridedLayout| layout.offset == 0 && *layout.strides == [1];
    explicit_layout(m, ty).and_then(|_| StridedLayout::of(m, ty)).filter(|it| !is_identity(it))
}

fn reshaped_type(m: &mut Module, like: Type, shape: &[i64], layout: Option<StridedLayout>) -> Type {
    match layout {
        Some(layout) => layout.memref_type(m, shape, like),
        None => memref_like(m, like, shape, None),
    }
}

fn verify_reshaped_layout(m: &Module, result: Value, expected: Option<StridedLayout>) -> Verdict {
    let expected = expected
        .map(|StridedLayout { offset, strides }| AttributeKind::Strided { strides, offset });
    let found = explicit_layout(m, result.ty(m)).map(|layout| layout.kind(m));
    ensure!(found == expected.as_ref(), "expects a result with the layout of the reshaped source");
    Ok(())
}

fn expanded_layout(source: StridedLayout, groups: &[Range<usize>], sizes: &[i64]) -> StridedLayout {
    let mut strides = Shape::from_elem(1, sizes.len());
    for (group, mut stride) in groups.iter().zip(source.strides) {
        for dim in group.clone().rev() {
            (strides[dim], stride) = (stride, multiply(stride, sizes[dim]));
        }
    }
    StridedLayout { offset: source.offset, strides }
}

fn define_expand_shape() -> OpDefinition {
    reshape::define_expand(ExpandShapeOp::NAME, &["expand_shape"])
        .verify(|m, op| {
            let (source, result) = verify_view(m, op)?;
            verify_strided(m, source, "source")?;
            reshape::verify(m, op, MemRef, source, result)?;
            reshape::verify_output_shape(m, op)?;
            let (shape, groups) = (shape_of(m, result), reshape::reassociation(m, op));
            let sizes = Mixed::split(&reshape::output_shape(m, op)).0;
            ensure!(implies(&sizes, shape), "expects a result with its output shape");
            let layout = stated_layout(m, source.ty(m));
            verify_reshaped_layout(m, result, layout.map(|it| expanded_layout(it, &groups, shape)))
        })
        .with(viewing(reshape::Plan::new, |step, source, plan| {
            let sizes = plan.expand(step, &source.sizes)?;
            let StridedLayout { offset, strides } =
                expanded_layout(layout_of(source), &plan.groups, &sizes);
            Ok(View { buffer: source.buffer, offset, sizes, strides })
        }))
}

fn layout_of(view: &View) -> StridedLayout {
    StridedLayout { offset: view.offset, strides: view.strides.clone() }
}

view! {
    /// `memref.collapse_shape`: a view in which contiguous dimensions are merged.
    CollapseShapeOp = "memref.collapse_shape", |module, op| {
        /// The memref.
        source: Value = op.operand(module, 0),
        /// For each dimension of the result, those of the source.
        reassociation: Reassociation = reshape::reassociation(module, op),
    }
}

/// A view of `source` in which each of `groups` is one dimension.
pub fn collapse_shape(b: &mut Builder, source: Value, groups: &[Range<usize>]) -> Value {
    let (like, sizes) = (source.ty(b), shape_of(b, source));
    let layout = stated_layout(b, like).map(|layout| collapsed_layout(&layout, groups, sizes).0);
    let shape = reshape::collapsed_shape(sizes, groups);
    let ty = reshaped_type(b, like, &shape, layout);
    reshape::build(b, CollapseShapeOp::NAME, source, groups, None, ty)
}

/// The layout of the collapsed view, and whether each group may be contiguous.
fn collapsed_layout(
    source: &StridedLayout,
    groups: &[Range<usize>],
    sizes: &[i64],
) -> (StridedLayout, bool) {
    let mut is_contiguous = true;
    let stride_of = |group: &Range<usize>| {
        let innermost = group.clone().rfind(|&dim| sizes[dim] != 1).unwrap_or(group.start);
        // A dynamic size may turn out to be 1, and then its stride means nothing.
        let is_known = sizes[innermost] != DYNAMIC || innermost == group.start;
        let stride = if is_known { source.strides[innermost] } else { DYNAMIC };
        let mut expected = stride;
        for dim in (group.start..group.end - 1).rev() {
            expected = multiply(expected, sizes[dim + 1]);
            is_contiguous &= sizes[dim] == 1 || may_be_equal(expected, source.strides[dim]);
        }
        stride
    };
    let strides = groups.iter().map(stride_of).collect();
    (StridedLayout { offset: source.offset, strides }, is_contiguous)
}

fn define_collapse_shape() -> OpDefinition {
    reshape::define_collapse(CollapseShapeOp::NAME, &["collapse_shape"])
        .speculatable_if(|m, op| explicit_layout(m, op.operand(m, 0).ty(m)).is_none())
        .verify(|m, op| {
            let (source, result) = verify_view(m, op)?;
            verify_strided(m, source, "source")?;
            reshape::verify(m, op, MemRef, result, source)?;
            let (sizes, groups) = (shape_of(m, source), reshape::reassociation(m, op));
            let layout = stated_layout(m, source.ty(m));
            let (layout, fits) = layout.map(|it| collapsed_layout(&it, &groups, sizes)).unzip();
            ensure!(fits != Some(false), "cannot collapse dimensions that are not contiguous");
            verify_reshaped_layout(m, result, layout)
        })
        .with(viewing(reshape::Plan::new, |_, source, plan| {
            let (layout, is_contiguous) =
                collapsed_layout(&layout_of(source), &plan.groups, &source.sizes);
            run::expect(
                is_contiguous || source.sizes.contains(&0),
                "the dimensions are not contiguous",
            )?;
            let (StridedLayout { offset, strides }, sizes) =
                (layout, plan.collapse(&source.sizes)?);
            Ok(View { buffer: source.buffer, offset, sizes, strides })
        }))
}
