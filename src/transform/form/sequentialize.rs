//! Lowering `scf.parallel` and `scf.forall`, to nests of `scf.for` and to each other.

use crate::dialect::Mixed;
use crate::dialect::tensor::{self, ParallelInsertSliceOp};
use crate::ir::{InsertPoint, Op, Value, Values, WalkOrder};
use crate::rewrite::{Builder, EditError, Rewriter};
use crate::scf::{self, Bounds, ForOp, ForallOp, ParallelOp};
use crate::transform::copies::{inline_body, keep_details, replace_all};
use crate::transform::number::Arithmetic;
use crate::transform::{Declined, Pass};

/// Replaces `op` by a nest of `scf.for` that carries its reductions, and returns it outermost first.
///
/// ```
/// # use loopwright::{Rewriter, parse, scf::ParallelOp, transform::*};
/// let mut module = parse("
///   func.func @f(%n: index) {
///     %c0 = arith.constant 0 : index
///     %c1 = arith.constant 1 : index
///     %sum = scf.parallel (%i) = (%c0) to (%n) step (%c1) init (%c0) -> index {
///       scf.reduce(%i : index) {
///       ^bb0(%x: index, %y: index):
///         %z = arith.addi %x, %y : index
///         scf.reduce.return %z : index
///       }
///     }
///     return
///   }")?;
/// # let op: ParallelOp = module.find().next().unwrap();
/// # let rewriter = &mut Rewriter::new(&mut module);
/// parallel_to_for(rewriter, op)?;
/// let expected = parse("
///   func.func @f(%arg0: index) {
///     %c0 = arith.constant 0 : index
///     %c1 = arith.constant 1 : index
///     %0 = scf.for %arg1 = %c0 to %arg0 step %c1 iter_args(%arg2 = %c0) -> (index) {
///       %1 = arith.addi %arg2, %arg1 : index
///       scf.yield %1 : index
///     }
///     return
///   }")?;
/// # assert_eq!(module.to_string(), expected.to_string());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn parallel_to_for(
    rewriter: &mut Rewriter<'_>,
    op: ParallelOp,
) -> Result<Vec<ForOp>, Declined> {
    let (bounds, inits) = (op.bounds(rewriter), Values::from_slice(op.inits(rewriter)));
    let (body, reduce) = (op.body(rewriter), op.reduce_op(rewriter));
    Ok(replace_by_nest(rewriter, *op, &bounds, &inits, |b, variables, carried| {
        let (old, here) = (Values::from_slice(body.arguments(b)), b.insertion_point());
        replace_all(b, &old, variables)?;
        b.splice_ops(body, here)?;
        let mut combined = Values::new();
        for (index, &partial) in carried.iter().enumerate() {
            let (combiner, value) = (reduce.combiner(b, index), reduce.operand(b, index));
            combined.extend(inline_body(b, combiner, &[partial, value])?);
        }
        b.erase(reduce).map(|()| combined)
    })?)
}

/// Replaces `op` by a nest of `scf.for` that carries its shared outputs, and returns it outermost
/// first.
///
/// ```
/// # use loopwright::{Rewriter, parse, scf::ForallOp, transform::*};
/// let mut module = parse("
///   func.func @f(%t: tensor<8xf32>, %s: tensor<1xf32>) {
///     %r = scf.forall (%i) in (8) shared_outs(%o = %t) -> tensor<8xf32> {
///       scf.forall.in_parallel {
///         tensor.parallel_insert_slice %s into %o[%i] [1] [1]
///           : tensor<1xf32> into tensor<8xf32>
///       }
///     }
///     return
///   }")?;
/// # let op: ForallOp = module.find().next().unwrap();
/// # let rewriter = &mut Rewriter::new(&mut module);
/// forall_to_for(rewriter, op)?;
/// let expected = parse("
///   func.func @f(%arg0: tensor<8xf32>, %arg1: tensor<1xf32>) {
///     %c0 = arith.constant 0 : index
///     %c8 = arith.constant 8 : index
///     %c1 = arith.constant 1 : index
///     %0 = scf.for %arg2 = %c0 to %c8 step %c1 iter_args(%arg3 = %arg0) -> (tensor<8xf32>) {
///       %inserted_slice = tensor.insert_slice %arg1 into %arg3[%arg2] [1] [1]
///         : tensor<1xf32> into tensor<8xf32>
///       scf.yield %inserted_slice : tensor<8xf32>
///     }
///     return
///   }")?;
/// # assert_eq!(module.to_string(), expected.to_string());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn forall_to_for(rewriter: &mut Rewriter<'_>, op: ForallOp) -> Result<Vec<ForOp>, Declined> {
    let (body, terminator) = (op.body(rewriter), op.in_parallel_op(rewriter));
    let write = |write: Op| {
        let write: ParallelInsertSliceOp = write.downcast(rewriter)?;
        let dest = write.dest(rewriter);
        let is_output = dest.defining_op(rewriter).is_none() && dest.parent_block(rewriter) == body;
        is_output.then(|| (write, dest.position(rewriter) - op.rank(rewriter)))
    };
    let writes: Option<Vec<_>> = terminator.writes(rewriter).map(write).collect();
    let writes = writes.ok_or(Declined::Shape("the loop combines its results by an unknown op"))?;
    let (bounds, outputs) = (emit_bounds(rewriter, op)?, Values::from_slice(op.outputs(rewriter)));
    Ok(replace_by_nest(rewriter, *op, &bounds, &outputs, |b, variables, carried| {
        let (old, here) = (Values::from_slice(body.arguments(b)), b.insertion_point());
        replace_all(b, &old, &[variables, carried].concat())?;
        b.splice_ops(body, here)?;
        let mut tensors = Values::from_slice(carried);
        for (write, output) in writes {
            let (source, slice) = (write.source(b), write.slice(b));
            let (location, attributes) = (write.location(b), write.attributes(b));
            tensors[output] =
                tensor::insert_slice(&mut b.at(here, location), source, tensors[output], &slice);
            let insert = tensors[output].defining_op(b).expect("it was built");
            b.set_attributes(insert, attributes)?;
        }
        b.erase(terminator).map(|()| tensors)
    })?)
}

/// Replaces `op`, which must have no shared outputs, by an `scf.parallel`. Its mapping becomes the
/// attribute `mapping`.
///
/// ```
/// # use loopwright::{Rewriter, parse, scf::ForallOp, transform::*};
/// let mut module = parse("
///   func.func @f(%n: index) {
///     scf.forall (%i) in (%n) {
///       vector.print %i : index
///     }
///     return
///   }")?;
/// # let op: ForallOp = module.find().next().unwrap();
/// # let rewriter = &mut Rewriter::new(&mut module);
/// forall_to_parallel(rewriter, op)?;
/// let expected = parse("
///   func.func @f(%arg0: index) {
///     %c0 = arith.constant 0 : index
///     %c1 = arith.constant 1 : index
///     scf.parallel (%arg1) = (%c0) to (%arg0) step (%c1) {
///       vector.print %arg1 : index
///       scf.reduce
///     }
///     return
///   }")?;
/// # assert_eq!(module.to_string(), expected.to_string());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn forall_to_parallel(
    rewriter: &mut Rewriter<'_>,
    op: ForallOp,
) -> Result<ParallelOp, Declined> {
    if !op.outputs(rewriter).is_empty()
        || op.in_parallel_op(rewriter).writes(rewriter).next().is_some()
    {
        return Err(Declined::Shape("a parallel loop cannot write to shared outputs"));
    } else if op.rank(rewriter) == 0 {
        return Err(Declined::Shape("a parallel loop needs a dimension"));
    }
    let bounds = emit_bounds(rewriter, op)?;
    let new = ParallelOp::create(&mut rewriter.before(op), &bounds, &[]);
    keep_details(rewriter, *op, *new)?;
    if let Some(mapping) = op.mapping(rewriter) {
        rewriter.set_attribute(new, "mapping", mapping)?;
    }
    let (old_body, body) = (op.body(rewriter), new.body(rewriter));
    let variables = Values::from_slice(body.arguments(rewriter));
    let b = &mut rewriter.at_end(body);
    inline_body(b, old_body, &variables)?;
    scf::reduce(b, &[], |_, _, value, _| value);
    rewriter.erase(op)?;
    Ok(new)
}

/// Builds nested loops that pass `inits` in and out. The innermost body is left without an op.
pub(in crate::transform) fn build_nest(
    b: &mut Builder<'_>,
    bounds: &[Bounds],
    inits: &[Value],
) -> Vec<ForOp> {
    let mut nest: Vec<ForOp> = Vec::with_capacity(bounds.len());
    for &bounds in bounds {
        let Some(outer) = nest.last() else {
            nest.push(ForOp::create(b, bounds, inits));
            continue;
        };
        let (body, carried) = (outer.body(b), Values::from_slice(outer.iter_args(b)));
        let b = &mut b.at_end(body);
        let inner = ForOp::create(b, bounds, &carried);
        let results = Values::from_slice(inner.results(b));
        scf::yield_values(b, &results);
        nest.push(inner);
    }
    nest
}

/// `body` gets the induction variables and the iter_args, and returns what to yield.
fn replace_by_nest(
    rewriter: &mut Rewriter<'_>,
    op: Op,
    bounds: &[Bounds],
    inits: &[Value],
    body: impl FnOnce(&mut Builder<'_>, &[Value], &[Value]) -> Result<Values, EditError>,
) -> Result<Vec<ForOp>, EditError> {
    let b = &mut rewriter.before(op);
    let nest = build_nest(b, bounds, inits);
    let Some(&innermost) = nest.last() else {
        let results = body(b, &[], inits)?;
        return rewriter.replace_op(op, &results).map(|()| nest);
    };
    nest.iter().try_for_each(|&level| keep_details(b, op, *level))?;
    let variables: Values = nest.iter().map(|level| level.induction_var(b)).collect();
    let (block, carried) = (innermost.body(b), Values::from_slice(innermost.iter_args(b)));
    let b = &mut rewriter.at(InsertPoint::End(block), innermost.location(rewriter));
    let yielded = body(b, &variables, &carried)?;
    scf::yield_values(b, &yielded);
    rewriter.replace_op_with_op(op, nest[0]).map(|()| nest)
}

/// The bounds of `op` as values, built before it.
fn emit_bounds(rewriter: &mut Rewriter<'_>, op: ForallOp) -> Result<Vec<Bounds>, Declined> {
    let dimensions = op.bounds(rewriter);
    if dimensions.iter().any(|bounds| matches!(bounds.step.as_constant(rewriter), Some(..=0))) {
        return Err(Declined::UndefinedBounds);
    }
    let arithmetic = Arithmetic::new(rewriter, op);
    let b = &mut rewriter.before(op);
    let mut emit = |bound| match bound {
        Mixed::Static(number) => arithmetic.index(number.into()).emit(b),
        Mixed::Dynamic(value) => value,
    };
    Ok(dimensions
        .iter()
        .map(|to| Bounds::new(emit(to.lower), emit(to.upper), emit(to.step)))
        .collect())
}

pub(super) fn forall_to_for_pass() -> Pass {
    Pass::new("scf-forall-to-for", "Turns each scf.forall into a nest of scf.for", |run| {
        run.each_loop(WalkOrder::Pre, forall_to_for);
        Ok(())
    })
}

pub(super) fn forall_to_parallel_pass() -> Pass {
    Pass::new("scf-forall-to-parallel", "Turns each scf.forall into an scf.parallel", |run| {
        run.each_loop(WalkOrder::Pre, forall_to_parallel);
        Ok(())
    })
}

pub(super) fn parallel_to_for_pass() -> Pass {
    let summary = "Turns each scf.parallel into a nest of scf.for";
    Pass::new("scf-parallel-for-to-nested-fors", summary, |run| {
        run.each_loop(WalkOrder::Pre, parallel_to_for);
        Ok(())
    })
}
