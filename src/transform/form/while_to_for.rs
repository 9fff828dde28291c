//! Turning an `scf.while` that counts into an `scf.for`.
//!
//! A while loop runs "before", and then "after" and "before" again for each trip. That is a loop
//! over "before" and "after", and one more "before" at the counter's last value.

use crate::analysis::is_never_poison;
use crate::arith::{CmpIOp, CmpIPredicate};
use crate::ir::{Module, Op, OpView, Value, ValueOwner, Values, WalkOrder};
use crate::rewrite::{EditError, Mapping, Rewriter};
use crate::scf::{ConstantBounds, ForOp, InductionType, WhileOp};
use crate::transform::copies::{
    build_loop, check_copies, check_growth, check_stack_buffers, inline_body, replace_all,
    substitute, version,
};
use crate::transform::invariant::Invariants;
use crate::transform::number::{Arithmetic, Number};
use crate::transform::trips::Trips;
use crate::transform::{Declined, Pass, Versioned};

/// Replaces `op` by an `scf.for`, if it compares a counter with an invariant by `<`, `<=` or `!=`,
/// and adds an invariant to it. There is no loop where at most one trip is known, or only the
/// counter is computed.
///
/// A while loop may count down or wrap around, and a for loop may not. Unless the ranges and the
/// overflow flags rule that out, a test at run time chooses between the new loop and the old one.
///
/// ```
/// # use loopwright::{Rewriter, parse, scf::WhileOp, transform::*};
/// let mut module = parse("
///   func.func @f(%n: index) -> index {
///     %c0 = arith.constant 0 : index
///     %c1 = arith.constant 1 : index
///     %end = scf.while (%i = %c0) : (index) -> index {
///       %go = arith.cmpi slt, %i, %n : index
///       scf.condition(%go) %i : index
///     } do {
///     ^bb0(%i: index):
///       vector.print %i : index
///       %next = arith.addi %i, %c1 : index
///       scf.yield %next : index
///     }
///     return %end : index
///   }")?;
/// # let op: WhileOp = module.find().next().unwrap();
/// # let rewriter = &mut Rewriter::new(&mut module);
/// while_to_for(rewriter, op)?;
/// let expected = parse("
///   func.func @f(%arg0: index) -> index {
///     %c0 = arith.constant 0 : index
///     %c1 = arith.constant 1 : index
///     %0 = arith.maxsi %arg0, %c0 : index
///     scf.for %arg1 = %c0 to %arg0 step %c1 {
///       vector.print %arg1 : index
///     }
///     return %0 : index
///   }")?;
/// # assert_eq!(module.to_string(), expected.to_string());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn while_to_for(
    rewriter: &mut Rewriter<'_>,
    op: WhileOp,
) -> Result<Versioned<Option<ForOp>, WhileOp>, Declined> {
    let mut invariants = Invariants::new(op);
    let counter = Counter::of(rewriter, op, &mut invariants)?;
    let arithmetic = Arithmetic::new(rewriter, op);
    let (trips, is_valid) = counter.trips(rewriter, &arithmetic, op)?;
    check_stack_buffers(rewriter, [*op])?;
    match is_valid.known() {
        Some(_) => check_copies(op.before_block(rewriter).walk(rewriter), 1)?,
        None => check_growth(rewriter, op, 1)?,
    }

    invariants.hoist(rewriter, &arithmetic)?;
    let mut fallback = None;
    if is_valid.known().is_none() {
        let is_valid = is_valid.emit(&mut rewriter.before(op));
        fallback = Some(WhileOp::wrap(version(rewriter, *op, is_valid, &mut Mapping::new())?.1));
    }
    Ok(Versioned { transformed: counter.rebuild(rewriter, op, trips)?, fallback })
}

/// The carried value that decides when a while loop ends.
struct Counter {
    position: usize,
    test: CmpIOp,
    /// With the counter on the left.
    predicate: CmpIPredicate,
    limit: Value,
    increment: Op,
    step: Value,
}

impl Counter {
    fn of(module: &Module, op: WhileOp, invariants: &mut Invariants) -> Result<Self, Declined> {
        let (before, after) = (op.before_block(module), op.after_block(module));
        let condition = op.condition_op(module);
        let test: CmpIOp = (condition.condition(module).defined_by(module))
            .ok_or(Declined::Shape("the condition is no comparison of integers"))?;
        let forwarded = |value: Value| match value.owner(module) == ValueOwner::Block(after) {
            true => condition.forwarded(module)[value.position(module)],
            false => value,
        };
        let (lhs, rhs, predicate) = (test.lhs(module), test.rhs(module), test.predicate(module));
        let counter = |(tested, limit, predicate): (Value, Value, CmpIPredicate)| {
            let position = (tested.owner(module) == ValueOwner::Block(before))
                .then(|| tested.position(module))?;
            let increment =
                forwarded(op.yield_op(module).operand(module, position)).defining_op(module)?;
            let step = match *increment.operands(module) {
                _ if increment.name(module) != "arith.addi" => return None,
                [counter, step] | [step, counter] if forwarded(counter) == tested => {
                    forwarded(step)
                }
                _ => return None,
            };
            (invariants.admit(module, &[limit, step])).then_some(Self {
                position,
                test,
                predicate,
                limit,
                increment,
                step,
            })
        };
        [(lhs, rhs, predicate), (rhs, lhs, predicate.swapped())]
            .into_iter()
            .find_map(counter)
            .ok_or(Declined::Shape(
                "the loop does not count by an invariant step to an invariant limit",
            ))
    }

    /// The trips of the for loop, and whether they are those of `op`.
    fn trips<'a>(
        &self,
        module: &Module,
        arithmetic: &'a Arithmetic,
        op: WhileOp,
    ) -> Result<(Trips<'a>, Number<'a>), Declined> {
        use CmpIPredicate::*;
        let read_as = |unsigned| {
            InductionType::of(module, self.limit.ty(module), unsigned)
                .ok_or(Declined::UnsupportedWidth)
        };
        let ty = match self.predicate {
            Slt | Sle => read_as(false)?,
            Ult | Ule => read_as(true)?,
            Ne => read_as(read_as(true)?.never_wraps(module, self.increment))?,
            _ => return Err(Declined::Shape("the loop does not count up to its limit")),
        };
        let values = [op.operand(module, self.position), self.limit, self.step];
        let [lower, limit, step] = values.map(|value| arithmetic.read(module, value, ty));
        if step.range.max < 1 || (self.predicate == Ne && step.known() != Some(1)) {
            return Err(Declined::Shape("the loop does not count up to its limit"));
        }
        let is_inclusive = matches!(self.predicate, Sle | Ule);
        let runs = if is_inclusive { lower.at_most(limit) } else { lower.less_than(limit) };
        // A loop without trips never looks at its step.
        let is_defined = step.known().is_some() || is_never_poison(module, self.step);
        let step = if is_defined { step } else { runs.select(step, 1) };
        let (is_positive, step) = (step.constant(0).less_than(step), step.max(1));
        let upper = limit + i128::from(is_inclusive);
        let room = step.constant(ty.max()) - step + 1;
        let never_wraps = match [lower, upper, step].map(Number::known) {
            // Wrapping would make the next test poison.
            _ if ty.never_wraps(module, self.increment) => arithmetic.boolean(true),
            _ if self.predicate == Ne => lower.at_most(limit),
            [Some(lower), Some(upper), Some(step)] => {
                let bounds = ConstantBounds { lower, upper, step, ty };
                arithmetic.boolean(ty.holds(upper) && bounds.trip_count().is_some())
            }
            _ if is_inclusive => limit.less_than(room),
            _ => limit.at_most(room),
        };
        let is_valid = is_positive.and(never_wraps);
        if is_valid.known() == Some(0) {
            return Err(Declined::Shape("the counter may wrap around"));
        }
        Ok((Trips::new(lower, upper.within(ty), step, ty), is_valid))
    }

    fn rebuild(
        &self,
        rewriter: &mut Rewriter<'_>,
        op: WhileOp,
        trips: Trips<'_>,
    ) -> Result<Option<ForOp>, EditError> {
        let (before, after) = (op.before_block(rewriter), op.after_block(rewriter));
        let condition = op.condition_op(rewriter);
        let forwarded = Values::from_slice(condition.forwarded(rewriter));
        rewriter.erase(condition)?;
        erase_if_unused(rewriter, *self.test, &forwarded)?;
        let mut inits = Values::from_slice(op.operands(rewriter));
        let mut arguments = Values::from_slice(before.arguments(rewriter));
        inits.remove(self.position);
        let counter = arguments.remove(self.position);

        let b = &mut rewriter.before(op);
        let (new, results) = build_loop(b, op, trips, &inits, |b, induction, carried| {
            let mut mapping = Mapping::new();
            mapping.insert(counter, induction.emit(b));
            mapping.insert_all(&arguments, carried);
            for op in before.ops(b).collect::<Vec<_>>() {
                b.clone_op(op, &mut mapping);
            }
            let mut yielded = inline_body(b, after, &mapping.lookup_all(&forwarded))?;
            let next = yielded.remove(self.position).defining_op(b);
            next.map_or(Ok(()), |next| erase_if_unused(b, next, &yielded)).map(|()| yielded)
        })?;

        for (index, &value) in forwarded.iter().enumerate() {
            let result = op.result(b, index);
            b.replace_all_uses_with(result, value)?;
        }
        replace_all(b, &arguments, &results)?;
        substitute(b, counter, trips.end())?;
        let here = b.insertion_point();
        b.splice_ops(before, here)?;
        rewriter.erase(op)?;
        let is_idle =
            |new: &ForOp| inits.is_empty() && new.body(rewriter).ops(rewriter).nth(1).is_none();
        match new.filter(is_idle) {
            Some(idle) => rewriter.erase(idle).map(|()| None),
            None => Ok(new),
        }
    }
}

/// Erases an op with one result, unless that is used or among `kept`.
fn erase_if_unused(rewriter: &mut Rewriter<'_>, op: Op, kept: &[Value]) -> Result<(), EditError> {
    match op.is_used(rewriter) || kept.contains(&op.result(rewriter, 0)) {
        true => Ok(()),
        false => rewriter.erase(op),
    }
}

pub(super) fn pass() -> Pass {
    Pass::new(
        "scf-uplift-while-to-for",
        "Turns each scf.while that counts into an scf.for",
        |run| {
            run.each_loop(WalkOrder::Pre, while_to_for);
            Ok(())
        },
    )
}
