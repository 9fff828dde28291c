//! Strip-mining: one loop becomes a loop over strips and a loop within a strip.

use crate::ir::{InsertPoint, Values};
use crate::rewrite::Rewriter;
use crate::scf::{self, ForOp};
use crate::transform::copies::empty_loop_like;
use crate::transform::number::Arithmetic;
use crate::transform::trips::Trips;
use crate::transform::{Declined, Pass, PassOption};

/// The loops that [`strip_mine`] leaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StripMined {
    /// The new loop, with one trip for each strip.
    pub outer: ForOp,
    /// The original loop, which now makes the trips of one strip.
    pub inner: ForOp,
}

/// Cuts the trips of `op` into strips of `size`, of which the last may be short.
///
/// The outer loop steps from strip to strip where that cannot overflow, and else counts them.
///
/// ```
/// # use loopwright::{Rewriter, parse, scf::ForOp, transform::*};
/// let mut module = parse("
///   func.func @f() {
///     %c0 = arith.constant 0 : index
///     %c1 = arith.constant 1 : index
///     %c10 = arith.constant 10 : index
///     scf.for %i = %c0 to %c10 step %c1 {
///       vector.print %i : index
///     }
///     return
///   }")?;
/// # let op: ForOp = module.find().next().unwrap();
/// # let rewriter = &mut Rewriter::new(&mut module);
/// strip_mine(rewriter, op, 4)?;
/// let expected = parse("
///   func.func @f() {
///     %c0 = arith.constant 0 : index
///     %c1 = arith.constant 1 : index
///     %c10 = arith.constant 10 : index
///     %c4 = arith.constant 4 : index
///     scf.for %arg0 = %c0 to %c10 step %c4 {
///       %0 = arith.addi %arg0, %c4 : index
///       %1 = arith.minsi %0, %c10 : index
///       scf.for %arg1 = %arg0 to %1 step %c1 {
///         vector.print %arg1 : index
///       }
///     }
///     return
///   }")?;
/// # assert_eq!(module.to_string(), expected.to_string());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn strip_mine(
    rewriter: &mut Rewriter<'_>,
    op: ForOp,
    size: u64,
) -> Result<StripMined, Declined> {
    let arithmetic = Arithmetic::new(rewriter, op);
    let trips = Trips::of(&arithmetic, rewriter, op.bounds(rewriter))?;
    match size {
        0 => return Err(Declined::ZeroFactor),
        1 => return Err(Declined::NothingToDo("a strip of one trip is the loop's own body")),
        _ if trips.count.range.max <= size.into() => {
            return Err(Declined::NothingToDo("all trips fit one strip"));
        }
        _ => {}
    }
    Ok(StripMined { outer: strip_mine_around(rewriter, op, op, size)?, inner: op })
}

/// Cuts `op` into strips, and puts the loop over them around `nest`, which is `op` or holds it.
/// The bounds of `op` must be defined, and sound, in front of `nest`. Returns the new loop.
pub(in crate::transform) fn strip_mine_around(
    rewriter: &mut Rewriter<'_>,
    nest: ForOp,
    op: ForOp,
    size: u64,
) -> Result<ForOp, Declined> {
    let arithmetic = Arithmetic::new(rewriter, nest);
    let strips = Trips::of(&arithmetic, rewriter, op.bounds(rewriter))?.tiles(size);
    let (inits, location) = (Values::from_slice(nest.inits(rewriter)), op.location(rewriter));
    let outer = empty_loop_like(
        &mut rewriter.before(nest).with_location(location),
        op,
        strips.outer,
        &inits,
    )?;
    let (body, results) = (outer.body(rewriter), Values::from_slice(outer.results(rewriter)));
    rewriter.replace_all_op_uses_with(nest, &results)?;
    rewriter.move_op(nest, InsertPoint::End(body))?;
    let yielded = Values::from_slice(nest.results(rewriter));
    scf::yield_values(&mut rewriter.at_end(body), &yielded);
    let strip = strips.group(strips.outer.induction_var(outer.induction_var(rewriter)));
    let bounds = strip.emit(&mut rewriter.before(nest));
    op.set_bounds(rewriter, bounds)?;
    for index in 0..inits.len() {
        let carried = outer.iter_args(rewriter)[index];
        nest.set_init(rewriter, index, carried)?;
    }
    Ok(outer)
}

pub(super) fn pass() -> Pass {
    const SIZE: PassOption<u64> = PassOption::new("size", "8", "the trips of a strip");
    let pass =
        Pass::new("scf-for-loop-strip-mine", "Cuts the innermost loops into strips", |run| {
            let size = run.option(SIZE);
            run.each_innermost_loop(|rewriter, op| strip_mine(rewriter, op, size));
            Ok(())
        });
    pass.option(SIZE)
}
