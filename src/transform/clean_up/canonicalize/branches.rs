//! `scf.if`, `scf.index_switch` and `scf.execute_region`.

use std::iter::successors;

use smallvec::SmallVec;

use super::arith::negated;
use super::{
    as_bool, forward_to_new, is_bare, is_from_outside, repeats, replace_with_block, require,
};
use crate::arith;
use crate::dialect::cf;
use crate::dialect::func::FuncOp;
use crate::ir::{Block, InsertPoint, Module, Op, OpView, Types, Use, Value, Values};
use crate::rewrite::PatternError::NoMatch;
use crate::rewrite::{Pattern, PatternResult, Rewriter};
use crate::scf::{self, ExecuteRegionOp, IfOp, IndexSwitchOp};
use crate::transform::clean_up::dce::yields;

pub(super) fn patterns() -> [Pattern; 12] {
    [
        Pattern::new("if-constant", if_constant),
        Pattern::new("if-empty-else", if_empty_else),
        Pattern::new("if-negated", if_negated),
        Pattern::new("if-known-condition", if_known_condition),
        Pattern::new("if-to-select", if_to_select),
        Pattern::new("if-adjacent", if_adjacent),
        Pattern::new("if-nested", if_nested),
        Pattern::new("switch-constant", switch_constant),
        Pattern::new("execute-region-inline", execute_region_inline),
        Pattern::on(IfOp::NAME, "branch-forward-results", forward_results),
        Pattern::on(IndexSwitchOp::NAME, "branch-forward-results", forward_results),
        Pattern::on(ExecuteRegionOp::NAME, "branch-forward-results", forward_results),
    ]
}

fn yielded(module: &Module, block: Block) -> Values {
    Values::from_slice(block.terminator(module).operands(module))
}

fn if_constant(rewriter: &mut Rewriter<'_>, op: IfOp) -> PatternResult {
    let holds = as_bool(rewriter, op.condition(rewriter)).ok_or(NoMatch)?;
    match if holds { Some(op.then_block(rewriter)) } else { op.else_block(rewriter) } {
        Some(block) => replace_with_block(rewriter, *op, block, &[]),
        None => Ok(rewriter.erase(op)?),
    }
}

fn if_empty_else(rewriter: &mut Rewriter<'_>, op: IfOp) -> PatternResult {
    require(op.results(rewriter).is_empty())?;
    let block = op.else_block(rewriter).filter(|&block| is_bare(rewriter, block));
    Ok(rewriter.erase_block(block.ok_or(NoMatch)?)?)
}

fn if_negated(rewriter: &mut Rewriter<'_>, op: IfOp) -> PatternResult {
    let condition = negated(rewriter, op.condition(rewriter)).ok_or(NoMatch)?;
    let blocks = [op.else_block(rewriter).ok_or(NoMatch)?, op.then_block(rewriter)];
    for (index, block) in blocks.into_iter().enumerate() {
        let region = op.region(rewriter, index);
        rewriter.move_block_to_end(block, region)?;
    }
    Ok(rewriter.set_operand(op, 0, condition)?)
}

/// Which region of `op` holds `user`, which is in the block of `op` or below it.
fn side(module: &Module, op: IfOp, user: Op) -> Option<usize> {
    let home = op.parent_block(module);
    let holders = user.ancestors(module).take_while(|holder| holder.parent_block(module) != home);
    let region = holders.last()?.parent_region(module)?;
    (region.parent_op(module) == *op).then(|| region.position(module))
}

/// Inside each region, the condition is a constant.
fn if_known_condition(rewriter: &mut Rewriter<'_>, op: IfOp) -> PatternResult {
    let condition = op.condition(rewriter);
    require(condition.single_use(rewriter).is_none())?;
    let uses = condition.uses_within(rewriter, *op);
    for (region, holds) in [true, false].into_iter().enumerate() {
        let inside = uses.iter().filter(|operand| side(rewriter, op, operand.op) == Some(region));
        let inside: SmallVec<[Use; 4]> = inside.copied().collect();
        if !inside.is_empty() {
            let known = arith::constant_bool(&mut rewriter.before(op), holds);
            inside.into_iter().try_for_each(|operand| rewriter.set_use(operand, known))?;
        }
    }
    Ok(())
}

/// A result for which both regions yield a value from outside is a `select`.
fn if_to_select(rewriter: &mut Rewriter<'_>, op: IfOp) -> PatternResult {
    let blocks = [op.then_block(rewriter), op.else_block(rewriter).ok_or(NoMatch)?];
    let (condition, exits) =
        (op.condition(rewriter), blocks.map(|block| block.terminator(rewriter)));
    for at in 0..op.results(rewriter).len() {
        let [chosen, other] = exits.map(|exit| exit.operand(rewriter, at));
        if is_from_outside(rewriter, chosen, blocks[0])
            && is_from_outside(rewriter, other, blocks[1])
        {
            let result = op.result(rewriter, at);
            forward_to_new(rewriter, result, *op, |b| arith::select(b, condition, chosen, other))?;
        }
    }
    Ok(())
}

/// Merges a whole run of branches on one condition, or its negation.
fn if_adjacent(rewriter: &mut Rewriter<'_>, first: IfOp) -> PatternResult {
    let module: &Module = rewriter;
    let (condition, attributes) = (first.condition(module), first.attributes(module));
    let follower = |&(op, _): &(IfOp, bool)| {
        let next: IfOp = op.next(module)?.downcast(module)?;
        let other = next.condition(module);
        let is_flipped =
            negated(module, other) == Some(condition) || negated(module, condition) == Some(other);
        let fits = (is_flipped || other == condition) && next.attributes(module) == attributes;
        fits.then_some((next, is_flipped))
    };
    follower(&(first, false)).ok_or(NoMatch)?;
    let run: Vec<_> = successors(Some((first, false)), follower).collect();
    let types: Types = run.iter().flat_map(|(op, _)| op.result_types(module)).collect();
    let merged = IfOp::create(&mut rewriter.before(first), condition, &types, true);
    rewriter.set_attributes(merged, attributes)?;

    // The old yields stay for now, as users of the results of earlier branches.
    let mut exits = Vec::new();
    for &(op, is_flipped) in &run {
        let mut pair = [None; 2];
        for (index, exit) in pair.iter_mut().enumerate() {
            let region = op.region(rewriter, index ^ usize::from(is_flipped));
            if let Some(block) = region.entry(rewriter) {
                let end = InsertPoint::End(merged.body(rewriter, index));
                *exit = block.last_op(rewriter);
                rewriter.splice_ops(block, end)?;
            }
        }
        exits.push(pair);
    }
    let mut new_results = Values::from_slice(merged.results(rewriter)).into_iter();
    let mut all_yielded = [Values::new(), Values::new()];
    for (&(op, _), pair) in run.iter().zip(exits) {
        let values =
            pair.map(|exit| Values::from_slice(exit.map_or(&[], |op| op.operands(rewriter))));
        pair.into_iter().flatten().try_for_each(|exit| rewriter.erase(exit))?;
        for (at, result) in Values::from_slice(op.results(rewriter)).into_iter().enumerate() {
            let uses: SmallVec<[Use; 4]> = result.uses(rewriter).collect();
            for operand in uses {
                if let Some(index) = side(rewriter, merged, operand.op) {
                    rewriter.set_use(operand, values[index][at])?;
                }
            }
        }
        let replacements: Values = new_results.by_ref().take(op.results(rewriter).len()).collect();
        rewriter.replace_op(op, &replacements)?;
        all_yielded.iter_mut().zip(values).for_each(|(all, values)| all.extend(values));
    }
    for (index, values) in all_yielded.iter().enumerate() {
        let block = merged.body(rewriter, index);
        scf::yield_values(&mut rewriter.at_end(block), values);
    }
    Ok(())
}

/// Merges a branch with the only op in it, if neither does anything otherwise.
fn if_nested(rewriter: &mut Rewriter<'_>, outer: IfOp) -> PatternResult {
    let module: &Module = rewriter;
    let block = outer.then_block(module);
    let inner: IfOp = block.first_op(module).and_then(|op| op.downcast(module)).ok_or(NoMatch)?;
    require(inner.next(module) == block.last_op(module))?;
    let otherwise = |op: IfOp| match op.else_block(module) {
        Some(block) => require(is_bare(module, block)).map(|()| yielded(module, block)),
        None => Ok(Values::new()),
    };
    let (outer_else, inner_else) = (otherwise(outer)?, otherwise(inner)?);
    // Where the inner condition fails, the result must already be that of the outer else.
    for (at, value) in yielded(module, block).into_iter().enumerate() {
        let is_inner = value.defining_op(module) == Some(*inner);
        let on_failure = if is_inner { inner_else[value.position(module)] } else { value };
        require(on_failure == outer_else[at] || !outer.result(module, at).is_used(module))?;
    }
    // No `andi`: the inner condition may be poison where the outer one fails.
    let (first, second) = (outer.condition(module), inner.condition(module));
    let b = &mut rewriter.before(outer);
    let never = arith::constant_bool(b, false);
    let both = arith::select(b, first, second, never);
    rewriter.set_operand(outer, 0, both)?;
    replace_with_block(rewriter, *inner, inner.then_block(rewriter), &[])
}

fn switch_constant(rewriter: &mut Rewriter<'_>, op: IndexSwitchOp) -> PatternResult {
    let (selector, cases) = (op.selector(rewriter).as_constant_int(rewriter), op.cases(rewriter));
    require(selector.is_some() || cases.is_empty())?;
    let case = cases.iter().position(|&case| Some(case) == selector);
    let block = case.map_or(op.default_block(rewriter), |index| op.case_block(rewriter, index));
    replace_with_block(rewriter, *op, block, &[])
}

fn execute_region_inline(rewriter: &mut Rewriter<'_>, op: ExecuteRegionOp) -> PatternResult {
    require(!op.is_no_inline(rewriter))?;
    if let Some(block) = op.region(rewriter, 0).single_block(rewriter) {
        require(block.terminator(rewriter).is::<scf::YieldOp>(rewriter))?;
        return replace_with_block(rewriter, *op, block, &[]);
    }
    let parent = op.parent_op(rewriter).ok_or(NoMatch)?;
    require([FuncOp::NAME, ExecuteRegionOp::NAME].contains(&parent.name(rewriter)))?;
    // From the last, so that splitting the block moves each op once.
    let rest = successors(Some(*op), |op| op.next(rewriter));
    let all = rest.filter_map(|op| op.downcast::<ExecuteRegionOp>(rewriter));
    let all: Vec<_> = all.filter(|op| !op.is_no_inline(rewriter)).collect();
    all.into_iter().rev().try_for_each(|op| inline_blocks(rewriter, op))
}

fn inline_blocks(rewriter: &mut Rewriter<'_>, op: ExecuteRegionOp) -> PatternResult {
    let tail = rewriter.split_block(InsertPoint::After(*op))?;
    for exit in yields(rewriter, *op).collect::<Vec<_>>() {
        let values = Values::from_slice(exit.operands(rewriter));
        cf::br(&mut rewriter.before(exit), tail, &values);
        rewriter.erase(exit)?;
    }
    let (region, entry) = (op.region(rewriter, 0), op.body(rewriter, 0));
    rewriter.inline_region_before(region, tail)?;
    cf::br(&mut rewriter.after(op), entry, &[]);
    let location = op.location(rewriter);
    let types: Types = op.result_types(rewriter).collect();
    let arguments = types.into_iter().map(|ty| rewriter.add_argument(tail, ty, location));
    let arguments = arguments.collect::<Result<Values, _>>()?;
    Ok(rewriter.replace_op(op, &arguments)?)
}

/// A result may be one value from outside on every path, or on every path the same as another.
fn forward_results(rewriter: &mut Rewriter<'_>, op: Op) -> PatternResult {
    let module: &Module = rewriter;
    let exits: SmallVec<[Op; 2]> = yields(module, op).collect();
    let home = exits.first().and_then(|exit| exit.parent_block(module)).ok_or(NoMatch)?;
    let sources = |at| exits.iter().map(|exit| exit.operand(module, at)).collect();
    let results = op.results(module);
    let sources: SmallVec<[SmallVec<[Value; 2]>; 2]> = (0..results.len()).map(sources).collect();
    let outside = results.iter().zip(&sources).filter_map(|(&result, values)| {
        let is_one = values.iter().all(|&value| value == values[0]);
        (is_one && is_from_outside(module, values[0], home)).then_some((result, values[0]))
    });
    let repeated =
        repeats(sources.iter()).into_iter().map(|(at, first)| (results[at], results[first]));
    let pairs: Vec<_> = repeated.chain(outside).collect();
    pairs.into_iter().try_for_each(|(old, new)| Ok(rewriter.replace_all_uses_with(old, new)?))
}
