//! Splitting the range of a loop at a point.

use crate::arith;
use crate::ir::{Dominance, Value};
use crate::rewrite::{Mapping, Rewriter};
use crate::scf::ForOp;
use crate::transform::copies::{append_copy, check_growth, rebound};
use crate::transform::number::Arithmetic;
use crate::transform::trips::Trips;
use crate::transform::{Declined, Pass, PassOption};

/// The loops that [`split`] leaves. A part that is known to make one trip is no loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Split {
    /// The original loop, which now makes the trips below the point.
    pub below: Option<ForOp>,
    /// A copy that makes the others.
    pub above: Option<ForOp>,
}

/// Splits `op` into the trips whose induction value is below `point`, and the others. The point
/// may lie outside the range or between two steps. Like a bound, it must not be poison.
///
/// ```
/// # use loopwright::{Rewriter, parse, scf::ForOp, transform::*};
/// let mut module = parse("
///   func.func @f() {
///     %c0 = arith.constant 0 : index
///     %c3 = arith.constant 3 : index
///     %c12 = arith.constant 12 : index
///     scf.for %i = %c0 to %c12 step %c3 {
///       vector.print %i : index
///     }
///     return
///   }")?;
/// # let op: ForOp = module.find().next().unwrap();
/// # let rewriter = &mut Rewriter::new(&mut module);
/// # let four = loopwright::arith::constant_index(&mut rewriter.before(op), 4);
/// split(rewriter, op, four)?;
/// let expected = parse("
///   func.func @f() {
///     %c0 = arith.constant 0 : index
///     %c3 = arith.constant 3 : index
///     %c12 = arith.constant 12 : index
///     %c4 = arith.constant 4 : index
///     %c6 = arith.constant 6 : index
///     scf.for %arg0 = %c0 to %c4 step %c3 {
///       vector.print %arg0 : index
///     }
///     scf.for %arg0 = %c6 to %c12 step %c3 {
///       vector.print %arg0 : index
///     }
///     return
///   }")?;
/// # assert_eq!(module.to_string(), expected.to_string());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn split(rewriter: &mut Rewriter<'_>, op: ForOp, point: Value) -> Result<Split, Declined> {
    let (arithmetic, bounds) = (Arithmetic::new(rewriter, op), op.bounds(rewriter));
    let trips = Trips::of(&arithmetic, rewriter, bounds)?;
    if point.ty(rewriter) != bounds.lower.ty(rewriter) {
        return Err(Declined::Argument("the point has another type than the bounds"));
    } else if !Dominance::default().value_dominates(rewriter, point, *op) {
        return Err(Declined::Argument("the point is not defined before the loop"));
    }
    let point = arithmetic.read(rewriter, point, trips.ty);
    let below = Trips::new(trips.lower, point.min(trips.upper), trips.step, trips.ty);
    let (_, above) = trips.split_after(below.count);
    if below.count.known() == Some(0)
        || point.range.min >= trips.upper.range.max
        || above.count.known() == Some(0)
    {
        return Err(Declined::NothingToDo("all trips lie on one side of the point"));
    }
    check_growth(rewriter, op, 1)?;
    let copy = append_copy(rewriter, op, &mut Mapping::new())?;
    Ok(Split { below: rebound(rewriter, op, below)?, above: rebound(rewriter, copy, above)? })
}

pub(super) fn pass() -> Pass {
    const AT: PassOption<i64> = PassOption::new("at", "1", "the point");
    let pass = Pass::new(
        "scf-for-loop-split",
        "Splits the range of the innermost loops at a point",
        |run| {
            let at = run.option(AT);
            run.each_innermost_loop(|rewriter, op: ForOp| {
                let bounds = op.bounds(rewriter);
                if bounds.induction_type(rewriter).is_some_and(|ty| !ty.holds(at.into())) {
                    return Err(Declined::Argument(
                        "the type of the bounds does not hold the point",
                    ));
                }
                let ty = bounds.lower.ty(rewriter);
                let point = arith::constant_int(&mut rewriter.before(op), ty, at);
                split(rewriter, op, point)
            });
            Ok(())
        },
    );
    pass.option(AT)
}
