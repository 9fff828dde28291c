//! Copying, moving and inlining the body of a loop.
//!
//! Apart from the checks, these are for after a transformation has decided. None leaves a loop that
//! is known to make no trip or one trip.

use smallvec::SmallVec;

use super::Declined;
use super::number::Number;
use super::trips::Trips;
use crate::dialect::memref::{AllocaOp, DimOp};
use crate::ir::{Block, InsertPoint, Module, Op, Traits, Types, Use, Value, Values};
use crate::rewrite::{Builder, EditError, Mapping, Rewriter, Stencil};
use crate::scf::{self, ForOp, IfOp};

type Result<T = (), E = EditError> = std::result::Result<T, E>;

/// The most ops that one transformation of one loop makes by copying.
pub const MAX_COPIED_OPS: u64 = 1 << 22;

/// Declines where `copies` copies of what `op` holds pass [`MAX_COPIED_OPS`].
pub(super) fn check_growth(
    module: &Module,
    op: impl Into<Op>,
    copies: u128,
) -> Result<(), Declined> {
    check_copies(op.into().walk(module).skip(1), copies)
}

/// Declines where `copies` copies of `ops` pass [`MAX_COPIED_OPS`].
pub(super) fn check_copies(ops: impl Iterator<Item = Op>, copies: u128) -> Result<(), Declined> {
    check_size(ops.count(), copies)
}

/// The stencil of the body of `op`, unless `copies` copies of it pass [`MAX_COPIED_OPS`].
pub(super) fn stencil(module: &mut Module, op: ForOp, copies: u64) -> Result<Stencil, Declined> {
    let stencil = Stencil::of_body(module, op.body(module));
    check_size(stencil.op_count() + 1, copies.into()).map(|()| stencil)
}

fn check_size(ops: usize, copies: u128) -> Result<(), Declined> {
    match (ops as u128).saturating_mul(copies) {
        ops if ops > MAX_COPIED_OPS.into() => Err(Declined::TooLarge { ops }),
        _ => Ok(()),
    }
}

/// The stack buffers that `ops` make in the allocation scope around them.
pub(super) fn stack_buffers(
    module: &Module,
    ops: impl IntoIterator<Item = Op>,
) -> impl Iterator<Item = Value> {
    let mut pending = Vec::from_iter(ops);
    let in_scope = std::iter::from_fn(move || {
        let op = pending.pop()?;
        if !op.has_traits(module, Traits::ALLOCATION_SCOPE) {
            pending.extend(op.children(module));
        }
        Some(op)
    });
    in_scope.filter(|op| op.is::<AllocaOp>(module)).map(|op| op.result(module, 0))
}

/// Declines where a stack buffer that is made in `ops` may be used after them, so that they
/// cannot get an allocation scope of their own.
pub(super) fn check_stack_buffers(
    module: &Module,
    ops: impl IntoIterator<Item = Op>,
) -> Result<(), Declined> {
    let stays = |operand: Use| {
        let accesses = operand.op.accesses(module);
        operand.op.is::<DimOp>(module)
            || (!accesses.is_empty()
                && accesses.iter().all(|access| access.value != Some(operand.get(module))))
    };
    match stack_buffers(module, ops).all(|buffer| buffer.uses(module).all(stays)) {
        true => Ok(()),
        false => Err(Declined::Shape("a stack buffer may be used after its new scope ends")),
    }
}

/// Builds one trip of `op` from the stencil of its body, and returns what it yields.
pub(super) fn copy_trip(
    b: &mut Builder<'_>,
    op: ForOp,
    induction: Number<'_>,
    carried: &[Value],
    body: &mut Stencil,
) -> Values {
    let variable = op.induction_var(b);
    let induction = if variable.is_used(b) { induction.emit(b) } else { variable };
    body.copy_body(b, std::iter::once(induction).chain(carried.iter().copied()))
}

/// Builds one trip of `op` by moving its ops, and returns what it yields. `op` must be erased next.
pub(super) fn move_trip(
    b: &mut Builder<'_>,
    op: ForOp,
    induction: Number<'_>,
    carried: &[Value],
) -> Result<Values> {
    let (body, variable) = (op.body(b), op.induction_var(b));
    substitute(b, variable, induction)?;
    let arguments = Values::from_slice(op.iter_args(b));
    replace_all(b, &arguments, carried)?;
    move_body(b, body)
}

/// Builds a loop with the attributes of `like`, and returns it with its results. `body` gets the
/// induction variable and the iter_args, and returns what to yield.
pub(super) fn build_loop<'a>(
    b: &mut Builder<'_>,
    like: impl Into<Op>,
    trips: Trips<'a>,
    inits: &[Value],
    body: impl FnOnce(&mut Builder<'_>, Number<'a>, &[Value]) -> Result<Values>,
) -> Result<(Option<ForOp>, Values)> {
    match trips.count.known() {
        Some(0) => Ok((None, inits.into())),
        Some(1) => Ok((None, body(b, trips.lower, inits)?)),
        _ => {
            let new = empty_loop_like(b, like, trips, inits)?;
            let (block, carried) = (new.body(b), Values::from_slice(new.iter_args(b)));
            let induction = trips.induction_var(new.induction_var(b));
            let inner = &mut b.at_end(block);
            let yielded = body(inner, induction, &carried)?;
            scf::yield_values(inner, &yielded);
            Ok((Some(new), new.results(b).into()))
        }
    }
}

/// Builds a loop with the attributes of `op`, whose body has its arguments and no op.
pub(super) fn empty_loop_like(
    b: &mut Builder<'_>,
    op: impl Into<Op>,
    trips: Trips<'_>,
    inits: &[Value],
) -> Result<ForOp> {
    let bounds = trips.emit(b);
    let new = ForOp::create(b, bounds, inits);
    keep_details(b, op.into(), *new)?;
    Ok(new)
}

/// Gives `new` the attributes of `old`, and to the arguments of its first block the locations of
/// those of `old`, if there are as many.
pub(super) fn keep_details(rewriter: &mut Rewriter<'_>, old: Op, new: Op) -> Result {
    let attributes = old.attributes(rewriter);
    if attributes != new.attributes(rewriter) {
        rewriter.set_attributes(new, attributes)?;
    }
    let (from, to) = (old.body(rewriter, 0), new.body(rewriter, 0));
    if from.arguments(rewriter).len() != to.arguments(rewriter).len() {
        return Ok(());
    }
    for index in 0..to.arguments(rewriter).len() {
        let location = from.argument(rewriter, index).location(rewriter);
        rewriter.set_value_location(to.argument(rewriter, index), location)?;
    }
    Ok(())
}

/// Makes `op` run `trips` from `inits` on, and returns it if it is still a loop.
pub(super) fn retarget(
    rewriter: &mut Rewriter<'_>,
    op: ForOp,
    trips: Trips<'_>,
    inits: &[Value],
) -> Result<Option<ForOp>> {
    match trips.count.known() {
        Some(0) => rewriter.replace_op(op, inits).map(|()| None),
        Some(1) => {
            let results = move_trip(&mut rewriter.before(op), op, trips.lower, inits)?;
            rewriter.replace_op(op, &results).map(|()| None)
        }
        _ => {
            let bounds = trips.emit(&mut rewriter.before(op));
            op.set_bounds(rewriter, bounds)?;
            for (index, &init) in inits.iter().enumerate() {
                op.set_init(rewriter, index, init)?;
            }
            Ok(Some(op))
        }
    }
}

/// [`retarget`] with the inits that `op` has.
pub(super) fn rebound(
    rewriter: &mut Rewriter<'_>,
    op: ForOp,
    trips: Trips<'_>,
) -> Result<Option<ForOp>> {
    let inits = Values::from_slice(op.inits(rewriter));
    retarget(rewriter, op, trips, &inits)
}

/// Puts a copy of `op` after it that goes on from its results, and takes over their uses.
pub(super) fn append_copy(
    rewriter: &mut Rewriter<'_>,
    op: ForOp,
    mapping: &mut Mapping,
) -> Result<ForOp> {
    let copy = rewriter.after(op).clone_op(op, mapping);
    let copy: ForOp = copy.downcast(rewriter).expect("a copy has the kind of its original");
    for index in 0..op.results(rewriter).len() {
        let (old, new) = (op.result(rewriter, index), copy.result(rewriter, index));
        rewriter.replace_all_uses_with(old, new)?;
        copy.set_init(rewriter, index, old)?;
    }
    Ok(copy)
}

/// Gives `new` those attributes of `old` that it lacks.
pub(super) fn add_attributes(rewriter: &mut Rewriter<'_>, old: Op, new: Op) -> Result {
    // Of two entries with one name, the first stays.
    let entries =
        [new, old].map(|op| op.attributes(rewriter).as_dictionary(rewriter).unwrap_or_default());
    let entries = entries.concat();
    let attributes = rewriter.dictionary_attr(&entries);
    rewriter.set_attributes(new, attributes)
}

/// Puts `op`, which gives its inits where it makes no trip, into an `scf.if`.
pub(super) fn guard(rewriter: &mut Rewriter<'_>, op: ForOp, condition: Value) -> Result {
    let types: Types = op.result_types(rewriter).collect();
    let branch = IfOp::create(&mut rewriter.before(op), condition, &types, !types.is_empty());
    let [inits, results, chosen] =
        [op.inits(rewriter), op.results(rewriter), branch.results(rewriter)]
            .map(Values::from_slice);
    rewriter.replace_all_op_uses_with(op, &chosen)?;
    let then = branch.then_block(rewriter);
    rewriter.move_op(op, InsertPoint::End(then))?;
    scf::yield_values(&mut rewriter.at_end(then), &results);
    if let Some(otherwise) = branch.else_block(rewriter) {
        scf::yield_values(&mut rewriter.at_end(otherwise), &inits);
    }
    Ok(())
}

/// Wraps `op` in an `scf.if` on `condition` whose other branch holds a copy, and returns that copy.
pub(super) fn version(
    rewriter: &mut Rewriter<'_>,
    op: Op,
    condition: Value,
    mapping: &mut Mapping,
) -> Result<(IfOp, Op)> {
    let results = op.results(rewriter).iter().copied();
    let used: Values = results.filter(|result| result.is_used(rewriter)).collect();
    let types: Types = rewriter.types_of(&used).collect();
    let branch = IfOp::create(&mut rewriter.before(op), condition, &types, true);
    let results = Values::from_slice(branch.results(rewriter));
    replace_all(rewriter, &used, &results)?;
    let [then, otherwise] = [0, 1].map(|index| branch.body(rewriter, index));
    rewriter.move_op(op, InsertPoint::End(then))?;
    scf::yield_values(&mut rewriter.at_end(then), &used);
    let b = &mut rewriter.at_end(otherwise);
    let copy = b.clone_op(op, mapping);
    scf::yield_values(b, &mapping.lookup_all(&used));
    Ok((branch, copy))
}

/// Makes the uses of `old`, if it has any, read `new`, which may be computed from it.
pub(super) fn substitute(b: &mut Builder<'_>, old: Value, new: Number<'_>) -> Result {
    let uses: SmallVec<[Use; 8]> = old.uses(b).collect();
    if uses.is_empty() {
        return Ok(());
    }
    let new = new.emit(b);
    uses.into_iter().try_for_each(|operand| b.set_use(operand, new))
}

/// Makes the uses of each of `old` read its counterpart in `new`.
pub(super) fn replace_all(rewriter: &mut Rewriter<'_>, old: &[Value], new: &[Value]) -> Result {
    old.iter().zip(new).try_for_each(|(&old, &new)| rewriter.replace_all_uses_with(old, new))
}

/// Moves the ops of `block` to `b`, erases its terminator, and returns that one's operands.
pub(super) fn move_body(b: &mut Builder<'_>, block: Block) -> Result<Values> {
    let (terminator, point) = (block.terminator(b), b.insertion_point());
    let operands = Values::from_slice(terminator.operands(b));
    b.erase(terminator)?;
    b.splice_ops(block, point)?;
    Ok(operands)
}

/// [`move_body`] with `arguments` in place of those of `block`.
pub(super) fn inline_body(
    b: &mut Builder<'_>,
    block: Block,
    arguments: &[Value],
) -> Result<Values> {
    let old = Values::from_slice(block.arguments(b));
    replace_all(b, &old, arguments)?;
    move_body(b, block)
}
