//! `scf.for` and `scf.while`.

use indexmap::IndexSet;
use smallvec::SmallVec;

use super::{
    as_bool, forward_to_new, inline_before, is_bare, is_from_outside, repeats, replace_with_block,
    require,
};
use crate::arith::{self, CmpIOp};
use crate::ir::{Block, InsertPoint, Module, Op, OpState, Use, Value, ValueOwner, Values};
use crate::rewrite::PatternError::NoMatch;
use crate::rewrite::{Pattern, PatternResult, Rewriter};
use crate::scf::{ForOp, IfOp, WhileOp};

pub(super) fn patterns() -> [Pattern; 7] {
    [
        Pattern::new("for-at-most-one-trip", for_at_most_one_trip),
        Pattern::new("for-forward-iter-args", for_forward_iter_args),
        Pattern::new("while-never-repeats", while_never_repeats),
        Pattern::new("while-forward-inits", while_forward_inits),
        Pattern::new("while-forward-results", while_forward_results),
        Pattern::new("while-known-comparison", while_known_comparison),
        Pattern::new("while-sink-branch", while_sink_branch),
    ]
}

fn for_at_most_one_trip(rewriter: &mut Rewriter<'_>, op: ForOp) -> PatternResult {
    let bounds = op.bounds(rewriter);
    let trips = bounds.trip_count(rewriter).filter(|&trips| trips <= 1).ok_or(NoMatch)?;
    let mut values = Values::from_slice(op.inits(rewriter));
    if trips == 0 {
        return Ok(rewriter.replace_op(op, &values)?);
    }
    values.insert(0, bounds.lower);
    replace_with_block(rewriter, *op, op.body(rewriter), &values)
}

/// The position of `value` among the arguments of `block`.
fn argument_of(module: &Module, value: Value, block: Block) -> Option<usize> {
    (value.owner(module) == ValueOwner::Block(block)).then(|| value.position(module))
}

/// What a carried value is on the next trip.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Next {
    /// What the carried value at this position is now.
    Carried(usize),
    /// What it is itself now.
    Itself,
    Other(Value),
}

/// The carried values that need not be carried.
#[derive(Default)]
struct Redundant {
    /// The positions that always hold their init.
    invariant: Vec<usize>,
    /// Positions that always equal an earlier one.
    repeated: Vec<(usize, usize)>,
}

impl Redundant {
    /// `position` says which carried value a next value is, if any.
    fn find(inits: &[Value], nexts: &[Value], position: impl Fn(Value) -> Option<usize>) -> Self {
        let next = |at: usize| match position(nexts[at]) {
            Some(from) if from == at => Next::Itself,
            Some(from) => Next::Carried(from),
            None => Next::Other(nexts[at]),
        };
        // Each value is taken from at most one other, so following them gives a chain. It is
        // invariant if its inits agree, and it ends in a cycle or in that init.
        let mut verdicts = SmallVec::<[Option<bool>; 16]>::from_elem(None, inits.len());
        let mut chain = SmallVec::<[usize; 16]>::new();
        for mut at in 0..inits.len() {
            let is_invariant = loop {
                if let Some(known) = verdicts[at] {
                    break known;
                }
                verdicts[at] = Some(true);
                chain.push(at);
                match next(at) {
                    Next::Carried(from) if inits[from] == inits[at] => at = from,
                    end => break end == Next::Itself || end == Next::Other(inits[at]),
                }
            };
            chain.drain(..).for_each(|at| verdicts[at] = Some(is_invariant));
        }
        Self {
            invariant: (0..inits.len()).filter(|&at| verdicts[at] == Some(true)).collect(),
            repeated: repeats((0..inits.len()).map(|at| (inits[at], next(at))))
                .into_iter()
                .filter(|&(at, _)| verdicts[at] == Some(false))
                .collect(),
        }
    }

    /// Forwards the uses of the redundant ones among `values`, which parallel the inits.
    fn forward(
        &self,
        rewriter: &mut Rewriter<'_>,
        values: &[Value],
        inits: &[Value],
    ) -> PatternResult {
        let invariant = self.invariant.iter().map(|&at| (values[at], inits[at]));
        let repeated = self.repeated.iter().map(|&(at, first)| (values[at], values[first]));
        invariant
            .chain(repeated)
            .try_for_each(|(old, new)| Ok(rewriter.replace_all_uses_with(old, new)?))
    }
}

fn for_forward_iter_args(rewriter: &mut Rewriter<'_>, op: ForOp) -> PatternResult {
    require(!op.results(rewriter).is_empty())?;
    let body = op.body(rewriter);
    let [inits, iter_args, yielded, results] =
        [op.inits(rewriter), op.iter_args(rewriter), op.yielded(rewriter), op.results(rewriter)]
            .map(Values::from_slice);
    let position = |value| argument_of(rewriter, value, body)?.checked_sub(1);
    let redundant = Redundant::find(&inits, &yielded, position);
    fold_invariants(rewriter, *op, &iter_args, &inits, &redundant.invariant)?;
    redundant.forward(rewriter, &iter_args, &inits)?;
    redundant.forward(rewriter, &results, &inits)?;
    // Only a loop that surely runs returns what it yields.
    for (at, &result) in results.iter().enumerate() {
        let value = op.yielded(rewriter)[at];
        if is_from_outside(rewriter, value, body)
            && op.bounds(rewriter).is_empty(rewriter) == Some(false)
        {
            rewriter.replace_all_uses_with(result, value)?;
        }
    }
    Ok(())
}

/// Forwards the carried `arguments` of the loop `op` at `positions` to their inits, folds their
/// users, and goes on with those that this makes invariant. Finding them one by one would take a
/// look at the whole loop for each.
fn fold_invariants(
    rewriter: &mut Rewriter<'_>,
    op: Op,
    arguments: &[Value],
    inits: &[Value],
    positions: &[usize],
) -> PatternResult {
    let last = op.body(rewriter, op.regions(rewriter).len() - 1);
    let (exit, test) = (last.terminator(rewriter), op.downcast::<WhileOp>(rewriter));
    let mut pending: Vec<_> = positions.iter().map(|&at| (arguments[at], inits[at])).collect();
    while let Some((old, new)) = pending.pop() {
        let mut changed: Vec<Use> = old.uses(rewriter).collect();
        rewriter.replace_all_uses_with(old, new)?;
        while let Some(Use { op: user, index }) = changed.pop() {
            if user == exit {
                let (next, init) = (exit.operand(rewriter, index), inits[index]);
                let next = test.map_or(next, |op| origin(rewriter, op, next));
                let constant = init.as_constant(rewriter);
                if next == arguments[index]
                    || next == init
                    || constant.is_some() && constant == next.as_constant(rewriter)
                {
                    pending.push((arguments[index], init));
                }
            } else if test.is_some_and(|op| *op.condition_op(rewriter) == user) {
                let forwarded = user.operand(rewriter, index);
                if index > 0 && !forwarded.is_defined_inside(rewriter, op) {
                    pending.push((last.argument(rewriter, index - 1), forwarded));
                }
            } else if rewriter.contains(user) && user.regions(rewriter).is_empty() {
                let uses = user.results(rewriter).iter().flat_map(|result| result.uses(rewriter));
                let uses: SmallVec<[Use; 4]> = uses.collect();
                changed.extend(rewriter.fold(user).map(|_| uses).unwrap_or_default());
            }
        }
    }
    Ok(())
}

/// What is forwarded to `value`, if it is an argument of the "after" block, and otherwise itself.
fn origin(module: &Module, op: WhileOp, value: Value) -> Value {
    let at = argument_of(module, value, op.after_block(module));
    at.map_or(value, |at| op.condition_op(module).forwarded(module)[at])
}

fn while_never_repeats(rewriter: &mut Rewriter<'_>, op: WhileOp) -> PatternResult {
    require(as_bool(rewriter, op.condition_op(rewriter).condition(rewriter)) == Some(false))?;
    let inits = Values::from_slice(op.operands(rewriter));
    let passed = inline_before(rewriter, *op, op.before_block(rewriter), &inits)?;
    Ok(rewriter.replace_op(op, &passed[1..])?)
}

fn while_forward_inits(rewriter: &mut Rewriter<'_>, op: WhileOp) -> PatternResult {
    let (before, yielded) = (op.before_block(rewriter), op.yield_op(rewriter).operands(rewriter));
    let nexts: Values = yielded.iter().map(|&value| origin(rewriter, op, value)).collect();
    let [inits, arguments] =
        [op.operands(rewriter), before.arguments(rewriter)].map(Values::from_slice);
    let redundant = Redundant::find(&inits, &nexts, |value| argument_of(rewriter, value, before));
    fold_invariants(rewriter, *op, &arguments, &inits, &redundant.invariant)?;
    redundant.forward(rewriter, &arguments, &inits)
}

/// A forwarded value may come from outside, repeat another, or be the condition.
fn while_forward_results(rewriter: &mut Rewriter<'_>, op: WhileOp) -> PatternResult {
    let condition = op.condition_op(rewriter).condition(rewriter);
    let forwarded = Values::from_slice(op.condition_op(rewriter).forwarded(rewriter));
    let repeated = repeats(forwarded.iter());
    let sides =
        [(op.after_block(rewriter).arguments(rewriter), true), (op.results(rewriter), false)];
    for (values, goes_on) in sides.map(|(values, goes_on)| (Values::from_slice(values), goes_on)) {
        for (&old, &source) in values.iter().zip(&forwarded) {
            if source == condition {
                forward_to_new(rewriter, old, *op, |b| arith::constant_bool(b, goes_on))?;
            } else if is_from_outside(rewriter, source, op.before_block(rewriter)) {
                rewriter.replace_all_uses_with(old, source)?;
            }
        }
        for &(at, first) in &repeated {
            rewriter.replace_all_uses_with(values[at], values[first])?;
        }
    }
    Ok(())
}

/// In the "after" block, the comparison that let the loop go on holds.
fn while_known_comparison(rewriter: &mut Rewriter<'_>, op: WhileOp) -> PatternResult {
    let module: &Module = rewriter;
    let (exit, after) = (op.condition_op(module), op.after_block(module));
    let test: CmpIOp = exit.condition(module).defined_by(module).ok_or(NoMatch)?;
    let origin = |&value| origin(module, op, value);
    let answer = |user: Op| {
        let user: CmpIOp = user.downcast(module)?;
        require(user.operands(module).iter().map(origin).eq(test.operands(module).iter().copied()))
            .ok()?;
        let (known, asked) = (test.predicate(module), user.predicate(module));
        (asked == known || asked == known.inverted())
            .then(|| (user.result(module, 0), asked == known))
    };
    let compared = after
        .arguments(module)
        .iter()
        .filter(|value| test.operands(module).contains(&origin(value)));
    let mut answers: Vec<_> =
        compared.flat_map(|value| value.users(module)).filter_map(answer).collect();
    answers.sort_unstable_by_key(|&(_, holds)| holds);
    answers.into_iter().try_for_each(|(old, holds)| {
        forward_to_new(rewriter, old, *op, |b| arith::constant_bool(b, holds))
    })
}

/// A branch on the loop's condition just before `scf.condition`, with nothing in its else, becomes
/// the start of the "after" block.
fn while_sink_branch(rewriter: &mut Rewriter<'_>, op: WhileOp) -> PatternResult {
    let module: &Module = rewriter;
    let (exit, before, after) =
        (op.condition_op(module), op.before_block(module), op.after_block(module));
    let branch: IfOp = exit.previous(module).and_then(|op| op.downcast(module)).ok_or(NoMatch)?;
    require(branch.condition(module) == exit.condition(module))?;
    let (then, otherwise) = (branch.then_block(module), branch.else_block(module));
    require(otherwise.is_none_or(|block| is_bare(module, block)))?;
    let used = then.walk(module).flat_map(|op| op.operands(module));
    let captured: IndexSet<Value> =
        used.copied().filter(|value| value.parent_block(module) == before).collect();
    let mut operands = Values::from_slice(exit.operands(module));
    operands.extend(captured.iter().copied());
    let mut state = OpState::of(module, *op);
    state.result_types.extend(captured.iter().map(|value| value.ty(module)));
    let (old_count, then_exit) = (op.results(module).len(), then.terminator(module));

    for &value in &captured {
        let (ty, location) = (value.ty(rewriter), value.location(rewriter));
        let argument = rewriter.add_argument(after, ty, location)?;
        let is_in_then =
            |module: &Module, operand: Use| then.ancestor_of(module, operand.op).is_some();
        rewriter.replace_uses_within_if(branch, value, argument, is_in_then)?;
    }
    for at in 0..old_count {
        let forwarded = operands[1 + at];
        if let Some(otherwise) =
            otherwise.filter(|_| forwarded.defining_op(rewriter) == Some(*branch))
        {
            let [goes_on, ends] = [then_exit, otherwise.terminator(rewriter)]
                .map(|exit| exit.operand(rewriter, forwarded.position(rewriter)));
            let argument = after.argument(rewriter, at);
            rewriter.replace_all_uses_with(argument, goes_on)?;
            operands[1 + at] = ends;
        }
    }
    rewriter.set_operands(exit, &operands)?;
    rewriter.erase(then_exit)?;
    rewriter.splice_ops(then, InsertPoint::Start(after))?;
    rewriter.erase(branch)?;

    let new = rewriter.before(op).create(&state);
    for index in 0..2 {
        let (from, to) = (op.region(rewriter, index), new.region(rewriter, index));
        rewriter.move_region(from, to)?;
    }
    let results = Values::from_slice(&new.results(rewriter)[..old_count]);
    Ok(rewriter.replace_op(op, &results)?)
}
