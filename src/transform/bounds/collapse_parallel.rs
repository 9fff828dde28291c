//! Merging dimensions of an `scf.parallel`.

use crate::ir::{InsertPoint, Values, WalkOrder};
use crate::rewrite::Rewriter;
use crate::scf::{Bounds, ParallelOp};
use crate::transform::copies::{keep_details, substitute};
use crate::transform::number::{Arithmetic, Number};
use crate::transform::trips::{Grid, Trips};
use crate::transform::{Declined, Pass, PassOption};

/// Replaces `op` by a loop with one dimension for each of `groups`, which name each old dimension
/// once, the slowest of a group first. Returns it unless it is known to be empty. A group is taken
/// to have fewer than 2^63 points.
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
/// collapse_parallel(rewriter, op, &[[0, 1]])?;
/// let expected = parse("
///   func.func @f(%arg0: memref<4x8xf32>, %arg1: f32) {
///     %c0 = arith.constant 0 : index
///     %c1 = arith.constant 1 : index
///     %c4 = arith.constant 4 : index
///     %c8 = arith.constant 8 : index
///     %c32 = arith.constant 32 : index
///     scf.parallel (%arg2) = (%c0) to (%c32) step (%c1) {
///       %0 = arith.divui %arg2, %c8 : index
///       %1 = arith.remui %arg2, %c8 : index
///       memref.store %arg1, %arg0[%0, %1] : memref<4x8xf32>
///       scf.reduce
///     }
///     return
///   }")?;
/// # assert_eq!(module.to_string(), expected.to_string());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn collapse_parallel(
    rewriter: &mut Rewriter<'_>,
    op: ParallelOp,
    groups: &[impl AsRef<[usize]>],
) -> Result<Option<ParallelOp>, Declined> {
    let groups: Vec<&[usize]> = groups.iter().map(AsRef::as_ref).collect();
    let (bounds, mut named) = (op.bounds(rewriter), groups.concat());
    let is_in_order = named.iter().copied().eq(0..bounds.len());
    if is_in_order && groups.len() == bounds.len() {
        return Err(Declined::NothingToDo("no dimensions are merged or moved"));
    }
    named.sort_unstable();
    if !named.into_iter().eq(0..bounds.len()) || groups.iter().any(|group| group.is_empty()) {
        return Err(Declined::Argument("the groups do not name each dimension once"));
    }
    let arithmetic = Arithmetic::new(rewriter, op);
    let dimensions = bounds.iter().map(|&bounds| Trips::of(&arithmetic, rewriter, bounds));
    let dimensions: Vec<Trips<'_>> = dimensions.collect::<Result<_, _>>()?;
    let grid =
        |group: &&[usize]| Grid::new(&Vec::from_iter(group.iter().map(|&at| dimensions[at])));
    let mut grids: Vec<Grid<'_>> = groups.iter().map(grid).collect::<Result<_, _>>()?;
    if !is_in_order {
        // An empty dimension must still keep the later ones from running: they may be endless.
        let others = groups[1..].iter().copied().flatten().map(|&at| dimensions[at].runs());
        let (runs, first) =
            (others.fold(arithmetic.boolean(true), Number::and), &mut grids[0].flat);
        first.upper = runs.select(first.upper, first.lower);
    }

    let inits = Values::from_slice(op.inits(rewriter));
    if grids.iter().any(|grid| grid.flat.count.known() == Some(0)) {
        rewriter.replace_op(op, &inits)?;
        return Ok(None);
    }
    let b = &mut rewriter.before(op);
    let bounds: Vec<Bounds> = grids.iter().map(|grid| grid.flat.emit(b)).collect();
    let new = ParallelOp::create(b, &bounds, &inits);
    keep_details(b, *op, *new)?;
    let (old_body, body) = (op.body(b), new.body(b));
    let b = &mut rewriter.at_end(body);
    for (index, (group, grid)) in groups.iter().zip(&grids).enumerate() {
        let point = grid.point(grid.flat.induction_var(body.argument(b, index)));
        for (&dimension, induction) in group.iter().zip(point) {
            let variable = old_body.argument(b, dimension);
            substitute(b, variable, induction)?;
        }
    }
    rewriter.splice_ops(old_body, InsertPoint::End(body))?;
    rewriter.replace_op_with_op(op, new)?;
    Ok(Some(new))
}

pub(super) fn pass() -> Pass {
    const GROUPS: [PassOption<Vec<usize>>; 3] = [
        PassOption::new(
            "collapsed-indices-0",
            "",
            "the dimensions that become the first; by default all",
        ),
        PassOption::new("collapsed-indices-1", "", "those that become the second"),
        PassOption::new("collapsed-indices-2", "", "those that become the third"),
    ];
    let summary = "Merges the dimensions of each parallel loop";
    let pass = Pass::new("scf-parallel-loop-collapsing", summary, |run| {
        let mut groups = Vec::from(GROUPS.map(|group| run.option(group)));
        groups.retain(|group| !group.is_empty());
        run.each_loop(WalkOrder::Pre, |rewriter, op: ParallelOp| {
            let all = [Vec::from_iter(0..op.induction_vars(rewriter).len())];
            collapse_parallel(rewriter, op, if groups.is_empty() { &all } else { &groups })
        });
        Ok(())
    });
    GROUPS.into_iter().fold(pass, Pass::option)
}
