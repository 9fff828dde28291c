//! `scf.for` to `scf.parallel`, with its reductions.

use crate::analysis::{Interval, Reduction};
use crate::ir::{Module, Op, Value, Values, WalkOrder};
use crate::rewrite::Rewriter;
use crate::scf::{self, ForOp, ParallelOp};
use crate::transform::copies::{keep_details, move_trip};
use crate::transform::legality::{combine, loosen, neutral, reductions};
use crate::transform::number::Arithmetic;
use crate::transform::trips::Trips;
use crate::transform::{Declined, Legality, Pass};

pub(super) fn pass() -> Pass {
    let summary = "Turns the loops whose trips are independent into scf.parallel";
    Pass::new("scf-for-to-parallel", summary, |run| {
        let legality = &mut Legality::proven();
        run.each_loop(WalkOrder::Pre, |rewriter, op| for_to_parallel(rewriter, op, legality));
        Ok(())
    })
}

/// Replaces `op`, which must carry no dependence and only reductions, by an `scf.parallel`.
///
/// That counts in `index`, so another induction variable is cast, or computed from the trip.
///
/// ```
/// use loopwright::transform::{Legality, for_to_parallel};
/// use loopwright::{Rewriter, scf::ForOp};
///
/// let mut module = loopwright::parse(
///     "func.func @sum(%a: memref<?xi32>, %n: index, %start: i32) -> i32 {
///        %c0 = arith.constant 0 : index
///        %c1 = arith.constant 1 : index
///        %sum = scf.for %i = %c0 to %n step %c1 iter_args(%acc = %start) -> i32 {
///          %item = memref.load %a[%i] : memref<?xi32>
///          %next = arith.addi %acc, %item : i32
///          scf.yield %next : i32
///        }
///        return %sum : i32
///      }",
/// )?;
/// let op = module.find::<ForOp>().next().unwrap();
/// for_to_parallel(&mut Rewriter::new(&mut module), op, &mut Legality::proven())?;
/// assert!(module.to_string().contains(
///     "
///     %0 = scf.parallel (%arg3) = (%c0) to (%arg1) step (%c1) init (%arg2) -> i32 {
///       %1 = memref.load %arg0[%arg3] : memref<?xi32>
///       scf.reduce(%1 : i32) {
///       ^bb0(%arg4: i32, %arg5: i32):
///         %2 = arith.addi %arg4, %arg5 : i32
///         scf.reduce.return %2 : i32
///       }
///     }"
/// ));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn for_to_parallel(
    rewriter: &mut Rewriter<'_>,
    op: ForOp,
    legality: &mut Legality,
) -> Result<ParallelOp, Declined> {
    let arithmetic = Arithmetic::new(rewriter, op);
    let trips = Trips::of(&arithmetic, rewriter, op.bounds(rewriter))?;
    let carried = reductions(rewriter, op)?;
    legality.require(rewriter, op, |dependence| dependence.carrier() != Some(0))?;

    rewriter.transaction(|rewriter| {
        loosen(rewriter, &carried)?;
        let inits = Values::from_slice(op.inits(rewriter));
        let mut starts = inits.clone();
        for (index, reduction) in carried.iter().enumerate() {
            match opening(rewriter, op, index, reduction) {
                Some((combiner, other)) => rewriter.replace_op(combiner, &[other])?,
                None => {
                    starts[index] = neutral(&mut rewriter.before(op), reduction.kind, inits[index])?
                }
            }
        }

        // Only an unsigned loop of 64 bits can reach values that `index` has not.
        let index = arithmetic.index(0);
        let signed = index.read_as(false);
        let end = trips.upper.range + trips.step.range - 1.into();
        let counts =
            trips.ty.unsigned && !trips.lower.range.union(end.within(trips.ty.into())).fits(signed);
        let [lower, upper, step] = match counts {
            // No run ends that makes more trips than `index` can count.
            true => [index, trips.count.within(Interval::new(0, signed.max())), index + 1],
            false => [trips.lower, trips.upper, trips.step],
        }
        .map(|part| part.cast(index).emit(&mut rewriter.before(op)));
        let bounds = scf::Bounds::new(lower, upper, step);
        let new = ParallelOp::create(&mut rewriter.before(op), &[bounds], &inits);
        keep_details(rewriter, *op, *new)?;

        let (body, point) = (new.body(rewriter), new.induction_vars(rewriter)[0]);
        let point = arithmetic.inner(point, index, signed.into()).cast(trips.lower);
        let induction = if counts { trips.value_at(point) } else { point };
        let b = &mut rewriter.at_end(body);
        let parts = move_trip(b, op, induction, &starts)?;
        scf::reduce(b, &parts, |b, index, left, right| {
            combine(b, carried[index].kind, [left, right])
        });
        rewriter.replace_op_with_op(op, new)?;
        Ok(new)
    })
}

/// The op that first combines the iter_arg at `index`, and its other operand, which a trip can
/// then start from.
fn opening(module: &Module, op: ForOp, index: usize, of: &Reduction) -> Option<(Op, Value)> {
    let used = op.iter_args(module)[index].single_use(module)?;
    (used.op.name(module) == of.kind.op_name())
        .then(|| (used.op, used.op.operand(module, 1 - used.index)))
}
