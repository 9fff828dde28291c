//! Tiling an `scf.parallel`.

use crate::analysis::ReductionKind;
use crate::arith;
use crate::ir::{Block, InsertPoint, Module, Op, Types, Value, Values};
use crate::rewrite::{Builder, EditError, Mapping, Rewriter};
use crate::scf::{self, Bounds, IfOp, InductionType, ParallelOp};
use crate::transform::copies::{keep_details, substitute};
use crate::transform::form::build_nest;
use crate::transform::legality::neutral;
use crate::transform::number::{Arithmetic, Number};
use crate::transform::trips::{Groups, Trips};
use crate::transform::{Declined, Pass, PassOption};

/// How the loop within a tile stops at the edge of the box.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TileEdge {
    /// Its upper bounds are minima.
    #[default]
    Clipped,
    /// Its bounds are constants, and its body is under an `scf.if`.
    Guarded,
}

/// The loops that [`tile_parallel`] leaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TiledParallel {
    /// The `scf.parallel` over the tiles, or the outermost `scf.for` over them.
    pub outer: Op,
    /// The loop within a tile.
    pub inner: ParallelOp,
}

/// Cuts the box of `op` into tiles of `sizes` trips. A dimension without a size has size 1, and
/// appears only in the outer loop; one that surely fills one tile appears only in the inner loop.
///
/// Each tile starts its reductions from the neutral element. Where a reduction is not one `arith`
/// op that has one, the tiles run one after another and hand on their results.
///
/// ```
/// # use loopwright::{Rewriter, parse, scf::ParallelOp, transform::*};
/// let mut module = parse("
///   func.func @f(%a: memref<4x8xf32>, %x: f32) {
///     %c0 = arith.constant 0 : index
///     %c1 = arith.constant 1 : index
///     %c4 = arith.constant 4 : index
///     %c8 = arith.constant 8 : index
///     scf.parallel (%i, %j) = (%c0, %c0) to (%c4, %c8) step (%c1, %c1) {
///       memref.store %x, %a[%i, %j] : memref<4x8xf32>
///     }
///     return
///   }")?;
/// # let op: ParallelOp = module.find().next().unwrap();
/// # let rewriter = &mut Rewriter::new(&mut module);
/// tile_parallel(rewriter, op, &[2, 4], TileEdge::Clipped)?;
/// let expected = parse("
///   func.func @f(%arg0: memref<4x8xf32>, %arg1: f32) {
///     %c0 = arith.constant 0 : index
///     %c1 = arith.constant 1 : index
///     %c4 = arith.constant 4 : index
///     %c8 = arith.constant 8 : index
///     %c2 = arith.constant 2 : index
///     scf.parallel (%arg2, %arg3) = (%c0, %c0) to (%c4, %c8) step (%c2, %c4) {
///       %0 = arith.addi %arg2, %c2 : index
///       %1 = arith.addi %arg3, %c4 : index
///       scf.parallel (%arg4, %arg5) = (%arg2, %arg3) to (%0, %1) step (%c1, %c1) {
///         memref.store %arg1, %arg0[%arg4, %arg5] : memref<4x8xf32>
///         scf.reduce
///       }
///       scf.reduce
///     }
///     return
///   }")?;
/// # assert_eq!(module.to_string(), expected.to_string());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn tile_parallel(
    rewriter: &mut Rewriter<'_>,
    op: ParallelOp,
    sizes: &[u64],
    edge: TileEdge,
) -> Result<TiledParallel, Declined> {
    let arithmetic = Arithmetic::new(rewriter, op);
    let sizes = sizes.iter().copied().chain(std::iter::repeat(1));
    let cut = |(bounds, size)| Cut::new(Trips::of(&arithmetic, rewriter, bounds)?, size);
    let cuts: Vec<Cut<'_>> =
        op.bounds(rewriter).into_iter().zip(sizes).map(cut).collect::<Result<_, _>>()?;
    if cuts.iter().all(|cut| cut.outer().is_none_or(|outer| outer.count.range.max <= 1)) {
        return Err(Declined::NothingToDo("the whole box fits one tile"));
    } else if cuts.iter().all(|cut| matches!(cut, Cut::Outer(_))) {
        return Err(Declined::NothingToDo("a tile of one point is the loop's own body"));
    }
    let (reduce, inits) = (op.reduce_op(rewriter), Values::from_slice(op.inits(rewriter)));
    let neutrals = rewriter.transaction(|rewriter| {
        let start = |(index, &init)| {
            let kind = kind_of(rewriter, reduce.combiner(rewriter, index));
            neutral(&mut rewriter.before(op), kind.ok_or(Declined::NoNeutralValue)?, init)
        };
        inits.iter().enumerate().map(start).collect::<Result<Values, _>>()
    });
    let neutrals = neutrals.ok();
    if neutrals.is_none() && edge == TileEdge::Guarded {
        return Err(Declined::Shape("a guarded tile needs a neutral element for each reduction"));
    }

    let b = &mut rewriter.before(op);
    let bounds: Vec<Bounds> =
        cuts.iter().filter_map(Cut::outer).map(|trips| trips.emit(b)).collect();
    let (outer, block, variables, starts) = match &neutrals {
        Some(starts) => {
            let outer = ParallelOp::create(b, &bounds, &inits);
            (*outer, outer.body(b), Values::from_slice(outer.induction_vars(b)), starts.clone())
        }
        None => {
            let nest = build_nest(b, &bounds, &inits);
            let (last, variables) =
                (nest[nest.len() - 1], nest.iter().map(|op| op.induction_var(b)));
            (*nest[0], last.body(b), variables.collect(), last.iter_args(b).into())
        }
    };
    keep_details(b, *op, outer)?;
    let b = &mut rewriter.at_end(block);
    let inner = build_tile(b, op, &cuts, &variables, &starts, edge)?;
    let results = Values::from_slice(inner.results(b));
    if neutrals.is_some() {
        let copy = b.clone_op(reduce, &mut Mapping::new());
        b.set_operands(copy, &results)?;
    } else {
        scf::yield_values(b, &results);
    }
    rewriter.replace_op_with_op(op, outer)?;
    Ok(TiledParallel { outer, inner })
}

/// Where the trips of one dimension go.
enum Cut<'a> {
    Outer(Trips<'a>),
    Inner(Trips<'a>),
    Both(Box<Groups<'a>>, i128),
}

impl<'a> Cut<'a> {
    fn new(trips: Trips<'a>, size: u64) -> Result<Self, Declined> {
        match size {
            0 => Err(Declined::ZeroFactor),
            1 => Ok(Self::Outer(trips)),
            // A dimension that may be empty stays ahead of the later ones, which may be endless.
            _ if trips.count.range.min > 0 && trips.count.range.max <= size.into() => {
                Ok(Self::Inner(trips))
            }
            _ if !InductionType::INDEX.holds(size.into()) => {
                Err(Declined::Argument("a size is no index"))
            }
            _ => Ok(Self::Both(trips.tiles(size).into(), size.into())),
        }
    }

    fn outer(&self) -> Option<Trips<'a>> {
        match self {
            Self::Outer(trips) => Some(*trips),
            Self::Inner(_) => None,
            Self::Both(tiles, _) => Some(tiles.outer),
        }
    }
}

/// Builds the loop within the tile at `variables`, and moves the body of `op` into it.
fn build_tile<'a>(
    b: &mut Builder<'_>,
    op: ParallelOp,
    cuts: &[Cut<'a>],
    variables: &[Value],
    starts: &[Value],
    edge: TileEdge,
) -> Result<ParallelOp, EditError> {
    let (old_body, reduce, mut variables) = (op.body(b), op.reduce_op(b), variables.iter());
    // The old variable, the new loop's trips, and the tile's own if those count past it.
    let mut dimensions: Vec<(Value, Trips<'a>, Option<Trips<'a>>)> = Vec::new();
    for (index, cut) in cuts.iter().enumerate() {
        let old = old_body.argument(b, index);
        let at = cut.outer().and_then(|outer| Some(outer.induction_var(*variables.next()?)));
        match (cut, at) {
            (Cut::Both(tiles, size), Some(at)) => dimensions.push(match tiles.group(at) {
                tile if edge == TileEdge::Clipped => (old, tile, None),
                tile => (old, Trips::counting(at.constant(*size)), Some(tile)),
            }),
            (Cut::Inner(trips), _) => dimensions.push((old, *trips, None)),
            (_, at) => substitute(b, old, at.expect("an outer dimension has a variable"))?,
        }
    }
    let bounds: Vec<Bounds> = dimensions.iter().map(|dimension| dimension.1.emit(b)).collect();
    let inner = ParallelOp::create(b, &bounds, starts);
    keep_details(b, *op, *inner)?;
    let body = inner.body(b);
    let mut is_inside: Number<'a> = dimensions[0].1.count.arithmetic().boolean(true);
    for (index, &(old, trips, tile)) in dimensions.iter().enumerate() {
        let mut induction = trips.induction_var(body.argument(b, index));
        if let Some(tile) = tile {
            // What all points of a tile share is computed once, outside the inner loop.
            for shared in [tile.lower, tile.count].into_iter().filter(|it| it.known().is_none()) {
                shared.emit(&mut b.before(inner));
            }
            is_inside = is_inside.and(induction.less_than(tile.count));
            induction = tile.value_at(induction);
        }
        substitute(&mut b.at_end(body), old, induction)?;
    }
    let b = &mut b.at_end(body);
    if is_inside.known() == Some(1) {
        return b.splice_ops(old_body, InsertPoint::End(body)).map(|()| inner);
    }
    let (is_inside, types) = (is_inside.emit(b), b.types_of(starts).collect::<Types>());
    let guard = IfOp::create(b, is_inside, &types, !starts.is_empty());
    let (then, reduced) = (guard.then_block(b), Values::from_slice(reduce.operands(b)));
    b.move_op(reduce, InsertPoint::End(body))?;
    b.splice_ops(old_body, InsertPoint::End(then))?;
    scf::yield_values(&mut b.at_end(then), &reduced);
    if let Some(otherwise) = guard.else_block(b) {
        scf::yield_values(&mut b.at_end(otherwise), starts);
    }
    let results = Values::from_slice(guard.results(b));
    b.set_operands(reduce, &results).map(|()| inner)
}

/// How `combiner` combines two values, if it is one `arith` op that allows any order.
fn kind_of(module: &Module, combiner: Block) -> Option<ReductionKind> {
    let (op, terminator) = (combiner.first_op(module)?, combiner.terminator(module));
    let is_plain = op.next(module) == Some(terminator)
        && terminator.operands(module) == op.results(module)
        && combiner.arguments(module).iter().all(|argument| op.operands(module).contains(argument))
        && arith::overflow_flags(module, op).is_empty();
    ReductionKind::named(op.name(module)).filter(|_| is_plain)
}

pub(super) fn pass() -> Pass {
    const SIZES: PassOption<Vec<u64>> =
        PassOption::new("parallel-loop-tile-sizes", "8,8", "the trips of a tile, by dimension")
            .alias("sizes");
    const GUARDED: PassOption<bool> = PassOption::new(
        "no-min-max-bounds",
        "false",
        "give a tile constant bounds, and guard its body",
    );
    let pass = Pass::new("scf-parallel-loop-tiling", "Tiles the innermost parallel loops", |run| {
        let sizes = run.option(SIZES);
        let edge = if run.option(GUARDED) { TileEdge::Guarded } else { TileEdge::Clipped };
        run.each_innermost_loop(|rewriter, op| tile_parallel(rewriter, op, &sizes, edge));
        Ok(())
    });
    pass.option(SIZES).option(GUARDED)
}
