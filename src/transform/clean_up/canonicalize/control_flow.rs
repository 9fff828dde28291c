//! The branches of `cf`. Dead code elimination erases the blocks that become unreachable.

use super::{as_bool, is_bare, require};
use crate::arith;
use crate::dialect::{cf, ub};
use crate::ir::{Block, InsertPoint, Module, Op, OpView, Value, ValueOwner, Values};
use crate::rewrite::PatternError::NoMatch;
use crate::rewrite::{Pattern, PatternResult, Rewriter};
use crate::transform::clean_up::edges::{Edge, edges, set_edges};

const BRANCH: &str = cf::BranchOp::NAME;
const CONDITIONAL: &str = cf::CondBranchOp::NAME;
const SWITCH: &str = cf::SwitchOp::NAME;

pub(super) fn patterns() -> [Pattern; 8] {
    [
        Pattern::on(BRANCH, "cf-merge-blocks", merge_blocks),
        Pattern::on(CONDITIONAL, "cf-known-edge", known_edge),
        Pattern::on(SWITCH, "cf-known-edge", known_edge),
        Pattern::on(CONDITIONAL, "cf-one-target", one_target),
        Pattern::on(BRANCH, "cf-skip-empty-blocks", skip_empty_blocks),
        Pattern::on(CONDITIONAL, "cf-skip-empty-blocks", skip_empty_blocks),
        Pattern::on(SWITCH, "cf-skip-empty-blocks", skip_empty_blocks),
        Pattern::new("cf-assert-holds", assert_holds),
    ]
}

fn replace_with_branch(rewriter: &mut Rewriter<'_>, op: Op, (to, values): &Edge) -> PatternResult {
    cf::br(&mut rewriter.before(op), *to, values);
    Ok(rewriter.erase(op)?)
}

/// The block that `block` jumps to, if no other edge leads there.
fn sole_successor(module: &Module, block: Block) -> Option<Block> {
    let (to, values) = block.last_op(module)?.downcast::<cf::BranchOp>(module)?.edge(module);
    // Only unreachable code can pass a block its own arguments.
    let is_sole = to != block && to.predecessor_count(module) == 1;
    (is_sole && values.iter().all(|value| value.parent_block(module) != to)).then_some(to)
}

/// Merges a chain of blocks, from its head so that each op moves once.
fn merge_blocks(rewriter: &mut Rewriter<'_>, op: Op) -> PatternResult {
    let module: &Module = rewriter;
    let start = op.parent_block(module).ok_or(NoMatch)?;
    sole_successor(module, start).ok_or(NoMatch)?;
    let earlier = |&block: &Block| {
        let from = (block.predecessor_count(module) == 1).then(|| block.predecessors(module)[0])?;
        (from != start && sole_successor(module, from).is_some()).then_some(from)
    };
    let head = std::iter::successors(Some(start), earlier).last().unwrap_or(start);
    while let Some(to) = sole_successor(rewriter, head) {
        let jump = head.terminator(rewriter);
        let values = Values::from_slice(jump.operands(rewriter));
        rewriter.erase(jump)?;
        rewriter.inline_block(to, InsertPoint::End(head), &values)?;
    }
    Ok(())
}

/// Cuts the edges out of those `blocks` that no edge leads to any more, so that the blocks behind
/// them can merge without waiting for dead code elimination.
fn abandon(rewriter: &mut Rewriter<'_>, mut blocks: Vec<Block>) -> PatternResult {
    while let Some(block) = blocks.pop() {
        if block.predecessor_count(rewriter) == 0
            && let Some(exit) = block.last_op(rewriter).filter(|&op| edges(rewriter, op).is_some())
        {
            blocks.extend(exit.successors(rewriter));
            ub::unreachable(&mut rewriter.before(exit));
            rewriter.erase(exit)?;
        }
    }
    Ok(())
}

/// The edge is chosen by a constant, or all edges are alike.
fn known_edge(rewriter: &mut Rewriter<'_>, op: Op) -> PatternResult {
    let (choosers, edges) = edges(rewriter, op).ok_or(NoMatch)?;
    let index = match choosers[0].as_constant_int(rewriter) {
        _ if edges.iter().all(|edge| *edge == edges[0]) => 0,
        None => return Err(NoMatch),
        Some(flag) if op.name(rewriter) == CONDITIONAL => usize::from(flag == 0),
        Some(flag) => {
            let mut cases = cf::SwitchOp::wrap(op).cases(rewriter);
            cases.position(|(case, _)| case == flag).map_or(0, |case| case + 1)
        }
    };
    replace_with_branch(rewriter, op, &edges[index])?;
    abandon(rewriter, edges.into_iter().map(|(to, _)| to).collect())
}

/// Two edges to one block differ only in their values, which a `select` can choose.
fn one_target(rewriter: &mut Rewriter<'_>, op: Op) -> PatternResult {
    let (choosers, edges) = edges(rewriter, op).ok_or(NoMatch)?;
    let (condition, [(to, chosen), (other_to, other)]) = (choosers[0], &edges[..]) else {
        return Err(NoMatch);
    };
    require(to == other_to)?;
    let b = &mut rewriter.before(op);
    let values = chosen.iter().zip(other).map(|(&x, &y)| arith::select(b, condition, x, y));
    let edge = (*to, values.collect());
    replace_with_branch(rewriter, op, &edge)
}

/// Where an edge leads if its block only passes values on to one that does more.
fn shortcut(module: &Module, (via, values): &Edge) -> Option<Edge> {
    let onward = |block: Block| {
        let exit = block.last_op(module)?;
        (is_bare(module, block) && exit.name(module) == BRANCH).then_some(exit)
    };
    let exit = onward(*via)?;
    let to = exit.successors(module)[0];
    let is_private =
        via.arguments(module).iter().all(|value| value.users(module).all(|op| op == exit));
    // A chain shortens from its end, and a cycle of empty blocks stays.
    require(is_private && onward(to).is_none()).ok()?;
    let resolve = |&value: &Value| match value.owner(module) == ValueOwner::Block(*via) {
        true => values[value.position(module)],
        false => value,
    };
    Some((to, exit.operands(module).iter().map(resolve).collect()))
}

fn skip_empty_blocks(rewriter: &mut Rewriter<'_>, op: Op) -> PatternResult {
    let (_, mut edges) = edges(rewriter, op).ok_or(NoMatch)?;
    let shortened =
        edges.iter_mut().filter_map(|edge| shortcut(rewriter, edge).map(|new| *edge = new));
    require(shortened.count() > 0)?;
    let skipped = op.successors(rewriter).to_vec();
    set_edges(rewriter, op, &edges)?;
    abandon(rewriter, skipped)
}

fn assert_holds(rewriter: &mut Rewriter<'_>, op: cf::AssertOp) -> PatternResult {
    require(as_bool(rewriter, op.condition(rewriter)) == Some(true))?;
    Ok(rewriter.erase(op)?)
}
