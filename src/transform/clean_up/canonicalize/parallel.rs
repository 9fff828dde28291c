//! `scf.parallel` and `scf.forall`.

use smallvec::SmallVec;

use super::{inline_before, require};
use crate::arith;
use crate::dialect::{Mixed, memref, tensor};
use crate::ir::{Block, DYNAMIC, InsertPoint, Module, Op, OpState, OpView, Use, Value, Values};
use crate::rewrite::PatternError::NoMatch;
use crate::rewrite::{Pattern, PatternResult, Rewriter};
use crate::scf::{Bounds, ConstantBounds, ForallOp, InductionType, MixedBounds, ParallelOp};

pub(super) fn patterns() -> [Pattern; 7] {
    [
        Pattern::new("parallel-short-dimensions", parallel_short_dimensions),
        Pattern::new("parallel-nested", parallel_nested),
        Pattern::new("forall-short-dimensions", forall_short_dimensions),
        Pattern::new("forall-constant-bounds", forall_constant_bounds),
        Pattern::new("forall-idle-outputs", forall_idle_outputs),
        Pattern::new("forall-cast-outputs", forall_cast_outputs),
        Pattern::new("forall-result-size", forall_result_size),
    ]
}

/// Moves the body and the attributes of `old` to `new`, whose empty body takes the same arguments.
fn take_over(rewriter: &mut Rewriter<'_>, old: Op, new: Op) -> PatternResult {
    let [from, to] = [old, new].map(|op| op.region(rewriter, 0));
    let (empty, attributes) = (new.body(rewriter, 0), old.attributes(rewriter));
    rewriter.erase_block(empty)?;
    rewriter.move_region(from, to)?;
    rewriter.set_attributes(new, attributes)?;
    match old.property(rewriter, "mapping") {
        Some(mapping) => Ok(rewriter.set_property(new, "mapping", mapping)?),
        None => Ok(()),
    }
}

/// Replaces the arguments of `body` that have a value in `known`, and erases them.
fn fix_arguments(
    rewriter: &mut Rewriter<'_>,
    body: Block,
    known: &[Option<Value>],
) -> PatternResult {
    for (at, value) in known.iter().enumerate() {
        let argument = body.argument(rewriter, at);
        rewriter.replace_all_uses_with(argument, value.unwrap_or(argument))?;
    }
    Ok(rewriter.erase_arguments(body, |at| known.get(at).is_some_and(Option::is_some))?)
}

/// The `bounds` of the dimensions that have no `known` value.
fn remaining<B: Copy>(bounds: &[B], known: &[Option<Value>]) -> SmallVec<[B; 4]> {
    bounds
        .iter()
        .zip(known)
        .filter(|(_, value)| value.is_none())
        .map(|(&bounds, _)| bounds)
        .collect()
}

/// A dimension without trips empties the loop, and one with a single trip is a constant.
fn parallel_short_dimensions(rewriter: &mut Rewriter<'_>, op: ParallelOp) -> PatternResult {
    let (bounds, inits) = (op.bounds(rewriter), Values::from_slice(op.inits(rewriter)));
    if bounds.iter().any(|bounds| bounds.is_empty(rewriter) == Some(true)) {
        return Ok(rewriter.replace_op(op, &inits)?);
    }
    let only_value =
        |bounds: &Bounds| (bounds.trip_count(rewriter) == Some(1)).then_some(bounds.lower);
    let known: SmallVec<[_; 4]> = bounds.iter().map(only_value).collect();
    require(known.iter().any(Option::is_some))?;
    let (body, reduce, bounds) =
        (op.body(rewriter), op.reduce_op(rewriter), remaining(&bounds, &known));
    fix_arguments(rewriter, body, &known)?;
    if !bounds.is_empty() {
        let new = ParallelOp::create(&mut rewriter.before(op), &bounds, &inits);
        take_over(rewriter, *op, *new)?;
        return Ok(rewriter.replace_op_with_op(op, new)?);
    }
    rewriter.splice_ops(body, InsertPoint::Before(*op))?;
    let mut results = Values::new();
    for (at, init) in inits.into_iter().enumerate() {
        let (combiner, value) = (reduce.combiner(rewriter, at), reduce.operand(rewriter, at));
        results.extend(inline_before(rewriter, *op, combiner, &[init, value])?);
    }
    rewriter.erase(reduce)?;
    Ok(rewriter.replace_op(op, &results)?)
}

/// Merges a perfect nest without reductions into one loop.
fn parallel_nested(rewriter: &mut Rewriter<'_>, outer: ParallelOp) -> PatternResult {
    let module: &Module = rewriter;
    let body = outer.body(module);
    let inner: ParallelOp =
        body.first_op(module).and_then(|op| op.downcast(module)).ok_or(NoMatch)?;
    require(inner.next(module) == body.last_op(module))?;
    require(outer.results(module).is_empty() && inner.results(module).is_empty())?;
    require(inner.attributes(module) == outer.attributes(module))?;
    require(inner.operands(module).iter().all(|value| value.parent_block(module) != body))?;
    // The inner bounds are now read even if the outer loop has no trips, so they must be harmless.
    let is_defined = |value: Value| {
        value.as_constant(module).is_some()
            || value.defined_by::<memref::DimOp>(module).is_some()
            || outer.operands(module).contains(&value)
    };
    let is_harmless = |bounds: &Bounds| {
        bounds.is_well_defined(module)
            || bounds.constant_step(module) == Some(1)
                && bounds.values().into_iter().all(is_defined)
    };
    let (mut bounds, inner_bounds) = (outer.bounds(module), inner.bounds(module));
    let surely_runs = bounds.iter().all(|bounds| bounds.is_empty(module) == Some(false));
    require(surely_runs || inner_bounds.iter().all(is_harmless))?;

    bounds.extend(inner_bounds);
    let (inner_body, exit) = (inner.body(module), body.terminator(module));
    let mut arguments = Values::new();
    for old in Values::from_slice(inner.induction_vars(module)) {
        let (ty, location) = (old.ty(rewriter), old.location(rewriter));
        arguments.push(rewriter.add_argument(body, ty, location)?);
    }
    rewriter.erase(exit)?;
    rewriter.inline_block(inner_body, InsertPoint::End(body), &arguments)?;
    rewriter.erase(inner)?;
    let new = ParallelOp::create(&mut rewriter.before(outer), &bounds, &[]);
    take_over(rewriter, *outer, *new)?;
    Ok(rewriter.replace_op_with_op(outer, new)?)
}

fn trip_count(module: &Module, MixedBounds { lower, upper, step }: MixedBounds) -> Option<u64> {
    if lower.is_same(module, upper) {
        return Some(0);
    }
    let [lower, upper, step] =
        [lower, upper, step].map(|bound| bound.as_constant(module).map(i128::from));
    let ty = InductionType::INDEX;
    ConstantBounds { lower: lower?, upper: upper?, step: step?, ty }.trip_count()
}

fn rebuild_forall(
    rewriter: &mut Rewriter<'_>,
    op: ForallOp,
    bounds: &[MixedBounds],
) -> PatternResult {
    let outputs = Values::from_slice(op.outputs(rewriter));
    let new = ForallOp::create(&mut rewriter.before(op), bounds, &outputs);
    take_over(rewriter, *op, *new)?;
    Ok(rewriter.replace_op_with_op(op, new)?)
}

/// The writes of `op`, unless another dialect's op is among them.
fn writes(module: &Module, op: ForallOp) -> Option<SmallVec<[tensor::ParallelInsertSliceOp; 4]>> {
    op.in_parallel_op(module).writes(module).map(|write| write.downcast(module)).collect()
}

fn forall_short_dimensions(rewriter: &mut Rewriter<'_>, op: ForallOp) -> PatternResult {
    // A mapped dimension names a processor, however short it is.
    let mapping = op.mapping(rewriter).and_then(|mapping| mapping.as_array(rewriter));
    require(mapping.is_none_or(<[_]>::is_empty))?;
    let (bounds, mut outputs) = (op.bounds(rewriter), Values::from_slice(op.outputs(rewriter)));
    let trips: SmallVec<[_; 4]> =
        bounds.iter().map(|&bounds| trip_count(rewriter, bounds)).collect();
    if trips.contains(&Some(0)) {
        return Ok(rewriter.replace_op(op, &outputs)?);
    }
    require(trips.is_empty() || trips.contains(&Some(1)))?;
    let only_value = |(bounds, trips): (&MixedBounds, Option<u64>)| {
        let lower = bounds.lower.as_constant(rewriter).filter(|_| trips == Some(1))?;
        Some(arith::constant_index(&mut rewriter.before(op), lower))
    };
    let known: SmallVec<[_; 4]> = bounds.iter().zip(trips).map(only_value).collect();
    let (body, bounds) = (op.body(rewriter), remaining(&bounds, &known));
    fix_arguments(rewriter, body, &known)?;
    if !bounds.is_empty() {
        return rebuild_forall(rewriter, op, &bounds);
    }
    let (writes, exit) = (writes(rewriter, op).ok_or(NoMatch)?, op.in_parallel_op(rewriter));
    let targets: SmallVec<[_; 4]> =
        writes.iter().map(|write| write.dest(rewriter).position(rewriter)).collect();
    rewriter.inline_block(body, InsertPoint::Before(*op), &outputs)?;
    for (write, at) in writes.into_iter().zip(targets) {
        let mut state = OpState::of(rewriter, *write);
        state.name = rewriter.op_name(tensor::InsertSliceOp::NAME);
        state.operands[1] = outputs[at];
        state.result_types.push(outputs[at].ty(rewriter));
        let location = write.location(rewriter);
        outputs[at] =
            rewriter.before(op).with_location(location).create(&state).result(rewriter, 0);
    }
    rewriter.erase(exit)?;
    Ok(rewriter.replace_op(op, &outputs)?)
}

fn forall_constant_bounds(rewriter: &mut Rewriter<'_>, op: ForallOp) -> PatternResult {
    let bounds = op.bounds(rewriter);
    let fold = |&MixedBounds { lower, upper, step }: &MixedBounds| {
        let [lower, upper, step] = [lower, upper, step].map(|bound| Mixed::folded(bound, rewriter));
        MixedBounds { lower, upper, step }
    };
    let folded: SmallVec<[_; 4]> = bounds.iter().map(fold).collect();
    require(folded != bounds)?;
    rebuild_forall(rewriter, op, &folded)
}

/// Drops the shared outputs that are never written, or whose results are unused.
fn forall_idle_outputs(rewriter: &mut Rewriter<'_>, op: ForallOp) -> PatternResult {
    let (writes, rank) = (writes(rewriter, op).ok_or(NoMatch)?, op.rank(rewriter));
    let outputs = Values::from_slice(op.outputs(rewriter));
    let mut known: SmallVec<[_; 8]> = SmallVec::from_elem(None, rank);
    known.extend(outputs.iter().copied().map(Some));
    for write in writes {
        let at = write.dest(rewriter).position(rewriter);
        match op.result(rewriter, at - rank).is_used(rewriter) {
            true => known[at] = None,
            false => rewriter.erase(write)?,
        }
    }
    require(known.iter().any(Option::is_some))?;
    let (bounds, kept) = (op.bounds(rewriter), remaining(&outputs, &known[rank..]));
    fix_arguments(rewriter, op.body(rewriter), &known)?;
    let new = ForallOp::create(&mut rewriter.before(op), &bounds, &kept);
    take_over(rewriter, *op, *new)?;
    let mut new_results = new.results(rewriter).iter().copied();
    let results = known[rank..].iter().filter_map(|output| output.or_else(|| new_results.next()));
    let results: Values = results.collect();
    Ok(rewriter.replace_op(op, &results)?)
}

/// An output that a cast has made dynamic is shared in its static type, and cast back afterwards.
fn forall_cast_outputs(rewriter: &mut Rewriter<'_>, op: ForallOp) -> PatternResult {
    let module: &Module = rewriter;
    let writes = writes(module, op).ok_or(NoMatch)?;
    let uncast = |&output: &Value| {
        let source = output.defined_by::<tensor::CastOp>(module)?.operand(module, 0);
        let shape = source.ty(module).shape(module)?;
        (!shape.contains(&DYNAMIC) && source.ty(module) != output.ty(module)).then_some(source)
    };
    let mut sources: SmallVec<[_; 4]> = op.outputs(module).iter().map(uncast).collect();
    for write in writes {
        let source = &mut sources[write.dest(module).position(module) - op.rank(module)];
        let shape = source.and_then(|source| source.ty(module).shape(module));
        source.take_if(|_| shape.is_some_and(|shape| !write.slice(module).may_lie_in(shape)));
    }
    require(sources.iter().any(Option::is_some))?;
    let outputs = op.outputs(module).iter().zip(&sources);
    let outputs: Values = outputs.map(|(&output, source)| source.unwrap_or(output)).collect();
    let (bounds, body) = (op.bounds(module), op.body(module));
    let (exit, arguments) = (op.in_parallel_op(module), Values::from_slice(op.shared_outs(module)));
    let new = ForallOp::create(&mut rewriter.before(op), &bounds, &outputs);
    take_over(rewriter, *op, *new)?;
    let mut results = Values::from_slice(new.results(rewriter));
    for at in (0..outputs.len()).filter(|&at| sources[at].is_some()) {
        let (argument, ty) = (arguments[at], outputs[at].ty(rewriter));
        let old_ty = argument.ty(rewriter);
        let is_write =
            |operand: &Use| operand.index == 1 && operand.op.parent_op(rewriter) == Some(*exit);
        let reads: SmallVec<[Use; 4]> =
            argument.uses(rewriter).filter(|operand| !is_write(operand)).collect();
        let view = tensor::cast(&mut rewriter.at_start(body), argument, old_ty);
        reads.into_iter().try_for_each(|operand| rewriter.set_use(operand, view))?;
        rewriter.set_type(argument, ty)?;
        results[at] = tensor::cast(&mut rewriter.before(op), results[at], old_ty);
    }
    Ok(rewriter.replace_op(op, &results)?)
}

/// A result has the sizes of its shared output.
fn forall_result_size(rewriter: &mut Rewriter<'_>, op: tensor::DimOp) -> PatternResult {
    let result = op.operand(rewriter, 0);
    let forall: ForallOp = result.defined_by(rewriter).ok_or(NoMatch)?;
    let output = forall.outputs(rewriter)[result.position(rewriter)];
    Ok(rewriter.set_operand(op, 0, output)?)
}
