//! Folding arithmetic on the induction variable into the bounds.

use crate::analysis::{Interval, is_never_poison};
use crate::dialect::Mixed;
use crate::ir::{Module, Op, OpView, Value, WalkOrder};
use crate::rewrite::{Mapping, Rewriter};
use crate::scf::ForOp;
use crate::transform::copies::{check_growth, version};
use crate::transform::number::{Arithmetic, Number};
use crate::transform::trips::Trips;
use crate::transform::{Declined, Pass};

/// The loops that a transformation leaves where it holds only under a test at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Versioned<New, Old> {
    /// What the transformation made.
    pub transformed: New,
    /// A copy of the original loop that runs where the test fails; `None` if no test is needed.
    pub fallback: Option<Old>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Operator {
    Add,
    Subtract,
    Multiply,
}

/// Where the induction variable of `op` is used only to add, subtract or multiply by an invariant,
/// does that to the bounds instead, for as long a chain as there is.
///
/// Unless the ranges show that the new bounds cannot overflow, a test at run time chooses between
/// the new loop and the old one.
///
/// ```
/// # use loopwright::{Rewriter, parse, scf::ForOp, transform::*};
/// let mut module = parse("
///   func.func @f() {
///     %c0 = arith.constant 0 : index
///     %c1 = arith.constant 1 : index
///     %c4 = arith.constant 4 : index
///     scf.for %i = %c0 to %c4 step %c1 {
///       %j = arith.muli %i, %c4 : index
///       vector.print %j : index
///     }
///     return
///   }")?;
/// # let op: ForOp = module.find().next().unwrap();
/// # let rewriter = &mut Rewriter::new(&mut module);
/// fold_range(rewriter, op)?;
/// let expected = parse("
///   func.func @f() {
///     %c0 = arith.constant 0 : index
///     %c1 = arith.constant 1 : index
///     %c4 = arith.constant 4 : index
///     %c16 = arith.constant 16 : index
///     scf.for %arg0 = %c0 to %c16 step %c4 {
///       vector.print %arg0 : index
///     }
///     return
///   }")?;
/// # assert_eq!(module.to_string(), expected.to_string());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn fold_range(
    rewriter: &mut Rewriter<'_>,
    op: ForOp,
) -> Result<Versioned<ForOp, ForOp>, Declined> {
    let arithmetic = Arithmetic::new(rewriter, op);
    let mut trips = Trips::of(&arithmetic, rewriter, op.bounds(rewriter))?;
    let variable = op.induction_var(rewriter);
    let link = |value| next_link(rewriter, op, value);
    let chain: Vec<_> =
        std::iter::successors(link(variable), |last| link(last.0.result(rewriter, 0))).collect();
    let Some(last) = chain.last() else {
        return Err(Declined::NothingToDo("the induction variable is not just scaled or shifted"));
    };
    // Poison in an address is undefined behaviour already, but only if there is a trip.
    let is_address = is_address(rewriter, op, last.0.result(rewriter, 0));
    let (runs, mut fits, mut folded) = (trips.runs(), arithmetic.boolean(true), 0);
    let mut reach = [trips.lower.min(trips.upper), trips.end()];
    let mut reason = Declined::MayBePoison;
    for &(_, operator, amount) in &chain {
        let number = arithmetic.read(rewriter, amount, trips.ty);
        let amount = match number.known().is_some() || is_never_poison(rewriter, amount) {
            true => number,
            false if is_address => runs.select(number, i128::from(operator == Operator::Multiply)),
            false => break,
        };
        let holds = operator.fits(trips, reach, amount);
        if holds.known() == Some(0) {
            reason = Declined::Shape("the new bounds would overflow, or run backwards");
            break;
        }
        let ty = trips.ty;
        let apply = |number| operator.apply(number, amount).within(ty);
        let step = if operator == Operator::Multiply { apply(trips.step) } else { trips.step };
        let step = step.within(Interval::new(1, trips.ty.max()));
        trips = Trips { lower: apply(trips.lower), upper: apply(trips.upper), step, ..trips };
        (reach, fits, folded) = (reach.map(apply), fits.and(holds), folded + 1);
    }
    if folded == 0 {
        return Err(reason);
    }
    let mut fallback = None;
    if fits.known().is_none() {
        check_growth(rewriter, op, 1)?;
        let fits = fits.emit(&mut rewriter.before(op));
        fallback = Some(ForOp::wrap(version(rewriter, *op, fits, &mut Mapping::new())?.1));
    }
    let bounds = trips.emit(&mut rewriter.before(op));
    op.set_bounds(rewriter, bounds)?;
    for link in &chain[..folded] {
        rewriter.replace_op(link.0, &[variable])?;
    }
    Ok(Versioned { transformed: op, fallback })
}

impl Operator {
    fn apply<'a>(self, number: Number<'a>, amount: Number<'a>) -> Number<'a> {
        match self {
            Self::Add => number + amount,
            Self::Subtract => number - amount,
            Self::Multiply => number * amount,
        }
    }

    /// Whether the numbers from `low` to `high`, and the step, stay in order and in the type.
    fn fits<'a>(
        self,
        trips: Trips<'a>,
        [low, high]: [Number<'a>; 2],
        amount: Number<'a>,
    ) -> Number<'a> {
        let [least, greatest] = [trips.ty.min(), trips.ty.max()].map(|end| amount.constant(end));
        let (up, down) = (amount.max(0), amount.min(0));
        let between = |least: Number<'a>, greatest| least.at_most(low).and(high.at_most(greatest));
        match self {
            Self::Add => between(least - down, greatest - up),
            Self::Subtract => between(least + up, greatest + down),
            Self::Multiply => {
                let (zero, limit) = (amount.constant(0), greatest / amount.max(1));
                let least = if trips.ty.unsigned { zero } else { zero - limit };
                zero.less_than(amount).and(between(least, limit)).and(trips.step.at_most(limit))
            }
        }
    }
}

/// The one user of `value`, with what it does to it and by which invariant of `op`.
fn next_link(module: &Module, op: ForOp, value: Value) -> Option<(Op, Operator, Value)> {
    let operand = value.single_use(module)?;
    let operator = match (operand.op.name(module), operand.index) {
        ("arith.addi", _) => Operator::Add,
        ("arith.subi", 0) => Operator::Subtract,
        ("arith.muli", _) => Operator::Multiply,
        _ => return None,
    };
    let amount = operand.op.operand(module, 1 - operand.index);
    let is_invariant =
        amount.as_constant_int(module).is_some() || !amount.is_defined_inside(module, *op);
    is_invariant.then_some((operand.op, operator, amount))
}

/// Whether each trip of `op` accesses memory at the subscript `value`.
fn is_address(module: &Module, op: ForOp, value: Value) -> bool {
    let each_trip = value.users(module).filter(|user| user.parent_op(module) == Some(*op));
    each_trip.flat_map(|user| user.accesses(module)).any(|access| {
        let is_subscript = access.spans.iter().any(|span| span.offset == Mixed::Dynamic(value));
        is_subscript && !access.is_partial && access.buffer.ty(module).is_memref(module)
    })
}

pub(super) fn pass() -> Pass {
    let summary = "Folds arithmetic on an induction variable into the bounds";
    Pass::new("scf-for-loop-range-folding", summary, |run| {
        run.each_loop(WalkOrder::Pre, fold_range);
        Ok(())
    })
}
