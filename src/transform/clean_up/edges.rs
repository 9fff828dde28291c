//! The branches of `cf`, seen alike: each as a list of blocks with the values that they receive.

use smallvec::SmallVec;

use crate::dialect::cf;
use crate::ir::{Block, Module, Op, Type, Value, Values};
use crate::rewrite::{EditError, Rewriter};

/// A successor, and the values of its arguments.
pub(super) type Edge = (Block, Values);
pub(super) type Edges = SmallVec<[Edge; 2]>;

const CASE_SIZES: &str = "case_operand_segments";

/// The operands of a branch that choose the edge, and the edges. `None` for any other op.
#[inline]
pub(super) fn edges(module: &Module, op: Op) -> Option<(&[Value], Edges)> {
    op.successors(module).first()?;
    let edges = cf::edges(module, op)?.into_iter().map(|(block, values)| (block, values.into()));
    let choosers = usize::from(!op.is::<cf::BranchOp>(module));
    Some((&op.operands(module)[..choosers], edges.collect()))
}

/// Gives the branch `op` other edges, as many as it has.
pub(super) fn set_edges(
    rewriter: &mut Rewriter<'_>,
    op: Op,
    edges: &[Edge],
) -> Result<(), EditError> {
    let sizes: SmallVec<[i64; 2]> = edges.iter().map(|(_, values)| values.len() as i64).collect();
    let mut operands = Values::new();
    if op.property(rewriter, "operandSegmentSizes").is_some() {
        operands.push(op.operand(rewriter, 0));
        let segments =
            rewriter.dense_array_attr(Type::I32, &[1, sizes[0], sizes[1..].iter().sum()]);
        rewriter.set_property(op, "operandSegmentSizes", segments)?;
    }
    if op.property(rewriter, CASE_SIZES).is_some() {
        let cases = rewriter.dense_array_attr(Type::I32, &sizes[1..]);
        rewriter.set_property(op, CASE_SIZES, cases)?;
    }
    operands.extend(edges.iter().flat_map(|(_, values)| values).copied());
    rewriter.set_operands(op, &operands)?;
    let successors: SmallVec<[Block; 2]> = edges.iter().map(|&(block, _)| block).collect();
    rewriter.set_successors(op, &successors)
}
