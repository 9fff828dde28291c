//! Ops that rearrange the elements of vectors.

use std::ops::Range;

use smallvec::SmallVec;

use super::{dims, vector_of};
use crate::dialect::mixed::numbers;
use crate::dialect::shaped::rules::{
    Family::Vector, element_count, element_of, index_list, shape_of, verify_same_element,
};
use crate::dialect::shaped::{conversion_syntax, ensure, fold, run, view};
use crate::dialect::{Mixed, MixedList};
use crate::interp::{Array, Datum, Step, row_major};
use crate::ir::{
    DYNAMIC, Folded, Module, Op, OpDefinition, OpView, Shape, Traits, Type, Value, Verdict,
};
use crate::rewrite::Builder;
use crate::text::{Spelling, Syntax};

const POSITION: &str = "static_position";

pub(super) fn definitions() -> [OpDefinition; 5] {
    [define_broadcast(), define_extract(), define_insert(), define_shape_cast(), define_transpose()]
}

view! {
    /// `vector.broadcast`: a scalar or vector, repeated to fill a larger shape.
    BroadcastOp = "vector.broadcast", |module, op| {
        /// What is repeated.
        source: Value = op.operand(module, 0),
    }
}

/// `source`, repeated to fill the vector type `ty`.
pub fn broadcast(b: &mut Builder, source: Value, ty: Type) -> Value {
    b.op(BroadcastOp::NAME).operands(&[source]).value(ty)
}

fn define_broadcast() -> OpDefinition {
    OpDefinition::new(BroadcastOp::NAME)
        .arity(1, 1)
        .traits(Traits::PURE)
        .verify(|m, op| {
            let (source, result) = (op.operand(m, 0), op.result(m, 0));
            if Vector.element(m, result, "result")? == source.ty(m) {
                return Ok(());
            }
            Vector.element(m, source, "source")?;
            let (from, to) = (dims(m, source.ty(m)), dims(m, result.ty(m)));
            let mut pairs = from.iter().rev().zip(to.iter().rev());
            let fits =
                from.len() <= to.len() && pairs.all(|(from, to)| from == to || *from == (1, false));
            ensure!(fits, "expects each size of its source to be 1 or that of the result");
            verify_same_element(m, source, result)
        })
        .fold(|m, op| fold::to_value(m, op, op.operand(m, 0)).or_else(|| fold::to_dense(m, op)))
        .with(conversion_syntax())
        .with(run::with_shape(|step, shape| {
            let Datum::Array(source) = step.operand(0) else {
                return step.splat(shape, step.scalar(0));
            };
            let mut strides = Shape::from_elem(0, shape.len() - source.shape.len());
            let own = row_major(&source.shape).into_iter().zip(&source.shape);
            strides.extend(own.map(|(stride, &size)| if size == 1 { 0 } else { stride }));
            run::gather(step, &source, 0, shape, &strides)
        }))
}

/// Checks a position in `whole`, where the index -1 stands for poison.
fn verify_position(m: &Module, op: Op, whole: Value, part: Value, values: &[Value]) -> Verdict {
    let (shape, element) = Vector.ranked(m, whole, "subscripted operand")?;
    let position = numbers(m, op, POSITION);
    Mixed::verify(m, op, POSITION, values)?;
    ensure!(position.len() <= shape.len(), "has more indices than its vector has dimensions");
    let fits = |(&index, &size)| index == DYNAMIC || (-1..size).contains(&index);
    ensure!(position.iter().zip(shape).all(fits), "has an index out of bounds");
    let rest = &dims(m, whole.ty(m))[position.len()..];
    let fits = match rest {
        [] => part.ty(m) == element,
        // A row of one element may be extracted as a scalar.
        [(1, _)] if part.ty(m) == element => op.is::<ExtractOp>(m),
        _ => *part.ty(m).kind(m) == vector_of(rest.iter().copied(), element),
    };
    ensure!(fits, "expects the type that its position selects");
    Ok(())
}

fn static_position(m: &Module, op: Op) -> Shape {
    numbers(m, op, POSITION).into()
}

/// The elements of `shape` that `position` selects, with its values from the operand `first` on.
/// `None` where it is poison or out of bounds.
fn selected(step: &Step, first: usize, position: &[i64], shape: &[i64]) -> Option<Range<usize>> {
    let (outer, inner) = shape.split_at(position.len());
    let indices = run::resolve(step, first, position).ok()?.into_iter().map(Some);
    let (row, length) = (fold::position(outer, indices)?, element_count(inner)? as usize);
    Some(row * length..(row + 1) * length)
}

view! {
    /// `vector.extract`: an element or a row of a vector; poison if out of bounds.
    ExtractOp = "vector.extract", |module, op| {
        /// The vector.
        source: Value = op.operand(module, 0),
        /// An index for each of the leading dimensions.
        position: MixedList = Mixed::read(module, op, POSITION, &op.operands(module)[1..]),
    }
}

/// What `position` selects of `source`: an element, or a vector of the remaining dimensions.
pub fn extract(b: &mut Builder, source: Value, position: &[Mixed]) -> Value {
    let element = element_of(b, source);
    let ty = match dims(b, source.ty(b)).get(position.len()..) {
        None | Some([]) => element,
        Some(rest) => b.intern_type(vector_of(rest.iter().copied(), element)),
    };
    let (numbers, indices) = Mixed::store(b, position);
    b.op(ExtractOp::NAME)
        .operands(&[source])
        .operands(&indices)
        .property(POSITION, numbers)
        .value(ty)
}

fn define_extract() -> OpDefinition {
    OpDefinition::new(ExtractOp::NAME)
        .operands(1..)
        .results(1..=1)
        .traits(Traits::PURE)
        .property(index_list(POSITION))
        .verify(|m, op| {
            verify_position(m, op, op.operand(m, 0), op.result(m, 0), &op.operands(m)[1..])
        })
        .fold(fold_extract)
        .with(Syntax::format(
            "source, indices*: index -> result",
            "$source `` mixed($indices, $static_position) attr-dict `:` type($result) `from` \
             type($source)",
        ))
        .with(run::prepared(static_position, |step, position| {
            let (m, source) = (step.module(), step.array(0)?);
            let ty = step.op().result(m, 0).ty(m);
            Ok(match (selected(step, 1, position, &source.shape), ty.shape(m)) {
                (None, _) => step.poison(ty)?,
                (Some(part), None) => source.elements[part.start].into(),
                (Some(part), Some(shape)) => {
                    run::gather(step, &source, part.start as i64, shape, &row_major(shape))?.into()
                }
            })
        }))
}

fn fold_extract(m: &mut Module, op: Op) -> Option<Folded> {
    let (vector, position) = (op.operand(m, 0), ExtractOp::wrap(op).position(m));
    if position.is_empty() && op.result(m, 0).ty(m) == vector.ty(m) {
        return fold::to_value(m, op, vector);
    }
    let source = vector.defining_op(m)?;
    let is_inserted = source.downcast::<InsertOp>(m).is_some_and(|it| it.position(m) == position);
    if is_inserted || source.is::<BroadcastOp>(m) {
        return fold::to_value(m, op, source.operand(m, 0));
    }
    let shape = Some(shape_of(m, vector)).filter(|shape| shape.len() == position.len())?;
    let position = fold::position(shape, position.iter().map(|index| index.as_constant(m)))?;
    fold::to_element(m, op, vector, position)
}

view! {
    /// `vector.insert`: a vector with an element or a row replaced; poison if out of bounds.
    InsertOp = "vector.insert", |module, op| {
        /// The new element or row.
        value: Value = op.operand(module, 0),
        /// The vector.
        dest: Value = op.operand(module, 1),
        /// An index for each of the leading dimensions.
        position: MixedList = Mixed::read(module, op, POSITION, &op.operands(module)[2..]),
    }
}

/// `dest` with `value` in place of what `position` selects.
pub fn insert(b: &mut Builder, value: Value, dest: Value, position: &[Mixed]) -> Value {
    let ((numbers, indices), ty) = (Mixed::store(b, position), dest.ty(b));
    let op = b.op(InsertOp::NAME).operands(&[value, dest]).operands(&indices);
    op.property(POSITION, numbers).value(ty)
}

fn define_insert() -> OpDefinition {
    OpDefinition::new(InsertOp::NAME)
        .operands(2..)
        .results(1..=1)
        .traits(Traits::PURE)
        .property(index_list(POSITION))
        .verify(|m, op| {
            let dest = op.operand(m, 1);
            let fits = op.result(m, 0).ty(m) == dest.ty(m);
            ensure!(fits, "expects to return the type of its destination");
            verify_position(m, op, dest, op.operand(m, 0), &op.operands(m)[2..])
        })
        .with(Syntax::format(
            "value, dest, indices*: index -> result: dest",
            "$value `,` $dest mixed($indices, $static_position) attr-dict `:` type($value) \
             `into` type($dest)",
        ))
        .with(run::prepared(static_position, |step, position| {
            let (value, mut dest) = (step.operand(0), step.take_array(1)?);
            let part = selected(step, 2, position, &dest.shape);
            step.charge(part.as_ref().map_or(dest.elements.len(), Range::len))?;
            match (part, value) {
                (None, _) => dest.elements.fill(None),
                (Some(part), Datum::Array(row)) => {
                    dest.elements[part].copy_from_slice(&row.elements)
                }
                (Some(part), scalar) => dest.elements[part].fill(scalar.as_scalar().flatten()),
            }
            Ok(dest)
        }))
}

view! {
    /// `vector.shape_cast`: the same elements in row-major order, in another shape.
    ShapeCastOp = "vector.shape_cast", |module, op| {
        /// The vector.
        source: Value = op.operand(module, 0),
    }
}

/// The elements of `source`, as a vector of the type `ty`.
pub fn shape_cast(b: &mut Builder, source: Value, ty: Type) -> Value {
    b.op(ShapeCastOp::NAME).operands(&[source]).value(ty)
}

fn define_shape_cast() -> OpDefinition {
    OpDefinition::new(ShapeCastOp::NAME)
        .arity(1, 1)
        .traits(Traits::PURE)
        .verify(|m, op| {
            let (source, result) = (op.operand(m, 0), op.result(m, 0));
            let (from, _) = Vector.ranked(m, source, "source")?;
            let (to, _) = Vector.ranked(m, result, "result")?;
            ensure!(element_count(from) == element_count(to), "must keep the number of elements");
            let scalable = |value: Value| dims(m, value.ty(m)).iter().filter(|dim| dim.1).count();
            ensure!(scalable(source) == scalable(result), "must keep the number of scalable sizes");
            verify_same_element(m, source, result)
        })
        .fold(fold::cast)
        .with(conversion_syntax())
        .with(run::with_shape(|step, shape| {
            Ok(Array { shape: shape.clone(), ..step.take_array(0)? })
        }))
}

view! {
    /// `vector.transpose`: a vector with its dimensions in another order.
    TransposeOp = "vector.transpose", |module, op| {
        /// The vector.
        source: Value = op.operand(module, 0),
        /// For each dimension of the result, that of the source.
        permutation: &[i64] = numbers(module, op, "permutation"),
    }
}

/// `source` transposed: dimension `i` of the result is its dimension `permutation[i]`.
pub fn transpose(b: &mut Builder, source: Value, permutation: &[i64]) -> Value {
    let (from, element) = (dims(b, source.ty(b)), element_of(b, source));
    let to = permutation.iter().filter_map(|&dim| from.get(dim as usize).copied());
    let ty = b.intern_type(vector_of(to, element));
    let permutation = b.dense_array_attr(Type::I64, permutation);
    b.op(TransposeOp::NAME).operands(&[source]).property("permutation", permutation).value(ty)
}

fn define_transpose() -> OpDefinition {
    OpDefinition::new(TransposeOp::NAME)
        .arity(1, 1)
        .traits(Traits::PURE)
        .property(index_list("permutation"))
        .verify(|m, op| {
            let (source, result) = (op.operand(m, 0), op.result(m, 0));
            let (from, _) = Vector.ranked(m, source, "source")?;
            Vector.element(m, result, "result")?;
            let permutation = TransposeOp::wrap(op).permutation(m);
            let mut sorted = SmallVec::<[i64; 4]>::from(permutation);
            sorted.sort_unstable();
            let is_valid = sorted.into_iter().eq(0..from.len() as i64);
            ensure!(is_valid, "expects a permutation of its source's dimensions");
            let fits = permutation.iter().map(|&dim| &from[dim as usize]).eq(shape_of(m, result));
            ensure!(fits, "expects a result with the permuted shape");
            verify_same_element(m, source, result)
        })
        .fold(|m, op| {
            let is_identity = TransposeOp::wrap(op).permutation(m).is_sorted();
            is_identity.then(|| fold::to_value(m, op, op.operand(m, 0)))?
        })
        .with(
            Syntax::format(
                "source -> result",
                "$source `,` $permutation attr-dict `:` type($source) `to` type($result)",
            )
            .spell("permutation", Spelling::Array(Type::I64)),
        )
        .with(run::prepared(
            |m, op| -> (Shape, Shape) {
                let from = shape_of(m, op.operand(m, 0));
                let (strides, permutation) =
                    (row_major(from), TransposeOp::wrap(op).permutation(m));
                permutation.iter().map(|&dim| (from[dim as usize], strides[dim as usize])).unzip()
            },
            |step, (shape, strides)| run::gather(step, &*step.array(0)?, 0, shape, strides),
        ))
}
