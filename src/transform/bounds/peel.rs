//! Peeling the first trip, or the last and partial step.

use super::clamps::{Clamp, Part};
use crate::analysis::Interval;
use crate::ir::{Values, WalkOrder};
use crate::rewrite::{Mapping, Rewriter, Stencil};
use crate::scf::ForOp;
use crate::transform::copies::{append_copy, check_growth, copy_trip, guard, rebound, retarget};
use crate::transform::number::Arithmetic;
use crate::transform::trips::Trips;
use crate::transform::{Declined, Pass, PassOption};

/// The loops that [`peel_last`] leaves. A part that is known to make one trip is no loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Peeled {
    /// The original loop, which now makes the trips that have a whole step left.
    pub main: Option<ForOp>,
    /// A copy that makes the other trip, if there is one.
    pub partial: Option<ForOp>,
}

/// Moves the last trip of `op` into a copy of it, where less than a step is left for that trip.
///
/// A minimum or maximum that clips a step to the upper bound, such as `min(step, upper - i)` or
/// `min(i + step, upper)`, is decided in both. Should `upper - i` overflow in one, which takes a
/// span above the type's maximum, the copy makes every trip and keeps it.
///
/// ```
/// # use loopwright::{Rewriter, parse, scf::ForOp, transform::*};
/// let mut module = parse("
///   func.func @f(%n: index) {
///     %c0 = arith.constant 0 : index
///     %c4 = arith.constant 4 : index
///     scf.for %i = %c0 to %n step %c4 {
///       %size = affine.min affine_map<(d0)[s0] -> (4, s0 - d0)>(%i)[%n]
///       vector.print %size : index
///     }
///     return
///   }")?;
/// # let op: ForOp = module.find().next().unwrap();
/// # let rewriter = &mut Rewriter::new(&mut module);
/// peel_last(rewriter, op)?;
/// let expected = parse("
///   func.func @f(%arg0: index) {
///     %c0 = arith.constant 0 : index
///     %c4 = arith.constant 4 : index
///     %0 = arith.maxsi %arg0, %c0 : index
///     %1 = arith.divui %0, %c4 : index
///     %2 = arith.muli %1, %c4 : index
///     scf.for %arg1 = %c0 to %2 step %c4 {
///       %c4_0 = arith.constant 4 : index
///       vector.print %c4_0 : index
///     }
///     scf.for %arg1 = %2 to %arg0 step %c4 {
///       %3 = affine.apply affine_map<(d0)[s0] -> (-d0 + s0)>(%arg1)[%arg0]
///       vector.print %3 : index
///     }
///     return
///   }")?;
/// # assert_eq!(module.to_string(), expected.to_string());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn peel_last(rewriter: &mut Rewriter<'_>, op: ForOp) -> Result<Peeled, Declined> {
    let arithmetic = Arithmetic::new(rewriter, op);
    let trips = Trips::of(&arithmetic, rewriter, op.bounds(rewriter))?;
    let whole = trips.span / trips.step;
    if (trips.span % trips.step).known() == Some(0) {
        return Err(Declined::NothingToDo("the step divides the range"));
    } else if whole.known() == Some(0) {
        return Err(Declined::NothingToDo("the range is shorter than a step"));
    }
    check_growth(rewriter, op, 1)?;
    let clamps = Clamp::find_all(rewriter, op, trips);
    let is_guarded = clamps.iter().any(|clamp| clamp.needs_short_span);
    let whole = match is_guarded {
        true => trips.span.at_most(trips.ty.max()).select(whole, 0),
        false => whole,
    };
    let (head, mut tail) = trips.split_after(whole);
    let mut mapping = Mapping::new();
    let copy = append_copy(rewriter, op, &mut mapping)?;
    for clamp in clamps {
        if !is_guarded {
            clamp.copied(&mapping).decide(rewriter, Part::Partial)?;
        }
        clamp.decide(rewriter, Part::Main)?;
    }
    if !is_guarded {
        tail.count = tail.count.within(Interval::new(0, 1));
    }
    Ok(Peeled { main: rebound(rewriter, op, head)?, partial: rebound(rewriter, copy, tail)? })
}

/// Copies the first trip of `op` out of it, and returns the loop unless at most one trip is known
/// to remain. Where the loop may be empty, both go under an `scf.if`.
///
/// ```
/// # use loopwright::{Rewriter, parse, scf::ForOp, transform::*};
/// let mut module = parse("
///   func.func @f(%n: index) {
///     %c0 = arith.constant 0 : index
///     %c1 = arith.constant 1 : index
///     scf.for %i = %c0 to %n step %c1 {
///       vector.print %i : index
///     }
///     return
///   }")?;
/// # let op: ForOp = module.find().next().unwrap();
/// # let rewriter = &mut Rewriter::new(&mut module);
/// peel_first(rewriter, op)?;
/// let expected = parse("
///   func.func @f(%arg0: index) {
///     %c0 = arith.constant 0 : index
///     %c1 = arith.constant 1 : index
///     %0 = arith.cmpi slt, %c0, %arg0 : index
///     scf.if %0 {
///       vector.print %c0 : index
///       scf.for %arg1 = %c1 to %arg0 step %c1 {
///         vector.print %arg1 : index
///       }
///     }
///     return
///   }")?;
/// # assert_eq!(module.to_string(), expected.to_string());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn peel_first(rewriter: &mut Rewriter<'_>, op: ForOp) -> Result<Option<ForOp>, Declined> {
    let arithmetic = Arithmetic::new(rewriter, op);
    let trips = Trips::of(&arithmetic, rewriter, op.bounds(rewriter))?;
    let runs = trips.runs();
    if runs.known() == Some(0) {
        return Err(Declined::NothingToDo("the loop makes no trip"));
    }
    check_growth(rewriter, op, 1)?;
    let inits = Values::from_slice(op.inits(rewriter));
    if runs.known().is_none() {
        let runs = runs.emit(&mut rewriter.before(op));
        guard(rewriter, op, runs)?;
    }
    let block = op.body(rewriter);
    let body = &mut Stencil::of_body(rewriter, block);
    let carried = copy_trip(&mut rewriter.before(op), op, trips.lower, &inits, body);
    Ok(retarget(rewriter, op, trips.split_after(1).1, &carried)?)
}

pub(super) fn pass() -> Pass {
    const FRONT: PassOption<bool> =
        PassOption::new("peel-front", "false", "peel the first trip instead");
    const SKIP_PARTIAL: PassOption<bool> =
        PassOption::new("skip-partial", "true", "leave alone the loops in a trip that was peeled");
    let pass =
        Pass::new("scf-for-loop-peeling", "Peels the last, partial step of each loop", |run| {
            // An inner loop is copied as it is when its turn has not come yet.
            let order = if run.option(SKIP_PARTIAL) { WalkOrder::Pre } else { WalkOrder::Post };
            match run.option(FRONT) {
                true => run.each_loop(order, peel_first),
                false => run.each_loop(order, peel_last),
            }
            Ok(())
        });
    pass.option(FRONT).option(SKIP_PARTIAL)
}
