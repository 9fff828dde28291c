//! The branches of `cf`. Dead code elimination erases the blocks that they no longer reach.

use super::{as_bool, is_bare, require};
use crate::arith;
use crate::dialect::cf;
use crate::ir::{Block, InsertPoint, Module, Op, OpView, Value, ValueOwner, Values};
use crate::rewrite::PatternError::NoMatch;
use crate::rewrite::{Pattern, PatternResult, Rewriter};
use crate::transform::edges::{Edge, edges, set_edges};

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

/// Appends a block to its only predecessor.
fn merge_blocks(rewriter: &mut Rewriter<'_>, op: Op) -> PatternResult {
    let (from, to) = (op.parent_block(rewriter).ok_or(NoMatch)?, op.successors(rewriter)[0]);
    require(from != to && to.has_one_predecessor(rewriter))?;
    let values = Values::from_slice(op.operands(rewriter));
    // Only unreachable code can pass a block its own arguments.
    require(values.iter().all(|value| value.parent_block(rewriter) != to))?;
    rewriter.erase(op)?;
    Ok(rewriter.inline_block(to, InsertPoint::End(from), &values)?)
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
    replace_with_branch(rewriter, op, &edges[index])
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
    Ok(set_edges(rewriter, op, &edges)?)
}

fn assert_holds(rewriter: &mut Rewriter<'_>, op: cf::AssertOp) -> PatternResult {
    require(as_bool(rewriter, op.condition(rewriter)) == Some(true))?;
    Ok(rewriter.erase(op)?)
}
