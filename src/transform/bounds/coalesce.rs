//! Coalescing a perfect nest of `scf.for` into one loop.

use crate::analysis::{Effects, is_never_poison};
use crate::ir::{Module, Op, Values, WalkOrder};
use crate::rewrite::Rewriter;
use crate::scf::ForOp;
use crate::transform::band::hands_through;
use crate::transform::copies::{add_attributes, build_loop, move_trip, substitute};
use crate::transform::invariant::Invariants;
use crate::transform::number::Arithmetic;
use crate::transform::trips::{Grid, Trips};
use crate::transform::{Declined, Pass, PassOption};

/// Merges `op` and the loops perfectly nested in it, at most `depth` in all, into one loop, which
/// it returns unless that is known to make at most one trip.
///
/// It stops above the first loop whose bounds vary, that is not alone among ops without effects, or
/// that does not carry just the values of the loop around it. The new loop counts in the type of
/// `op` where that surely holds the number of trips, and else in `index`. A nest is taken to make
/// fewer than 2^63 trips.
///
/// ```
/// # use loopwright::{Rewriter, parse, scf::ForOp, transform::*};
/// let mut module = parse("
///   func.func @f(%a: memref<4x8xf32>, %x: f32) {
///     %c0 = arith.constant 0 : index
///     %c1 = arith.constant 1 : index
///     %c4 = arith.constant 4 : index
///     %c8 = arith.constant 8 : index
///     scf.for %i = %c0 to %c4 step %c1 {
///       scf.for %j = %c0 to %c8 step %c1 {
///         memref.store %x, %a[%i, %j] : memref<4x8xf32>
///       }
///     }
///     return
///   }")?;
/// # let op: ForOp = module.find().next().unwrap();
/// # let rewriter = &mut Rewriter::new(&mut module);
/// coalesce(rewriter, op, 2)?;
/// let expected = parse("
///   func.func @f(%arg0: memref<4x8xf32>, %arg1: f32) {
///     %c0 = arith.constant 0 : index
///     %c1 = arith.constant 1 : index
///     %c4 = arith.constant 4 : index
///     %c8 = arith.constant 8 : index
///     %c32 = arith.constant 32 : index
///     scf.for %arg2 = %c0 to %c32 step %c1 {
///       %0 = arith.divui %arg2, %c8 : index
///       %1 = arith.remui %arg2, %c8 : index
///       memref.store %arg1, %arg0[%0, %1] : memref<4x8xf32>
///     }
///     return
///   }")?;
/// # assert_eq!(module.to_string(), expected.to_string());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn coalesce(
    rewriter: &mut Rewriter<'_>,
    op: ForOp,
    depth: usize,
) -> Result<Option<ForOp>, Declined> {
    if depth < 2 {
        return Err(Declined::NothingToDo("it takes two loops to coalesce"));
    }
    let arithmetic = Arithmetic::new(rewriter, op);
    let (mut invariants, mut effects) = (Invariants::new(op), Effects::new());
    let mut nest = vec![op];
    let mut dimensions = vec![Trips::of(&arithmetic, rewriter, op.bounds(rewriter))?];
    let mut reached = dimensions[0].runs();
    while nest.len() < depth {
        let inner =
            only_inner_loop(rewriter, nest[nest.len() - 1], &mut effects).and_then(|inner| {
                let bounds = inner.bounds(rewriter);
                let trips = Trips::guarded(reached, rewriter, bounds)?;
                match invariants.admit(rewriter, &bounds.values()) {
                    true => Ok((inner, bounds, trips)),
                    false => Err(Declined::Shape("the bounds of the inner loop vary")),
                }
            });
        let (inner, bounds, mut trips) = match inner {
            Err(reason) if nest.len() == 1 => return Err(reason),
            Err(_) => break,
            Ok(inner) => inner,
        };
        let is_defined = |bound| is_never_poison(rewriter, bound);
        if trips.count.known().is_none() && !(is_defined(bounds.lower) && is_defined(bounds.upper))
        {
            trips.count = reached.select(trips.count, 0);
        }
        reached = reached.and(trips.runs());
        nest.push(inner);
        dimensions.push(trips);
    }
    let grid = Grid::new(&dimensions)?;

    invariants.hoist(rewriter, &arithmetic)?;
    let inits = Values::from_slice(op.inits(rewriter));
    let (new, results) =
        build_loop(&mut rewriter.before(op), op, grid.flat, &inits, |b, at, carried| {
            let (point, here) = (grid.point(at), b.insertion_point());
            for (pair, &induction) in nest.windows(2).zip(&point) {
                let variable = pair[0].induction_var(b);
                substitute(b, variable, induction)?;
                let ops: Vec<Op> = pair[0].body(b).ops_without_terminator(b).collect();
                ops.into_iter()
                    .filter(|&op| op != *pair[1])
                    .try_for_each(|op| b.move_op(op, here))?;
            }
            move_trip(b, nest[nest.len() - 1], point[nest.len() - 1], carried)
        })?;
    if let Some(new) = new {
        nest[1..].iter().try_for_each(|&inner| add_attributes(rewriter, *inner, *new))?;
    }
    rewriter.replace_op(op, &results)?;
    Ok(new)
}

/// The loop in `outer`, if running the other ops there once for each of its trips changes nothing.
fn only_inner_loop(
    module: &Module,
    outer: ForOp,
    effects: &mut Effects,
) -> Result<ForOp, Declined> {
    let ops = outer.body(module).ops_without_terminator(module);
    let mut loops = ops.clone().filter_map(|op| op.downcast::<ForOp>(module));
    let inner = loops.next().ok_or(Declined::NothingToDo("the loop holds no other"))?;
    if loops.next().is_some()
        || ops.into_iter().any(|op| op != *inner && !effects.of_op(module, op).is_empty())
    {
        return Err(Declined::Shape("the inner loop is not alone among ops without effects"));
    }
    match hands_through(module, outer, inner) {
        true => Ok(inner),
        false => {
            Err(Declined::Shape("the loop does more than pass its iter_args through the inner one"))
        }
    }
}

pub(super) fn pass() -> Pass {
    const DEPTH: PassOption<Option<usize>> =
        PassOption::new("depth", "", "the most loops that become one");
    let pass =
        Pass::new("scf-for-loop-coalescing", "Merges each perfect nest into one loop", |run| {
            let depth = run.option(DEPTH).unwrap_or(usize::MAX);
            run.each_loop(WalkOrder::Pre, |rewriter, op| coalesce(rewriter, op, depth));
            Ok(())
        });
    pass.option(DEPTH)
}
