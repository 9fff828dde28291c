//! Allocations, and slices of tensors.

use smallvec::SmallVec;

use super::require;
use crate::dialect::Slice;
use crate::dialect::memref::{AllocOp, DeallocOp};
use crate::dialect::tensor::{ExtractSliceOp, InsertSliceOp, ParallelInsertSliceOp};
use crate::ir::{Op, OpView, Types, Values};
use crate::rewrite::PatternError::NoMatch;
use crate::rewrite::{Pattern, PatternResult, Rewriter};

pub(super) fn patterns() -> [Pattern; 4] {
    const OFFSETS: &str = "slice-constant-offsets";
    [
        Pattern::new("alloc-only-freed", alloc_only_freed),
        Pattern::on(ExtractSliceOp::NAME, OFFSETS, |rewriter, op| {
            constant_offsets(rewriter, op, 1)
        }),
        Pattern::on(InsertSliceOp::NAME, OFFSETS, |rewriter, op| constant_offsets(rewriter, op, 2)),
        Pattern::on(ParallelInsertSliceOp::NAME, OFFSETS, |rewriter, op| {
            constant_offsets(rewriter, op, 2)
        }),
    ]
}

fn alloc_only_freed(rewriter: &mut Rewriter<'_>, op: AllocOp) -> PatternResult {
    let users = op.result(rewriter, 0).users(rewriter);
    require(users.clone().all(|user| user.is::<DeallocOp>(rewriter)))?;
    let doomed: SmallVec<[Op; 4]> = users.chain([*op]).collect();
    doomed.into_iter().try_for_each(|op| Ok(rewriter.erase(op)?))
}

/// Writes a slice's constant offsets and strides as numbers. Its sizes are part of a type, and stay.
/// The slice follows `leading` operands, of which the last is the tensor that it lies in.
fn constant_offsets(rewriter: &mut Rewriter<'_>, op: Op, leading: usize) -> PatternResult {
    let old = Slice::of(rewriter, op, leading);
    let slice = Slice { sizes: old.sizes.clone(), ..old.clone().folded(rewriter) };
    let operands = Values::from_slice(&op.operands(rewriter)[..leading]);
    let shape = operands[leading - 1].ty(rewriter).shape(rewriter).ok_or(NoMatch)?;
    require(slice != old && slice.may_lie_in(shape))?;
    let (name, types) =
        (op.name(rewriter).to_owned(), op.result_types(rewriter).collect::<Types>());
    let new = slice.build(&mut rewriter.before(op), &name, &operands, &types);
    let attributes = op.attributes(rewriter);
    rewriter.set_attributes(new, attributes)?;
    Ok(rewriter.replace_op_with_op(op, new)?)
}
