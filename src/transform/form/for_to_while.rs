//! Turning an `scf.for` into an `scf.while`.

use crate::arith::{self, CmpIPredicate, OverflowFlags};
use crate::ir::{Types, Value, Values, WalkOrder};
use crate::rewrite::{Builder, EditError, Rewriter};
use crate::scf::{self, Bounds, ForOp, WhileOp};
use crate::transform::copies::{inline_body, keep_details};
use crate::transform::{Declined, Pass};

/// Replaces `op` by an `scf.while` that carries the induction variable first. The increment gets
/// the overflow flag that `op` implies.
///
/// ```
/// # use loopwright::{Rewriter, parse, scf::ForOp, transform::*};
/// let mut module = parse("
///   func.func @f(%lb: i8, %ub: i8, %step: i8) {
///     scf.for unsigned %i = %lb to %ub step %step : i8 {
///       vector.print %i : i8
///     }
///     return
///   }")?;
/// # let op: ForOp = module.find().next().unwrap();
/// # let rewriter = &mut Rewriter::new(&mut module);
/// for_to_while(rewriter, op)?;
/// let expected = parse("
///   func.func @f(%arg0: i8, %arg1: i8, %arg2: i8) {
///     %0 = scf.while (%arg3 = %arg0) : (i8) -> i8 {
///       %1 = arith.cmpi ult, %arg3, %arg1 : i8
///       scf.condition(%1) %arg3 : i8
///     } do {
///     ^bb0(%arg3: i8):
///       vector.print %arg3 : i8
///       %1 = arith.addi %arg3, %arg2 overflow<nuw> : i8
///       scf.yield %1 : i8
///     }
///     return
///   }")?;
/// # assert_eq!(module.to_string(), expected.to_string());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn for_to_while(rewriter: &mut Rewriter<'_>, op: ForOp) -> Result<WhileOp, Declined> {
    let (bounds, body) = (op.bounds(rewriter), op.body(rewriter));
    let inits = [&[bounds.lower], op.inits(rewriter)].concat();
    let types: Types = rewriter.types_of(&inits).collect();
    let new = WhileOp::create(&mut rewriter.before(op), &inits, &types);
    keep_details(rewriter, *op, *new)?;
    let blocks = [new.before_block(rewriter), new.after_block(rewriter)];
    let [tested, entering] = blocks.map(|block| Values::from_slice(block.arguments(rewriter)));

    let b = &mut rewriter.at_end(blocks[0]);
    let goes_on = goes_on(b, bounds, tested[0]);
    scf::condition(b, goes_on, &tested);
    let b = &mut rewriter.at_end(blocks[1]);
    let mut yielded = inline_body(b, body, &entering)?;
    yielded.insert(0, increment(b, bounds, entering[0])?);
    scf::yield_values(b, &yielded);

    let results = Values::from_slice(&new.results(rewriter)[1..]);
    rewriter.replace_op(op, &results)?;
    Ok(new)
}

/// Builds the test of whether a loop with `bounds` makes a trip at `induction`.
pub(super) fn goes_on(b: &mut Builder<'_>, bounds: Bounds, induction: Value) -> Value {
    let below = if bounds.unsigned { CmpIPredicate::Ult } else { CmpIPredicate::Slt };
    arith::cmpi(b, below, induction, bounds.upper)
}

/// Builds the induction value after `induction`, which does not overflow.
pub(super) fn increment(
    b: &mut Builder<'_>,
    bounds: Bounds,
    induction: Value,
) -> Result<Value, EditError> {
    let next = arith::addi(b, induction, bounds.step);
    let flag = if bounds.unsigned { OverflowFlags::NUW } else { OverflowFlags::NSW };
    let sum = next.defining_op(b).expect("it was built");
    arith::set_overflow_flags(b, sum, flag).map(|()| next)
}

pub(super) fn pass() -> Pass {
    Pass::new("scf-for-to-while", "Turns each scf.for into an scf.while", |run| {
        run.each_loop(WalkOrder::Pre, for_to_while);
        Ok(())
    })
}
