//! Copying, moving and inlining the body of a loop.
//!
//! Apart from [`check_growth`], these are for after a transformation has decided.

use super::Declined;
use super::number::Number;
use super::trips::Trips;
use crate::ir::{Block, InsertPoint, Module, Op, Value, Values};
use crate::rewrite::{Builder, EditError, Mapping, Rewriter};
use crate::scf::ForOp;

/// The most ops that one transformation of one loop makes by copying.
pub const MAX_COPIED_OPS: u64 = 1 << 22;

/// Declines where `copies` copies of `op` pass [`MAX_COPIED_OPS`].
pub(super) fn check_growth(
    module: &Module,
    op: impl Into<Op>,
    copies: u128,
) -> Result<(), Declined> {
    let size = op.into().walk(module).count() as u128;
    match size.saturating_mul(copies) {
        ops if ops > MAX_COPIED_OPS.into() => Err(Declined::TooLarge { ops }),
        _ => Ok(()),
    }
}

/// Builds one trip of `op` from copies, and returns what it yields.
pub(super) fn copy_trip(
    b: &mut Builder<'_>,
    op: ForOp,
    induction: Number<'_>,
    carried: &[Value],
    mapping: &mut Mapping,
) -> Values {
    let (body, variable) = (op.body(b), op.induction_var(b));
    if variable.is_used(b) {
        mapping.insert(variable, induction.emit(b));
    }
    mapping.insert_all(op.iter_args(b), carried);
    b.clone_body(body, mapping)
}

/// Builds a copy of `op` that makes `trips` and starts with `inits`, and returns it with its
/// results. For no trip or one trip it builds no loop.
pub(super) fn copy_loop(
    b: &mut Builder<'_>,
    op: ForOp,
    trips: Trips<'_>,
    inits: &[Value],
) -> Result<(Option<ForOp>, Values), EditError> {
    match trips.count.known() {
        Some(0) => Ok((None, inits.into())),
        Some(1) => Ok((None, copy_trip(b, op, trips.lower, inits, &mut Mapping::new()))),
        _ => {
            let copy = empty_loop_like(b, op, trips, inits)?;
            let (body, mapping) = (op.body(b), &mut Mapping::new());
            mapping.insert_all(body.arguments(b), copy.body(b).arguments(b));
            let inner = &mut {
                let block = copy.body(b);
                b.at_end(block)
            };
            inner.clone_body(body, mapping);
            inner.clone_op(body.terminator(inner), mapping);
            Ok((Some(copy), copy.results(b).into()))
        }
    }
}

/// Builds a loop with the attributes of `op`, whose body has its arguments and no op.
pub(super) fn empty_loop_like(
    b: &mut Builder<'_>,
    op: impl Into<Op>,
    trips: Trips<'_>,
    inits: &[Value],
) -> Result<ForOp, EditError> {
    let bounds = trips.emit(b);
    let new = ForOp::create(b, bounds, inits);
    keep_details(b, op.into(), *new)?;
    Ok(new)
}

/// Gives `new` the attributes of `old`, and to the arguments of its first block the locations of
/// those of `old`, if there are as many.
pub(super) fn keep_details(rewriter: &mut Rewriter<'_>, old: Op, new: Op) -> Result<(), EditError> {
    let attributes = old.attributes(rewriter);
    if attributes != new.attributes(rewriter) {
        rewriter.set_attributes(new, attributes)?;
    }
    let [from, to] =
        [old, new].map(|op| Values::from_slice(op.body(rewriter, 0).arguments(rewriter)));
    for (&old, &new) in from.iter().zip(&to).filter(|_| from.len() == to.len()) {
        let location = old.location(rewriter);
        rewriter.set_value_location(new, location)?;
    }
    Ok(())
}

/// Makes `op` run `trips` from `inits` on, and returns it. For no trip or one
/// trip it leaves no loop.
pub(super) fn retarget(
    rewriter: &mut Rewriter<'_>,
    op: ForOp,
    trips: Trips<'_>,
    inits: &[Value],
) -> Result<Option<ForOp>, EditError> {
    match trips.count.known() {
        Some(0) => rewriter.replace_op(op, inits).map(|()| None),
        Some(1) => {
            let b = &mut rewriter.before(op);
            let results = move_trip(b, op, trips.lower, inits)?;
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

/// Builds one trip of `op` by moving its ops, and returns what it yields. `op` must be erased next.
pub(super) fn move_trip(
    b: &mut Builder<'_>,
    op: ForOp,
    induction: Number<'_>,
    carried: &[Value],
) -> Result<Values, EditError> {
    let (body, variable) = (op.body(b), op.induction_var(b));
    substitute(b, variable, induction)?;
    for (index, &value) in carried.iter().enumerate() {
        let argument = op.iter_args(b)[index];
        b.replace_all_uses_with(argument, value)?;
    }
    let point = b.insertion_point();
    move_body(b, body, point)
}

/// Makes the uses of `old`, if it has any, read `new`, which must not depend on it.
pub(super) fn substitute(
    b: &mut Builder<'_>,
    old: Value,
    new: Number<'_>,
) -> Result<(), EditError> {
    if !old.is_used(b) {
        return Ok(());
    }
    let new = new.emit(b);
    b.replace_all_uses_with(old, new)
}

/// Moves the ops of `block` to `point`, erases its terminator, and returns that one's operands.
pub(super) fn move_body(
    rewriter: &mut Rewriter<'_>,
    block: Block,
    point: InsertPoint,
) -> Result<Values, EditError> {
    let terminator = block.terminator(rewriter);
    let operands = Values::from_slice(terminator.operands(rewriter));
    rewriter.erase(terminator)?;
    rewriter.splice_ops(block, point)?;
    Ok(operands)
}
