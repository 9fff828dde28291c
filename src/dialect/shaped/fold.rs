//! What the folders of several ops share.

use smallvec::smallvec;

use super::rules::element_count;
use crate::ir::{FoldResult, Folded, Module, Op, Type, Value};

/// Folds `op` to `value`, if that has the type of its result.
pub(crate) fn to_value(m: &Module, op: Op, value: Value) -> Option<Folded> {
    let result = op.result(m, 0);
    (value != result && value.ty(m) == result.ty(m)).then(|| smallvec![FoldResult::Value(value)])
}

pub(crate) fn to_scalar(m: &mut Module, ty: Type, bits: u64) -> Option<Folded> {
    Some(smallvec![FoldResult::Constant(m.scalar_attr(ty, bits))])
}

pub(crate) fn to_index(m: &mut Module, number: i64) -> Option<Folded> {
    to_scalar(m, Type::INDEX, number as u64)
}

/// Folds an op whose operands are its elements, or the one for all, if they are constants.
pub(crate) fn to_dense(m: &mut Module, op: Op) -> Option<Folded> {
    let ty = op.result(m, 0).ty(m);
    element_count(ty.shape(m)?).filter(|&count| count > 0)?;
    let bits = op.operands(m).iter().map(|element| element.as_constant(m)?.as_bits(m));
    let bits: Vec<u64> = bits.collect::<Option<_>>()?;
    Some(smallvec![FoldResult::Constant(m.dense_attr(ty, &bits))])
}

/// Folds `op` to the element at the row-major `position` of `source`, if that is a constant.
pub(crate) fn to_element(m: &mut Module, op: Op, source: Value, position: usize) -> Option<Folded> {
    let (bits, ty) = (source.as_constant(m)?.dense_element(m, position)?, op.result(m, 0).ty(m));
    // No constant has a signed or unsigned integer type.
    let is_signless = ty.int_or_index_width(m).is_some() || ty.float_kind(m).is_some();
    is_signless.then(|| to_scalar(m, ty, bits))?
}

/// Folds a cast that changes nothing, or that undoes one of its kind.
pub(crate) fn cast(m: &mut Module, op: Op) -> Option<Folded> {
    let source = op.operand(m, 0);
    to_value(m, op, source).or_else(|| {
        let earlier = source.defining_op(m).filter(|it| it.op_name(m) == op.op_name(m))?;
        to_value(m, op, earlier.operand(m, 0))
    })
}

/// The row-major position of `indices` in `shape`, if all are known and within it.
pub(crate) fn position(shape: &[i64], indices: impl Iterator<Item = Option<i64>>) -> Option<usize> {
    shape.iter().zip(indices).try_fold(0_usize, |position, (&size, index)| {
        let index = index.filter(|index| (0..size).contains(index))?;
        position.checked_mul(size as usize)?.checked_add(index as usize)
    })
}
