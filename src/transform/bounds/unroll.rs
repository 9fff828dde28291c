//! Unrolling, by a factor and fully.

use crate::ir::{Value, Values, WalkOrder};
use crate::rewrite::{Builder, EditError, Rewriter, Stencil};
use crate::scf::ForOp;
use crate::transform::copies::{build_loop, copy_trip, move_trip, retarget, stencil};
use crate::transform::number::Arithmetic;
use crate::transform::trips::Trips;
use crate::transform::{Declined, Pass, PassOption};

/// The loops that [`unroll`] leaves. A part that is known to make at most one trip is no loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unrolled {
    /// The new loop, each trip of which does the work of several.
    pub main: Option<ForOp>,
    /// The original loop, which now makes the trips that are left over.
    pub remainder: Option<ForOp>,
}

/// Makes each trip of `op` do the work of `factor` trips. A loop after it makes those that are left
/// over. A factor above the most trips that `op` can make counts as that number.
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
/// unroll(rewriter, op, 2)?;
/// let expected = parse("
///   func.func @f(%arg0: index) {
///     %c0 = arith.constant 0 : index
///     %c1 = arith.constant 1 : index
///     %0 = arith.maxsi %arg0, %c0 : index
///     %c2 = arith.constant 2 : index
///     %1 = arith.remui %0, %c2 : index
///     %2 = arith.subi %0, %1 : index
///     scf.for %arg1 = %c0 to %2 step %c2 {
///       vector.print %arg1 : index
///       %3 = arith.addi %arg1, %c1 : index
///       vector.print %3 : index
///     }
///     scf.for %arg1 = %2 to %arg0 step %c1 {
///       vector.print %arg1 : index
///     }
///     return
///   }")?;
/// # assert_eq!(module.to_string(), expected.to_string());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn unroll(rewriter: &mut Rewriter<'_>, op: ForOp, factor: u64) -> Result<Unrolled, Declined> {
    let arithmetic = Arithmetic::new(rewriter, op);
    let trips = Trips::of(&arithmetic, rewriter, op.bounds(rewriter))?;
    let most = trips.count.range.max as u64;
    match factor {
        0 => Err(Declined::ZeroFactor),
        _ if factor >= most && trips.count.known().is_some() => unroll_all(rewriter, op, trips),
        1 => Err(Declined::NothingToDo("a factor of 1 changes nothing")),
        _ if most == 1 => Err(Declined::NothingToDo("the loop makes at most one trip")),
        _ => unroll_groups(rewriter, op, trips, factor.min(most)),
    }
}

/// Replaces `op` by a copy of its body for each trip. The bounds need not be constants, if the
/// number of trips is.
///
/// ```
/// # use loopwright::{Rewriter, parse, scf::ForOp, transform::*};
/// let mut module = parse("
///   func.func @f() {
///     %c1 = arith.constant 1 : index
///     %c3 = arith.constant 3 : index
///     %c7 = arith.constant 7 : index
///     scf.for %i = %c1 to %c7 step %c3 {
///       vector.print %i : index
///     }
///     return
///   }")?;
/// # let op: ForOp = module.find().next().unwrap();
/// # let rewriter = &mut Rewriter::new(&mut module);
/// unroll_fully(rewriter, op)?;
/// let expected = parse("
///   func.func @f() {
///     %c1 = arith.constant 1 : index
///     %c3 = arith.constant 3 : index
///     %c7 = arith.constant 7 : index
///     %c4 = arith.constant 4 : index
///     vector.print %c1 : index
///     vector.print %c4 : index
///     return
///   }")?;
/// # assert_eq!(module.to_string(), expected.to_string());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn unroll_fully(rewriter: &mut Rewriter<'_>, op: ForOp) -> Result<(), Declined> {
    let arithmetic = Arithmetic::new(rewriter, op);
    let trips = Trips::of(&arithmetic, rewriter, op.bounds(rewriter))?;
    unroll_all(rewriter, op, trips).map(drop)
}

fn unroll_all(
    rewriter: &mut Rewriter<'_>,
    op: ForOp,
    trips: Trips<'_>,
) -> Result<Unrolled, Declined> {
    let count = trips.count.known().ok_or(Declined::UnknownTripCount)? as u64;
    let body = &mut stencil(rewriter, op, count)?;
    let inits = Values::from_slice(op.inits(rewriter));
    let results = repeat(&mut rewriter.before(op), (op, body), trips, count, &inits, true)?;
    rewriter.replace_op(op, &results)?;
    Ok(Unrolled { main: None, remainder: None })
}

fn unroll_groups(
    rewriter: &mut Rewriter<'_>,
    op: ForOp,
    trips: Trips<'_>,
    factor: u64,
) -> Result<Unrolled, Declined> {
    let body = &mut stencil(rewriter, op, factor)?;
    let (groups, rest) = trips.groups(factor);
    let is_even = rest.count.known() == Some(0);
    let inits = Values::from_slice(op.inits(rewriter));
    let b = &mut rewriter.before(op);
    let (main, results) = build_loop(b, op, groups.outer, &inits, |b, at, carried| {
        repeat(b, (op, body), groups.group(at), factor, carried, is_even)
    })?;
    Ok(Unrolled { main, remainder: retarget(rewriter, op, rest, &results)? })
}

/// Builds the `count` first of `trips`. With `consume`, the last takes the ops of `op` themselves.
fn repeat(
    b: &mut Builder<'_>,
    (op, body): (ForOp, &mut Stencil),
    trips: Trips<'_>,
    count: u64,
    inits: &[Value],
    consume: bool,
) -> Result<Values, EditError> {
    let mut carried = Values::from_slice(inits);
    for trip in 0..count {
        let induction = trips.value_at(i128::from(trip));
        carried = match consume && trip + 1 == count {
            true => move_trip(b, op, induction, &carried)?,
            false => copy_trip(b, op, induction, &carried, body),
        };
    }
    Ok(carried)
}

pub(super) fn pass() -> Pass {
    const FACTOR: PassOption<u64> =
        PassOption::new("factor", "4", "how many trips become one").alias("unroll-factor");
    const FULL: PassOption<bool> = PassOption::new(
        "full",
        "false",
        "replace each loop whose trip count is known by its trips",
    );
    let pass = Pass::new("scf-for-loop-unroll", "Unrolls the innermost loops", |run| {
        let factor = run.option(FACTOR);
        match run.option(FULL) {
            true => run.each_loop(WalkOrder::Post, unroll_fully),
            false => run.each_innermost_loop(|rewriter, op| unroll(rewriter, op, factor)),
        }
        Ok(())
    });
    pass.option(FACTOR).option(FULL)
}
