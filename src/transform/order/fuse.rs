//! Fusion: two sibling loops over the same values become one.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::analysis::{Distance, Memory, Touch};
use crate::ir::{InsertPoint, Module, Op, OpView, Values, WalkOrder};
use crate::rewrite::{Builder, EditError, Rewriter};
use crate::scf::{ForOp, ParallelOp};
use crate::transform::band::same_bounds;
use crate::transform::copies::add_attributes;
use crate::transform::{Declined, Legality, Pass, PassRun};

/// The most ops between two loops.
const MAX_BETWEEN: usize = 256;
/// Two ops with more pairs of buffers than this are taken to conflict.
const MAX_COMPARISONS: usize = 1 << 16;
/// The most loops that a pass makes into one. Each fusion looks at all that was fused before.
const MAX_FUSED: usize = 32;

pub(super) fn pass() -> Pass {
    Pass::new("scf-for-loop-fusion", "Merges neighbouring loops over the same values", |run| {
        fuse_neighbours(run, fuse);
        Ok(())
    })
}

pub(super) fn parallel_pass() -> Pass {
    let summary = "Merges neighbouring parallel loops over the same box";
    Pass::new("scf-parallel-loop-fusion", summary, |run| {
        fuse_neighbours(run, fuse_parallel);
        Ok(())
    })
}

/// Goes from the outside in, as merging two loops makes neighbours of the loops in them.
fn fuse_neighbours<V: OpView>(
    run: &mut PassRun<'_>,
    fuse: fn(&mut Rewriter<'_>, V, V, &mut Legality) -> Result<V, Declined>,
) {
    let loops: Vec<V> = run.loops(WalkOrder::Pre);
    let mut waiting: FxHashSet<Op> = loops.iter().map(|&op| op.into()).collect();
    let legality = &mut Legality::proven();
    for mut first in loops {
        if !waiting.remove(&first.into()) {
            continue;
        }
        for _ in 1..MAX_FUSED {
            let later = std::iter::successors(first.into().next(run), |op| op.next(run));
            let next = later.take(MAX_BETWEEN + 1).find(|op| waiting.contains(op));
            let Some(second) = next.map(V::wrap) else { break };
            let attempt =
                |rewriter: &mut Rewriter<'_>, first| fuse(rewriter, first, second, legality);
            let Some(fused) = run.attempt(first, attempt) else { break };
            waiting.remove(&second.into());
            first = fused;
        }
    }
}

/// Merges `first` and its later sibling `second`, and returns the new loop.
///
/// It carries the iter_args of both, and has the attributes of both. An op between them that must
/// follow `first` moves behind the new loop.
///
/// ```
/// use loopwright::transform::{Legality, fuse};
/// use loopwright::{Rewriter, scf::ForOp};
///
/// let mut module = loopwright::parse(
///     "func.func @fill_and_sum(%a: memref<?xi32>, %n: index, %x: i32) -> i32 {
///        %c0 = arith.constant 0 : index
///        %c1 = arith.constant 1 : index
///        scf.for %i = %c0 to %n step %c1 {
///          memref.store %x, %a[%i] : memref<?xi32>
///        }
///        %sum = scf.for %i = %c0 to %n step %c1 iter_args(%acc = %x) -> i32 {
///          %item = memref.load %a[%i] : memref<?xi32>
///          %next = arith.addi %acc, %item : i32
///          scf.yield %next : i32
///        }
///        return %sum : i32
///      }",
/// )?;
/// let loops: Vec<ForOp> = module.find().collect();
/// fuse(&mut Rewriter::new(&mut module), loops[0], loops[1], &mut Legality::proven())?;
/// assert!(module.to_string().contains(
///     "
///     %0 = scf.for %arg3 = %c0 to %arg1 step %c1 iter_args(%arg4 = %arg2) -> (i32) {
///       memref.store %arg2, %arg0[%arg3] : memref<?xi32>
///       %1 = memref.load %arg0[%arg3] : memref<?xi32>
///       %2 = arith.addi %arg4, %1 : i32
///       scf.yield %2 : i32
///     }"
/// ));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn fuse(
    rewriter: &mut Rewriter<'_>,
    first: ForOp,
    second: ForOp,
    legality: &mut Legality,
) -> Result<ForOp, Declined> {
    let (pair, bounds) = ([*first, *second], first.bounds(rewriter));
    if !same_bounds(rewriter, bounds, second.bounds(rewriter)) {
        return Err(Declined::DifferentBounds);
    }
    let followers = followers(rewriter, pair, legality)?;
    legality.require_between(rewriter, pair, |dependence| dependence.distances[0].min >= 0)?;
    let inits = [first.inits(rewriter), second.inits(rewriter)].concat();
    let fused = ForOp::create(&mut builder_at(rewriter, pair), bounds, &inits);
    merge(rewriter, pair, *fused, &followers)?;
    Ok(fused)
}

/// [`fuse`] for parallel loops, with the reductions of both.
///
/// Each point of `second` may depend only on the same point of `first`.
///
/// ```
/// use loopwright::transform::{Legality, fuse_parallel};
/// use loopwright::{Rewriter, scf::ParallelOp};
///
/// let mut module = loopwright::parse(
///     "func.func @fill(%a: memref<?xi32> {llvm.noalias}, %b: memref<?xi32>, %n: index, %x: i32) {
///        %c0 = arith.constant 0 : index
///        %c1 = arith.constant 1 : index
///        scf.parallel (%i) = (%c0) to (%n) step (%c1) {
///          memref.store %x, %a[%i] : memref<?xi32>
///        }
///        scf.parallel (%i) = (%c0) to (%n) step (%c1) {
///          memref.store %x, %b[%i] : memref<?xi32>
///        }
///        return
///      }",
/// )?;
/// let loops: Vec<ParallelOp> = module.find().collect();
/// fuse_parallel(&mut Rewriter::new(&mut module), loops[0], loops[1], &mut Legality::proven())?;
/// assert!(module.to_string().contains(
///     "
///     scf.parallel (%arg4) = (%c0) to (%arg2) step (%c1) {
///       memref.store %arg3, %arg0[%arg4] : memref<?xi32>
///       memref.store %arg3, %arg1[%arg4] : memref<?xi32>
///       scf.reduce"
/// ));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn fuse_parallel(
    rewriter: &mut Rewriter<'_>,
    first: ParallelOp,
    second: ParallelOp,
    legality: &mut Legality,
) -> Result<ParallelOp, Declined> {
    let (pair, bounds) = ([*first, *second], first.bounds(rewriter));
    let others = second.bounds(rewriter);
    if bounds.len() != others.len()
        || !bounds.iter().zip(others).all(|(&a, b)| same_bounds(rewriter, a, b))
    {
        return Err(Declined::DifferentBounds);
    }
    let followers = followers(rewriter, pair, legality)?;
    // The reductions of `first` come to run after the body of `second`.
    let reduce = first.reduce_op(rewriter);
    legality.require_between(rewriter, pair, |dependence| {
        dependence.distances.iter().all(|&distance| distance == Distance::ZERO)
            && !dependence.sources.iter().any(|&source| reduce.is_ancestor(rewriter, source))
    })?;
    let inits = [first.inits(rewriter), second.inits(rewriter)].concat();
    let fused = ParallelOp::create(&mut builder_at(rewriter, pair), &bounds, &inits);
    merge(rewriter, pair, *fused, &followers)?;
    Ok(fused)
}

/// A builder at the place of the second loop, with the location of the first.
fn builder_at<'r>(rewriter: &'r mut Rewriter<'_>, [first, second]: [Op; 2]) -> Builder<'r> {
    let location = first.location(rewriter);
    rewriter.before(second).with_location(location)
}

/// The ops between the loops that must stay behind the first, and can go behind the second.
fn followers(
    module: &Module,
    [first, second]: [Op; 2],
    legality: &mut Legality,
) -> Result<Vec<Op>, Declined> {
    let later = std::iter::successors(first.next(module), |op| op.next(module));
    let count = later.clone().take(MAX_BETWEEN + 1).position(|op| op == second);
    let between = later.take(count.ok_or(Declined::NotNeighbours)?);
    let mut touches = |op: Op| -> IndexSet<(Memory, bool), FxBuildHasher> {
        // The loops trap alike, as their bounds are the same.
        let ops = op.walk(module).skip(usize::from(op == first || op == second));
        let all = ops.flat_map(|op| legality.footprints.of_op(module, op));
        all.map(|Touch { memory, is_write, .. }| (memory, is_write)).collect()
    };
    let conflict = |a: &IndexSet<(Memory, bool), _>, b: &IndexSet<(Memory, bool), _>| {
        a.len() * b.len() > MAX_COMPARISONS
            || a.iter().any(|a| b.iter().any(|b| (a.1 || b.1) && a.0.may_alias(b.0)))
    };
    let mut moved = FxHashSet::from_iter([first]);
    let uses_any = |moved: &FxHashSet<Op>, op: Op| {
        let mut operands = op.walk(module).flat_map(|op| op.operands(module));
        operands.any(|value| value.defining_op(module).is_some_and(|op| moved.contains(&op)))
    };
    let (mut followers, mut behind, mut ahead) = (Vec::new(), None, None);
    for op in between {
        let own = touches(op);
        let is_held =
            !own.is_empty() && conflict(&own, behind.get_or_insert_with(|| touches(first)));
        if !is_held && !uses_any(&moved, op) {
            continue;
        }
        if !own.is_empty() {
            if conflict(&own, ahead.get_or_insert_with(|| touches(second))) {
                return Err(Declined::Obstacle(op.location(module)));
            }
            behind.get_or_insert_with(|| touches(first)).extend(own);
        }
        moved.insert(op);
        followers.push(op);
    }
    if uses_any(&moved, second) { Err(Declined::NeedsResult) } else { Ok(followers) }
}

/// Moves both bodies into the empty `fused`, ends it as they ended, and erases both loops.
fn merge(
    rewriter: &mut Rewriter<'_>,
    pair: [Op; 2],
    fused: Op,
    followers: &[Op],
) -> Result<(), EditError> {
    followers.iter().rev().try_for_each(|&op| rewriter.move_after(op, fused))?;
    let body = fused.body(rewriter, 0);
    let (arguments, results) =
        (body.arguments(rewriter).to_vec(), fused.results(rewriter).to_vec());
    let has_iter_args = fused.is::<ForOp>(rewriter);
    let (counters, mut carried) =
        arguments.split_at(if has_iter_args { 1 } else { arguments.len() });
    let mut results = &results[..];
    let ends = pair.map(|op| op.body(rewriter, 0).terminator(rewriter));
    for op in pair {
        let (block, count) = (op.body(rewriter, 0), op.results(rewriter).len());
        let own = carried.split_off(..count).unwrap_or_default();
        for (at, &new) in counters.iter().chain(own).enumerate() {
            let old = block.argument(rewriter, at);
            let location = old.location(rewriter);
            rewriter.set_value_location(new, location)?;
            rewriter.replace_all_uses_with(old, new)?;
        }
        rewriter.splice_ops(block, InsertPoint::End(body))?;
        rewriter.replace_all_op_uses_with(op, results.split_off(..count).unwrap_or_default())?;
    }
    pair.into_iter().try_for_each(|op| add_attributes(rewriter, op, fused))?;

    let operands: Values = ends.iter().flat_map(|end| end.operands(rewriter)).copied().collect();
    let regions: Vec<_> = ends.iter().flat_map(|end| end.regions(rewriter)).copied().collect();
    let name = ends[0].name(rewriter).to_owned();
    let end = rewriter.after(ends[1]).op(&name).operands(&operands).regions(regions.len()).build();
    for (at, from) in regions.into_iter().enumerate() {
        let to = end.region(rewriter, at);
        rewriter.move_region(from, to)?;
    }
    ends.into_iter().chain(pair).try_for_each(|op| rewriter.erase(op))
}
