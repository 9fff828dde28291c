//! Lowering structured control flow to blocks and `cf` branches.

use super::for_to_while::{goes_on, increment};
use crate::arith;
use crate::dialect::cf;
use crate::ir::{Block, InsertPoint, Module, Op, OpView, Traits, Type, Value, Values, WalkOrder};
use crate::rewrite::{Builder, EditError, Rewriter};
use crate::scf::{
    ExecuteRegionOp, ForOp, ForallOp, IfOp, IndexSwitchOp, ParallelOp, WhileOp, YieldOp,
};
use crate::transform::copies::replace_all;
use crate::transform::{Declined, Pass, forall_to_for, parallel_to_for};

/// Replaces the `scf` op `op` by blocks of the region that it is in, and returns the block where
/// control goes on after it. The ops in it stay as they are, so lower the outermost first. A loop's
/// attributes go to the branch that repeats it.
///
/// ```
/// # use loopwright::{Rewriter, parse, scf::ForOp, transform::*};
/// let mut module = parse("
///   func.func @f(%lb: index, %ub: index, %step: index) {
///     scf.for %i = %lb to %ub step %step {
///       vector.print %i : index
///     }
///     return
///   }")?;
/// # let op: ForOp = module.find().next().unwrap();
/// # let rewriter = &mut Rewriter::new(&mut module);
/// lower_to_cf(rewriter, op)?;
/// let expected = parse("
///   func.func @f(%arg0: index, %arg1: index, %arg2: index) {
///     cf.br ^bb1(%arg0 : index)
///   ^bb1(%0: index):
///     %1 = arith.cmpi slt, %0, %arg1 : index
///     cf.cond_br %1, ^bb2, ^bb3
///   ^bb2:
///     vector.print %0 : index
///     %2 = arith.addi %0, %arg2 overflow<nsw> : index
///     cf.br ^bb1(%2 : index)
///   ^bb3:
///     return
///   }")?;
/// # assert_eq!(module.to_string(), expected.to_string());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn lower_to_cf(rewriter: &mut Rewriter<'_>, op: impl Into<Op>) -> Result<Block, Declined> {
    let op = op.into();
    if !is_structured(rewriter, op) {
        return Err(Declined::Argument("the op is no loop or branch of scf"));
    } else if !may_gain_blocks(rewriter, op) {
        return Err(Declined::SingleBlock);
    }
    let nest = match op.name(rewriter) {
        ParallelOp::NAME => parallel_to_for(rewriter, ParallelOp::wrap(op))?,
        ForallOp::NAME => {
            let block = op.parent_block(rewriter).expect("it is in a region");
            let nest = forall_to_for(rewriter, ForallOp::wrap(op))?;
            if nest.is_empty() {
                return Ok(block);
            }
            nest
        }
        _ => return Ok(lower(rewriter, op)?),
    };
    let after = lower(rewriter, *nest[0])?;
    nest[1..].iter().try_for_each(|&level| lower(rewriter, *level).map(drop))?;
    Ok(after)
}

fn is_structured(module: &Module, op: Op) -> bool {
    matches!(
        op.name(module),
        ForOp::NAME
            | WhileOp::NAME
            | ParallelOp::NAME
            | ForallOp::NAME
            | IfOp::NAME
            | IndexSwitchOp::NAME
            | ExecuteRegionOp::NAME
    )
}

/// Whether the region around `op` surely allows many blocks.
fn may_gain_blocks(module: &Module, op: Op) -> bool {
    op.parent_region(module).is_some_and(|region| {
        let holder = region.parent_op(module);
        let is_restricted = [Traits::SINGLE_BLOCK, Traits::GRAPH_REGIONS, Traits::OPAQUE];
        region.single_block(module).is_none()
            || !(holder.is_opaque(module)
                || is_restricted.iter().any(|&limit| holder.has_traits(module, limit)))
    })
}

fn lower(rewriter: &mut Rewriter<'_>, op: Op) -> Result<Block, EditError> {
    let block = op.parent_block(rewriter).ok_or(EditError::Root)?;
    let after = rewriter.split_block(InsertPoint::After(op))?;
    let b = &mut rewriter.at(InsertPoint::End(block), op.location(rewriter));
    let results = match op.name(b) {
        ForOp::NAME => lower_for(b, ForOp::wrap(op), after)?,
        WhileOp::NAME => lower_while(b, WhileOp::wrap(op), after)?,
        _ => lower_branch(b, op, after)?,
    };
    rewriter.replace_op(op, &results).map(|()| after)
}

fn lower_for(b: &mut Builder<'_>, op: ForOp, after: Block) -> Result<Values, EditError> {
    let (bounds, body, terminator) = (op.bounds(b), op.body(b), op.yield_op(b));
    let (region, location) = (op.region(b, 0), b.location());
    let inits = [&[bounds.lower], op.inits(b)].concat();
    let old = Values::from_slice(body.arguments(b));
    let head = b.append_block_like(region, &old);
    let arguments = Values::from_slice(head.arguments(b));
    b.move_block_before(head, after)?;
    take_body(b, body, &arguments, after)?;
    cf::br(b, head, &inits);

    let test = &mut b.at(InsertPoint::End(head), location);
    let goes_on = goes_on(test, bounds, arguments[0]);
    cf::cond_br(test, goes_on, (body, &[]), (after, &[]));
    let next =
        increment(&mut b.at(InsertPoint::Before(*terminator), location), bounds, arguments[0])?;
    let repeat = jump(b, terminator, head, &[next])?;
    copy_attributes(b, *op, repeat).map(|()| arguments[1..].into())
}

fn lower_while(b: &mut Builder<'_>, op: WhileOp, after: Block) -> Result<Values, EditError> {
    let (head, body) = (op.before_block(b), op.after_block(b));
    let (condition, terminator) = (op.condition_op(b), op.yield_op(b));
    let (inits, forwarded) =
        (Values::from_slice(op.operands(b)), Values::from_slice(condition.forwarded(b)));
    b.move_block_before(head, after)?;
    take_body(b, body, &forwarded, after)?;
    cf::br(b, head, &inits);

    let goes_on = condition.condition(b);
    cf::cond_br(&mut b.before(condition), goes_on, (body, &[]), (after, &[]));
    b.erase(condition)?;
    let repeat = jump(b, terminator, head, &[])?;
    copy_attributes(b, *op, repeat).map(|()| forwarded)
}

/// Lowers an op that runs one of its regions once.
fn lower_branch(b: &mut Builder<'_>, op: Op, after: Block) -> Result<Values, EditError> {
    let regions = op.regions(b).to_vec();
    let entries: Vec<Block> =
        regions.iter().map(|region| region.entry(b).unwrap_or(after)).collect();
    let branch = match op.name(b) {
        IfOp::NAME => *cf::cond_br(b, op.operand(b, 0), (entries[0], &[]), (entries[1], &[])),
        IndexSwitchOp::NAME => {
            let numbers = IndexSwitchOp::wrap(op).cases(b).iter();
            let cases: Vec<(i64, cf::Edge<'_>)> = numbers
                .zip(&entries[1..])
                .map(|(&number, &entry)| (number, (entry, &[][..])))
                .collect();
            let flag = arith::index_cast(b, op.operand(b, 0), Type::I64);
            *cf::switch(b, flag, (entries[0], &[]), &cases)
        }
        _ => *cf::br(b, entries[0], &[]),
    };
    copy_attributes(b, op, branch)?;
    for region in regions {
        let exits: Vec<YieldOp> =
            region.blocks(b).filter_map(|block| block.terminator(b).downcast(b)).collect();
        exits.into_iter().try_for_each(|exit| jump(b, exit, after, &[]).map(drop))?;
        b.inline_region_before(region, after)?;
    }
    let (types, location): (Vec<Type>, _) = (op.result_types(b).collect(), b.location());
    types.into_iter().map(|ty| b.add_argument(after, ty, location)).collect()
}

/// Moves `body` in front of `after`, with `values` in place of its arguments.
fn take_body(
    rewriter: &mut Rewriter<'_>,
    body: Block,
    values: &[Value],
    after: Block,
) -> Result<(), EditError> {
    let old = Values::from_slice(body.arguments(rewriter));
    replace_all(rewriter, &old, values)?;
    rewriter.erase_arguments(body, |_| true)?;
    rewriter.move_block_before(body, after)
}

/// Replaces `terminator` by a branch to `target` with `first` and then what it yields.
fn jump(
    rewriter: &mut Rewriter<'_>,
    terminator: YieldOp,
    target: Block,
    first: &[Value],
) -> Result<Op, EditError> {
    let arguments = [first, terminator.operands(rewriter)].concat();
    let branch = cf::br(&mut rewriter.before(terminator), target, &arguments);
    rewriter.erase(terminator).map(|()| *branch)
}

fn copy_attributes(rewriter: &mut Rewriter<'_>, from: Op, to: Op) -> Result<(), EditError> {
    let attributes = from.attributes(rewriter);
    rewriter.set_attributes(to, attributes)
}

pub(super) fn pass() -> Pass {
    Pass::new("convert-scf-to-cf", "Lowers scf to blocks and branches", |run| {
        // Outermost first, and from the end of a block, so that each op moves to a new block once.
        for op in run.select(WalkOrder::Post, is_structured).into_iter().rev() {
            run.attempt(op, lower_to_cf);
        }
        Ok(())
    })
}
