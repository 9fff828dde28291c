//! Rotating an `scf.while`, so that it tests after each trip.

use crate::ir::{InsertPoint, Types, Values, WalkOrder};
use crate::rewrite::{Mapping, Rewriter};
use crate::scf::{self, IfOp, WhileOp};
use crate::transform::copies::{check_copies, inline_body, keep_details};
use crate::transform::{Declined, Pass};

/// Replaces `op` by a copy of its first test, and under that a loop whose "before" region is the
/// whole trip followed by the next test. Returns that loop.
///
/// ```
/// # use loopwright::{Rewriter, parse, scf::WhileOp, transform::*};
/// let mut module = parse("
///   func.func @f(%n: index) {
///     %c0 = arith.constant 0 : index
///     %c1 = arith.constant 1 : index
///     %end = scf.while (%i = %c0) : (index) -> index {
///       %go = arith.cmpi slt, %i, %n : index
///       scf.condition(%go) %i : index
///     } do {
///     ^bb0(%i: index):
///       vector.print %i : index
///       %next = arith.addi %i, %c1 : index
///       scf.yield %next : index
///     }
///     return
///   }")?;
/// # let op: WhileOp = module.find().next().unwrap();
/// # let rewriter = &mut Rewriter::new(&mut module);
/// rotate_while(rewriter, op)?;
/// let expected = parse("
///   func.func @f(%arg0: index) {
///     %c0 = arith.constant 0 : index
///     %c1 = arith.constant 1 : index
///     %0 = arith.cmpi slt, %c0, %arg0 : index
///     %1 = scf.if %0 -> (index) {
///       %2 = scf.while (%arg1 = %c0) : (index) -> index {
///         vector.print %arg1 : index
///         %3 = arith.addi %arg1, %c1 : index
///         %4 = arith.cmpi slt, %3, %arg0 : index
///         scf.condition(%4) %3 : index
///       } do {
///       ^bb0(%arg1: index):
///         scf.yield %arg1 : index
///       }
///       scf.yield %2 : index
///     } else {
///       scf.yield %c0 : index
///     }
///     return
///   }")?;
/// # assert_eq!(module.to_string(), expected.to_string());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn rotate_while(rewriter: &mut Rewriter<'_>, op: WhileOp) -> Result<WhileOp, Declined> {
    let (before, after) = (op.before_block(rewriter), op.after_block(rewriter));
    if after.ops_without_terminator(rewriter).next().is_none() {
        return Err(Declined::NothingToDo("the loop tests after each trip already"));
    }
    check_copies(before.walk(rewriter), 1)?;
    let (types, mut mapping) = (op.result_types(rewriter).collect::<Types>(), Mapping::new());
    mapping.insert_all(before.arguments(rewriter), op.operands(rewriter));
    let b = &mut rewriter.before(op);
    let first = b.clone_body(before, &mut mapping);
    let guard = IfOp::create(b, first[0], &types, !types.is_empty());
    if let Some(otherwise) = guard.else_block(rewriter) {
        scf::yield_values(&mut rewriter.at_end(otherwise), &first[1..]);
    }

    let then = guard.then_block(rewriter);
    let b = &mut rewriter.at_end(then);
    let new = WhileOp::create(b, &first[1..], &types);
    let results = Values::from_slice(new.results(b));
    scf::yield_values(b, &results);
    keep_details(b, *op, *new)?;
    let blocks = [new.before_block(b), new.after_block(b)];
    let [entering, passing] = blocks.map(|block| Values::from_slice(block.arguments(b)));
    let yielded = inline_body(&mut rewriter.at_end(blocks[0]), after, &entering)?;
    rewriter.inline_block(before, InsertPoint::End(blocks[0]), &yielded)?;
    scf::yield_values(&mut rewriter.at_end(blocks[1]), &passing);
    rewriter.replace_op_with_op(op, guard)?;
    Ok(new)
}

pub(super) fn pass() -> Pass {
    Pass::new("scf-rotate-while", "Makes each scf.while test after its trips", |run| {
        run.each_loop(WalkOrder::Pre, rotate_while);
        Ok(())
    })
}
