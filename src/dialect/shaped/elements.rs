//! Which elements the built-in ops touch, and what their results are views of.

use smallvec::smallvec;

use super::slice::{self, Slice, is_within};
use crate::dialect::Mixed;
use crate::dialect::access::{Access, AccessKind, Accesses, Span, Spans, View, ViewOf};
use crate::dialect::vector::{Transfer, TransferReadOp, TransferWriteOp};
use crate::ir::{Module, Op, OpDefinition, OpView, TypeKind, Value};

/// `definition` with its hook [`Accesses`] or [`ViewOf`], if it is of an op that has one.
pub(crate) fn with_hooks(definition: OpDefinition) -> OpDefinition {
    match (accesses_of(definition.name()), view_of(definition.name())) {
        (Some(hook), _) => definition.with(hook),
        (_, Some(hook)) => definition.with(hook),
        _ => definition,
    }
}

fn accesses_of(name: &str) -> Option<Accesses> {
    use AccessKind::{Read, Update, Write};
    Some(Accesses(match name {
        "memref.load" | "tensor.extract" => |m, op| {
            let spans = Span::element(&op.operands(m)[1..]);
            smallvec![Access::load(op.result(m, 0), op.operand(m, 0), spans)]
        },
        "memref.store" | "tensor.insert" => |m, op| {
            let spans = Span::element(&op.operands(m)[2..]);
            smallvec![Access::store(op.operand(m, 0), op.operand(m, 1), spans)]
        },
        "memref.atomic_rmw" => |m, op| {
            smallvec![Access::new(Update, op.operand(m, 1), Span::element(&op.operands(m)[2..]))]
        },
        "tensor.extract_slice" => {
            |m, op| smallvec![Access::load(op.result(m, 0), op.operand(m, 0), spans(m, op, 1))]
        }
        "tensor.insert_slice" => {
            |m, op| smallvec![Access::store(op.operand(m, 0), op.operand(m, 1), spans(m, op, 2))]
        }
        "vector.load" => |m, op| smallvec![contiguous(m, Read, op.result(m, 0), op.operands(m))],
        "vector.store" => {
            |m, op| smallvec![contiguous(m, Write, op.operand(m, 0), &op.operands(m)[1..])]
        }
        "vector.transfer_read" => |m, op| {
            let transfer = TransferReadOp::wrap(op).transfer(m);
            smallvec![transferred(m, Read, op.result(m, 0), op.operand(m, 0), &transfer)]
        },
        "vector.transfer_write" => |m, op| {
            let transfer = TransferWriteOp::wrap(op).transfer(m);
            smallvec![transferred(m, Write, op.operand(m, 0), op.operand(m, 1), &transfer)]
        },
        _ => return None,
    }))
}

fn view_of(name: &str) -> Option<ViewOf> {
    Some(ViewOf(match name {
        "memref.cast" | "memref.assume_alignment" => |m, op, _| Some(View::Same(op.operand(m, 0))),
        "memref.distinct_objects" => |m, op, at| Some(View::Distinct(op.operand(m, at))),
        "memref.expand_shape" | "memref.collapse_shape" => {
            |m, op, _| Some(View::Reshaped(op.operand(m, 0)))
        }
        "memref.reinterpret_cast" => |m, op, _| Some(View::Reinterpreted(op.operand(m, 0))),
        "memref.get_global" => |m, op, _| op.property(m, "name").map(View::Global),
        "memref.subview" => |m, op, _| {
            let [_, sizes, _] = slice::static_lists(m, op);
            let kept = slice::kept_dims(sizes, op.result(m, 0).ty(m).shape(m)?)?;
            let dropped = (0..sizes.len()).map(|dim| !kept.contains(&dim)).collect();
            Some(View::Slice { source: op.operand(m, 0), spans: spans(m, op, 1), dropped })
        },
        _ => return None,
    }))
}

fn spans(m: &Module, op: Op, leading: usize) -> Spans {
    let Slice { offsets, sizes, strides } = Slice::of(m, op, leading);
    let span = |dim: usize| Span { offset: offsets[dim], size: sizes[dim], stride: strides[dim] };
    (0..offsets.len()).map(span).collect()
}

/// The access to `vector` in `operands[0]`, along the innermost of the indices that follow it.
fn contiguous(m: &Module, kind: AccessKind, vector: Value, operands: &[Value]) -> Access {
    let is_element = operands[0].ty(m).element(m) == Some(vector.ty(m));
    let rank = vector.ty(m).shape(m).filter(|_| !is_element).map_or(0, <[i64]>::len);
    transferred(m, kind, vector, operands[0], &Transfer::new(&operands[1..], &vec![true; rank]))
}

fn transferred(m: &Module, kind: AccessKind, vector: Value, base: Value, how: &Transfer) -> Access {
    let mut access = Access::new(kind, base, Span::element(&how.indices));
    let TypeKind::Vector { shape, scalable, element } = vector.ty(m).kind(m) else { return access };
    let is_retyped = base.ty(m).element_or_self(m).element_or_self(m) != *element;
    // A scalable or retyped vector reaches an unknown number of elements.
    let is_open = is_retyped || scalable.contains(&true);
    for (dim, &lanes) in how.dims.iter().zip(shape) {
        dim.iter().for_each(|&dim| access.spans[dim].size = lanes.into());
    }
    if is_open {
        access.spans.iter_mut().for_each(|span| span.size = Mixed::Static(i64::MAX));
    }
    let is_plain = !how.dims.contains(&None) && how.dims.is_sorted();
    access.value = is_plain.then_some(vector);
    let fits = |dim: usize, lanes: i64| {
        let (start, size) = (how.indices[dim].as_constant_int(m), base.ty(m).shape(m));
        start.zip(size).is_some_and(|(start, size)| is_within(start, lanes, 1, size[dim]))
    };
    let mut dims = how.dims.iter().zip(shape).zip(&how.in_bounds);
    let is_whole =
        dims.all(|((dim, &lanes), &promised)| promised || dim.is_some_and(|dim| fits(dim, lanes)));
    let is_partial = is_open || how.mask.is_some() || !is_whole;
    if is_partial { access.partial() } else { access }
}
