//! Edits to ops with regions.

use rustc_hash::FxHashSet;

use super::edit::{fix, substitute};
use crate::dialect::cf::BranchOp;
use crate::dialect::scf::{self, ForOp, ParallelOp, WhileOp};
use crate::ir::{Block, InsertPoint, Op, Traits, Value, Values};
use crate::rewrite::{Mapping, Rewriter};

/// Replaces `op` by the ops of its region `region`, which has one block.
pub(super) fn inline(rewriter: &mut Rewriter, op: Op, region: usize) -> Option<()> {
    let block = op.region(rewriter, region).single_block(rewriter)?;
    let [arguments, operands, results] =
        [block.arguments(rewriter), op.operands(rewriter), op.results(rewriter)]
            .map(Values::from_slice);
    // Induction variables come first, as their lower bounds do.
    let counters =
        if op.is::<WhileOp>(rewriter) { 0 } else { arguments.len().saturating_sub(results.len()) };
    for (at, &counter) in arguments[..counters].iter().enumerate() {
        substitute(rewriter, &[counter], operands.get(at..=at).unwrap_or_default())?;
    }
    substitute(rewriter, &arguments[counters..], &operands)?;
    let terminator = block.last_op(rewriter).filter(|last| {
        last.has_traits(rewriter, Traits::TERMINATOR)
            || last.is_opaque(rewriter) && last.results(rewriter).is_empty()
    });
    let mut sources = operands;
    if let Some(terminator) = terminator {
        sources.extend_from_slice(terminator.operands(rewriter));
        rewriter.erase(terminator).ok()?;
    }
    rewriter.splice_ops(block, InsertPoint::Before(op)).ok()?;
    substitute(rewriter, &results, &sources)?;
    rewriter.erase(op).ok()
}

pub(super) fn drop_operand(rewriter: &mut Rewriter, op: Op, at: usize) -> Option<Value> {
    let mut operands = Values::from_slice(op.operands(rewriter));
    let dropped = (at < operands.len()).then(|| operands.remove(at))?;
    rewriter.set_operands(op, &operands).ok().map(|()| dropped)
}

/// Erases an argument of `block`, whose uses go to `replacement` or else to zero.
pub(super) fn drop_block_argument(
    rewriter: &mut Rewriter,
    block: Block,
    at: usize,
    replacement: Option<Value>,
) -> Option<()> {
    let argument = *block.arguments(rewriter).get(at)?;
    substitute(rewriter, &[argument], replacement.as_slice())?;
    rewriter.erase_arguments(block, |position| position == at).ok()
}

pub(super) fn drop_result(rewriter: &mut Rewriter, op: Op, at: usize) -> Option<()> {
    let result = *op.results(rewriter).get(at)?;
    if let Some(op) = op.downcast::<ForOp>(rewriter) {
        let (body, first_init) = (op.body(rewriter), op.bounds(rewriter).values().len());
        let (terminator, init) =
            (body.terminator(rewriter), drop_operand(rewriter, *op, first_init + at));
        drop_operand(rewriter, terminator, at)?;
        drop_block_argument(rewriter, body, 1 + at, init)?;
        substitute(rewriter, &[result], init.as_slice())?;
    } else if let Some(op) = op.downcast::<WhileOp>(rewriter) {
        let (condition, after) = (op.condition_op(rewriter), op.after_block(rewriter));
        drop_operand(rewriter, *condition, 1 + at)?;
        drop_block_argument(rewriter, after, at, None)?;
    } else if let Some(op) = op.downcast::<ParallelOp>(rewriter) {
        return rebuild_parallel(rewriter, op, None, Some(at));
    } else {
        let blocks = op.regions(rewriter).iter().flat_map(|region| region.blocks(rewriter));
        let exits = blocks.filter_map(|block| block.last_op(rewriter));
        let exits: Vec<Op> = exits.filter(|exit| exit.successors(rewriter).is_empty()).collect();
        exits.into_iter().try_for_each(|exit| drop_operand(rewriter, exit, at).map(drop))?;
    }
    fix(rewriter, result, 0)?;
    rewriter.erase_results(op, |position| position == at).ok().map(drop)
}

pub(super) fn drop_argument(rewriter: &mut Rewriter, op: Op, at: usize) -> Option<()> {
    if let Some(op) = op.downcast::<ParallelOp>(rewriter) {
        return rebuild_parallel(rewriter, op, Some(at), None);
    }
    let op = op.downcast::<WhileOp>(rewriter)?;
    let (terminator, before) = (op.yield_op(rewriter), op.before_block(rewriter));
    let init = drop_operand(rewriter, *op, at)?;
    drop_operand(rewriter, *terminator, at)?;
    drop_block_argument(rewriter, before, at, Some(init))
}

/// Replaces `old` by a loop without that dimension and that reduction.
fn rebuild_parallel(
    rewriter: &mut Rewriter,
    old: ParallelOp,
    dimension: Option<usize>,
    reduction: Option<usize>,
) -> Option<()> {
    let (mut bounds, reduce) = (old.bounds(rewriter), old.reduce_op(rewriter));
    let mut kept: Vec<usize> = (0..old.inits(rewriter).len()).collect();
    kept.retain(|&at| Some(at) != reduction);
    let pick = |values: &[Value]| kept.iter().map(|&at| values[at]).collect::<Values>();
    let (inits, mut results) = (pick(old.inits(rewriter)), Values::from_slice(old.inits(rewriter)));
    let dropped = dimension.filter(|&at| at < bounds.len()).map(|at| (at, bounds.remove(at).lower));
    let new = ParallelOp::create(&mut rewriter.before(old), &bounds, &inits);
    let (attributes, bodies) = (old.attributes(rewriter), [old, new].map(|op| op.body(rewriter)));
    rewriter.set_attributes(new, attributes).ok()?;
    let mut counters = Values::from_slice(new.induction_vars(rewriter));
    if let Some((at, lower)) = dropped {
        counters.insert(at, lower);
    }
    rewriter.inline_block(bodies[0], InsertPoint::End(bodies[1]), &counters).ok()?;
    let reduced = pick(reduce.operands(rewriter));
    scf::reduce(&mut rewriter.before(reduce), &reduced, |b, at, lhs, rhs| {
        let combiner = reduce.combiner(b, kept[at]);
        let mut mapping = Mapping::new();
        mapping.insert_all(combiner.arguments(b), &[lhs, rhs]);
        b.clone_body(combiner, &mut mapping)[0]
    });
    rewriter.erase(reduce).ok()?;
    kept.iter().zip(new.results(rewriter)).for_each(|(&at, &result)| results[at] = result);
    rewriter.replace_op(old, &results).ok()
}

/// Erases the blocks beside `block` that nothing reaches any more, and joins `block` with its
/// successor if nothing else leads there.
pub(super) fn straighten(rewriter: &mut Rewriter, block: Block) -> Option<()> {
    let region = block.parent_region(rewriter);
    let reached: FxHashSet<Block> = region.reverse_post_order(rewriter).into_iter().collect();
    let lost: Vec<Block> =
        region.blocks(rewriter).filter(|block| !reached.contains(block)).collect();
    // Lost blocks may branch to each other, so their terminators go first.
    for &block in &lost {
        let terminator = block.last_op(rewriter)?;
        rewriter.erase(terminator).ok()?;
    }
    lost.into_iter().rev().try_for_each(|block| rewriter.erase_block(block).ok())?;
    let branch = reached.get(&block)?.terminator(rewriter).downcast::<BranchOp>(rewriter)?;
    let (target, arguments) = branch.edge(rewriter);
    if target != block && target.predecessors(rewriter).len() == 1 {
        let arguments = Values::from_slice(arguments);
        rewriter.erase(branch).ok()?;
        rewriter.inline_block(target, InsertPoint::End(block), &arguments).ok()?;
    }
    Some(())
}
