//! Tiling: a perfect nest runs box by box.

use rustc_hash::FxHashSet;

use super::triangle::Triangle;
use crate::analysis::Dependence;
use crate::ir::WalkOrder;
use crate::rewrite::Rewriter;
use crate::scf::ForOp;
use crate::transform::band::{Band, LoopSet, MAX_BAND, nest_from};
use crate::transform::bounds::strip_mine_around;
use crate::transform::legality::{loosen, reductions};
use crate::transform::number::Arithmetic;
use crate::transform::trips::Trips;
use crate::transform::{Declined, Legality, Pass, PassOption};

const SIZES: PassOption<Vec<u64>> = PassOption::new(
    "sizes",
    "32,32,32",
    "the trips of a tile in each loop, outermost first; 0 leaves a loop whole",
);

pub(super) fn pass() -> Pass {
    Pass::new("scf-for-loop-tiling", "Runs each perfect nest box by box", |run| {
        let (sizes, legality) = (run.option(SIZES), &mut Legality::proven());
        let mut settled = FxHashSet::default();
        for op in run.loops::<ForOp>(WalkOrder::Pre) {
            if settled.contains(&op) {
                continue;
            }
            let nest: Vec<ForOp> = nest_from(run, op).take(MAX_BAND + 1).collect();
            let sizes = &sizes[..sizes.len().min(nest.len())];
            let tiled = run.attempt(op, |rewriter, op| tile(rewriter, op, sizes, legality));
            // What is left of a nest is tried again, but not just to cut one loop into strips.
            if tiled.is_some() || nest.len() == 2 && sizes.len() == 2 {
                settled.extend(nest);
            }
        }
        Ok(())
    })
    .option(SIZES)
}

/// The loops that [`tile`] leaves, each list outermost first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tiled {
    /// The new loops over tiles: one for each loop that was cut.
    pub tiles: Vec<ForOp>,
    /// The original loops, which now run within one tile.
    pub points: Vec<ForOp>,
}

/// Tiles the perfect nest that starts with `outer`, with one size, in trips, for each loop.
///
/// A loop stays whole where its size is 0 or covers all its trips. The others need bounds that do
/// not depend on the nest, except that one may start or end at an outer induction variable plus a
/// constant, where both step by 1. Unless only `outer` is cut, iter_args must be reductions.
///
/// ```
/// use loopwright::transform::{Legality, tile};
/// use loopwright::{Rewriter, scf::ForOp};
///
/// let mut module = loopwright::parse(
///     "func.func @clear(%a: memref<64x50xf32>, %zero: f32) {
///        %c0 = arith.constant 0 : index
///        %c1 = arith.constant 1 : index
///        %c50 = arith.constant 50 : index
///        %c64 = arith.constant 64 : index
///        scf.for %i = %c0 to %c64 step %c1 {
///          scf.for %j = %c0 to %c50 step %c1 {
///            memref.store %zero, %a[%i, %j] : memref<64x50xf32>
///          }
///        }
///        return
///      }",
/// )?;
/// let outer = module.find::<ForOp>().next().unwrap();
/// tile(&mut Rewriter::new(&mut module), outer, &[8, 16], &mut Legality::proven())?;
/// assert!(module.to_string().contains(
///     "
///     scf.for %arg2 = %c0 to %c64 step %c8 {
///       %0 = arith.addi %arg2, %c8 : index
///       %c16 = arith.constant 16 : index
///       scf.for %arg3 = %c0 to %c50 step %c16 {
///         %1 = arith.addi %arg3, %c16 : index
///         %2 = arith.minsi %1, %c50 : index
///         scf.for %arg4 = %arg2 to %0 step %c1 {
///           scf.for %arg5 = %arg3 to %2 step %c1 {
///             memref.store %arg1, %arg0[%arg4, %arg5] : memref<64x50xf32>"
/// ));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn tile(
    rewriter: &mut Rewriter<'_>,
    outer: ForOp,
    sizes: &[u64],
    legality: &mut Legality,
) -> Result<Tiled, Declined> {
    let band = Band::new(rewriter, outer, sizes.len())?;
    let (mut cut, mut passed, mut whole): (_, _, LoopSet) = (vec![], vec![0; sizes.len()], 0);
    let mut triangle = None;
    for (at, (op, &size)) in band.loops.iter().zip(sizes).enumerate() {
        let arithmetic = Arithmetic::new(rewriter, outer);
        let most = Trips::of(&arithmetic, rewriter, op.bounds(rewriter))?.count.range.max;
        if size == 0 || most <= size.into() {
            whole |= 1 << at;
        } else {
            if band.needs[at] != 0
                && triangle.replace(Triangle::new(rewriter, &band, at)?).is_some()
            {
                return Err(Declined::DependentBounds);
            }
            passed[at] = whole;
            cut.push((at, size));
        }
    }
    let carried = match cut[..] {
        [] => return Err(Declined::NothingToDo("all trips fit one tile")),
        [(0, 1)] => return Err(Declined::NothingToDo("a tile of one trip is the loop's own body")),
        [(0, _)] => Vec::new(),
        _ => {
            let carried = reductions(rewriter, outer)?;
            legality.require(rewriter, outer, |of| band.holds(of) && is_kept(of, &cut))?;
            carried
        }
    };
    rewriter.transaction(|rewriter| {
        loosen(rewriter, &carried)?;
        band.prepare(rewriter, &passed)?;
        let around = |&(at, size): &(usize, u64)| {
            let cut = |rewriter: &mut Rewriter<'_>| {
                strip_mine_around(rewriter, outer, band.loops[at], size)
            };
            match triangle.filter(|_| band.needs[at] != 0) {
                Some(triangle) => triangle.cut(rewriter, outer, cut),
                None => cut(rewriter),
            }
        };
        let tiles = cut.iter().map(around).collect::<Result<_, _>>()?;
        Ok(Tiled { tiles, points: band.loops.clone() })
    })
}

/// Whether the sink lies in no earlier tile than the source.
fn is_kept(dependence: &Dependence, cut: &[(usize, u64)]) -> bool {
    let mut distances = cut.iter().map(|&(at, size)| (dependence.distances[at].min, size));
    let decisive = distances.find(|&(least, size)| !(0..size.into()).contains(&i128::from(least)));
    decisive.is_none_or(|(least, _)| least > 0)
}
