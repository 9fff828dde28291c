//! Interchange: the loops of a perfect nest in another order.

use rustc_hash::FxHashSet;

use super::triangle::Triangle;
use crate::ir::{Location, Op, Values, WalkOrder};
use crate::rewrite::{EditError, Rewriter};
use crate::scf::ForOp;
use crate::transform::band::{Band, LoopSet, inner_loop};
use crate::transform::legality::{loosen, reductions};
use crate::transform::{Declined, Legality, Pass, PassError, PassOption};

const ORDER: PassOption<Vec<usize>> =
    PassOption::new("order", "1,0", "the old position of each loop, the new outermost first");

pub(super) fn pass() -> Pass {
    Pass::new("scf-for-loop-interchange", "Reorders the loops of each perfect nest", |run| {
        let (order, legality) = (run.option(ORDER), &mut Legality::proven());
        if !is_permutation(&order) {
            return Err(PassError::new(Location::UNKNOWN, Declined::InvalidOrder));
        }
        let mut settled = FxHashSet::default();
        for op in run.loops::<ForOp>(WalkOrder::Pre) {
            if settled.contains(&op) {
                continue;
            }
            match run.attempt(op, |rewriter, op| interchange(rewriter, op, &order, legality)) {
                Some(loops) => settled.extend(loops),
                // An innermost loop has been spoken of with its nest.
                None => {
                    settled.extend(inner_loop(run, op).filter(|&op| inner_loop(run, op).is_none()))
                }
            }
        }
        Ok(())
    })
    .option(ORDER)
}

fn is_permutation(order: &[usize]) -> bool {
    let mut sorted = order.to_vec();
    sorted.sort_unstable();
    sorted.into_iter().eq(0..order.len())
}

/// Reorders the perfect nest that starts with `outer`, and returns its loops in their new order.
///
/// `order` gives the old position of each loop, the new outermost first. The loops themselves move,
/// so their handles stay valid. Iter_args must be reductions. Where an outer loop may have no trip,
/// an `scf.if` keeps the nest from reaching a loop that it did not reach before.
///
/// A loop can pass one that its bounds depend on only in a swap of two loops with step 1, where
/// such a bound is the outer induction variable plus a constant.
///
/// ```
/// use loopwright::transform::{Legality, interchange};
/// use loopwright::{Rewriter, scf::ForOp};
///
/// let mut module = loopwright::parse(
///     "func.func @clear(%a: memref<8x4xf32>, %zero: f32) {
///        %c0 = arith.constant 0 : index
///        %c1 = arith.constant 1 : index
///        %c4 = arith.constant 4 : index
///        %c8 = arith.constant 8 : index
///        scf.for %j = %c0 to %c4 step %c1 {
///          scf.for %i = %c0 to %c8 step %c1 {
///            memref.store %zero, %a[%i, %j] : memref<8x4xf32>
///          }
///        }
///        return
///      }",
/// )?;
/// let outer = module.find::<ForOp>().next().unwrap();
/// interchange(&mut Rewriter::new(&mut module), outer, &[1, 0], &mut Legality::proven())?;
/// assert!(module.to_string().contains(
///     "
///     scf.for %arg2 = %c0 to %c8 step %c1 {
///       scf.for %arg3 = %c0 to %c4 step %c1 {
///         memref.store %arg1, %arg0[%arg2, %arg3] : memref<8x4xf32>
///       }
///     }"
/// ));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn interchange(
    rewriter: &mut Rewriter<'_>,
    outer: ForOp,
    order: &[usize],
    legality: &mut Legality,
) -> Result<Vec<ForOp>, Declined> {
    if !is_permutation(order) {
        return Err(Declined::InvalidOrder);
    }
    let mut loops = Band::new(rewriter, outer, order.len())?.loops;
    let Some(fixed) = order.iter().enumerate().position(|(new, &old)| new != old) else {
        return Err(Declined::NothingToDo("the loops are in that order"));
    };
    let order: Vec<usize> = order[fixed..].iter().map(|old| old - fixed).collect();
    let band = Band::new(rewriter, loops[fixed], order.len())?;

    let (mut passed, mut placed): (_, LoopSet) = (vec![0; order.len()], 0);
    for &old in &order {
        passed[old] = ((1 << old) - 1) & !placed;
        placed |= 1 << old;
    }
    let triangle = match passed.iter().zip(&band.needs).any(|(passed, needs)| passed & needs != 0) {
        true if order.len() == 2 => Some(Triangle::new(rewriter, &band, 1)?),
        true => return Err(Declined::DependentBounds),
        false => None,
    };
    let carried = reductions(rewriter, band.loops[0])?;
    legality.require(rewriter, band.loops[0], |dependence| {
        let mut reordered = order.iter().map(|&old| dependence.distances[old].min);
        band.holds(dependence) && reordered.find(|&least| least != 0).is_none_or(|least| least > 0)
    })?;

    rewriter.transaction(|rewriter| {
        loosen(rewriter, &carried)?;
        band.prepare(rewriter, &passed)?;
        let exchange = |rewriter: &mut Rewriter<'_>| Ok(relink(rewriter, &band, &order)?);
        match triangle {
            Some(triangle) => triangle.transpose(rewriter, exchange),
            None => exchange(rewriter),
        }
    })?;
    loops.splice(fixed.., order.iter().map(|&old| band.loops[old]));
    Ok(loops)
}

fn relink(rewriter: &mut Rewriter<'_>, band: &Band, order: &[usize]) -> Result<(), EditError> {
    let (old, last) = (&band.loops, order.len() - 1);
    let new: Vec<ForOp> = order.iter().map(|&at| old[at]).collect();
    let inits = Values::from_slice(old[0].inits(rewriter));
    for index in 0..inits.len() {
        let [from, to] = [old[0], new[0]].map(|op| op.result(rewriter, index));
        rewriter.replace_all_uses_with(from, to)?;
        let [from, to] = [old[last], new[last]].map(|op| op.iter_args(rewriter)[index]);
        rewriter.replace_all_uses_with(from, to)?;
    }
    let yielded = Values::from_slice(old[last].yielded(rewriter));
    let body: Vec<Op> = old[last].body(rewriter).ops_without_terminator(rewriter).collect();

    // The loops first become siblings, so that none moves into itself.
    old[1..].iter().try_for_each(|&op| rewriter.move_before(op, old[0]))?;
    for (level, &op) in new.iter().enumerate() {
        let end = op.yield_op(rewriter);
        let depth = |around: LoopSet| order.iter().rposition(|&at| around >> at & 1 == 1);
        for &(op, _) in band.between.iter().filter(|(_, around)| depth(*around) == Some(level)) {
            rewriter.move_before(op, end)?;
        }
        let inner = new.get(level + 1);
        match inner {
            Some(&inner) => rewriter.move_before(inner, end)?,
            None => body.iter().try_for_each(|&op| rewriter.move_before(op, end))?,
        }
        let handed_out = inner.map_or(&yielded[..], |inner| inner.results(rewriter));
        rewriter.set_operands(end, &Values::from_slice(handed_out))?;
        for (index, &init) in inits.iter().enumerate() {
            let around = level.checked_sub(1).map(|outer| new[outer].iter_args(rewriter)[index]);
            op.set_init(rewriter, index, around.unwrap_or(init))?;
        }
    }
    Ok(())
}
