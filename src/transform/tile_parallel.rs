//! Tiling an `scf.parallel`.

use super::copies::{keep_details, substitute};
use super::number::{Arithmetic, Number};
use super::sequentialize::build_nest;
use super::trips::{Groups, Trips};
use super::{Declined, Pass, PassOption};
use crate::analysis::ReductionKind;
use crate::arith::{self, FastMathFlags};
use crate::ir::{Block, InsertPoint, Module, Op, Type, Types, Value, Values};
use crate::rewrite::{Builder, EditError, Mapping, Rewriter};
use crate::scf::{self, Bounds, IfOp, InductionType, ParallelOp};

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
/// appears only in the outer loop; one that fits a tile appears only in the inner loop.
///
/// Each tile starts its reductions from the neutral element. Where a reduction is not one `arith`
/// op that has one, the tiles run one after another and hand on their results.
///
/// @@tile_parallel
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
    if cuts.iter().all(|cut| cut.outer().is_none()) {
        return Err(Declined::NothingToDo("the whole box fits one tile"));
    } else if cuts.iter().all(|cut| matches!(cut, Cut::Outer(_))) {
        return Err(Declined::NothingToDo("a tile of one point is the loop's own body"));
    }
    let (reduce, inits) = (op.reduce_op(rewriter), Values::from_slice(op.inits(rewriter)));
    let neutrals = (0..inits.len()).map(|at| Neutral::of(rewriter, reduce.combiner(rewriter, at)));
    let neutrals: Option<Vec<Neutral>> = neutrals.collect();
    if neutrals.is_none() && edge == TileEdge::Guarded {
        return Err(Declined::Shape("a guarded tile needs a neutral element for each reduction"));
    }

    let b = &mut rewriter.before(op);
    let bounds: Vec<Bounds> =
        cuts.iter().filter_map(Cut::outer).map(|trips| trips.emit(b)).collect();
    let (outer, block, variables, starts) = match &neutrals {
        Some(neutrals) => {
            let starts: Values = neutrals.iter().map(|neutral| neutral.emit(b)).collect();
            let outer = ParallelOp::create(b, &bounds, &inits);
            (*outer, outer.body(b), Values::from_slice(outer.induction_vars(b)), starts)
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
            _ if trips.count.range.max <= size.into() => Ok(Self::Inner(trips)),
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

/// The value that a reduction combines with any other to that other.
#[derive(Clone, Copy)]
enum Neutral {
    Integer(Type, i64),
    Float(Type, f64),
}

impl Neutral {
    fn of(module: &Module, combiner: Block) -> Option<Self> {
        use ReductionKind::*;
        let (op, arguments) = (combiner.first_op(module)?, combiner.arguments(module));
        let terminator = combiner.terminator(module);
        let is_plain = op.next(module) == Some(terminator)
            && terminator.operands(module) == op.results(module)
            && arguments.iter().all(|argument| op.operands(module).contains(argument))
            && arith::overflow_flags(module, op).is_empty();
        let kind = ReductionKind::named(op.name(module)).filter(|_| is_plain)?;
        let ty = arguments[0].ty(module);
        let element = ty.element_or_self(module);
        if ty != element && !ty.is_vector(module) {
            return None;
        }
        let integer = |number: fn(InductionType) -> i128| {
            Some(Self::Integer(ty, number(InductionType::of(module, element, false)?) as i64))
        };
        let float = |number, forbidden| {
            let is_allowed = !arith::fastmath_flags(module, op).intersects(forbidden);
            let is_common = [Type::F16, Type::BF16, Type::F32, Type::F64].contains(&element);
            (is_allowed && is_common).then_some(Self::Float(ty, number))
        };
        match kind {
            AddI | OrI | XorI | MaxUI => integer(|_| 0),
            MulI => integer(|_| 1),
            AndI | MinUI => integer(|_| -1),
            MinSI => integer(InductionType::max),
            MaxSI => integer(InductionType::min),
            AddF => float(-0.0, FastMathFlags::empty()),
            MulF => float(1.0, FastMathFlags::empty()),
            MinimumF => float(f64::INFINITY, FastMathFlags::NINF),
            MaximumF => float(f64::NEG_INFINITY, FastMathFlags::NINF),
            MinNumF | MaxNumF => float(f64::NAN, FastMathFlags::NNAN),
        }
    }

    fn emit(self, b: &mut Builder<'_>) -> Value {
        match self {
            Self::Integer(ty, number) => arith::constant_int(b, ty, number),
            Self::Float(ty, number) => arith::constant_float(b, ty, number),
        }
    }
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
