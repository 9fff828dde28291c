//! Making a loop count from 0 by 1.

use crate::ir::WalkOrder;
use crate::rewrite::Rewriter;
use crate::scf::ForOp;
use crate::transform::copies::{rebound, substitute};
use crate::transform::number::Arithmetic;
use crate::transform::trips::Trips;
use crate::transform::{Declined, Pass};

/// Makes `op` count its trips from 0 by 1, and returns it unless it is known to make at most one.
/// It is `unsigned` exactly where the number of trips may pass the signed maximum.
///
/// ```
/// # use loopwright::{Rewriter, parse, scf::ForOp, transform::*};
/// let mut module = parse("
///   func.func @f() {
///     %c2 = arith.constant 2 : index
///     %c3 = arith.constant 3 : index
///     %c12 = arith.constant 12 : index
///     scf.for %i = %c2 to %c12 step %c3 {
///       vector.print %i : index
///     }
///     return
///   }")?;
/// # let op: ForOp = module.find().next().unwrap();
/// # let rewriter = &mut Rewriter::new(&mut module);
/// normalize(rewriter, op)?;
/// let expected = parse("
///   func.func @f() {
///     %c2 = arith.constant 2 : index
///     %c3 = arith.constant 3 : index
///     %c12 = arith.constant 12 : index
///     %c0 = arith.constant 0 : index
///     %c4 = arith.constant 4 : index
///     %c1 = arith.constant 1 : index
///     scf.for %arg0 = %c0 to %c4 step %c1 {
///       %0 = arith.muli %arg0, %c3 : index
///       %1 = arith.addi %0, %c2 : index
///       vector.print %1 : index
///     }
///     return
///   }")?;
/// # assert_eq!(module.to_string(), expected.to_string());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn normalize(rewriter: &mut Rewriter<'_>, op: ForOp) -> Result<Option<ForOp>, Declined> {
    let arithmetic = Arithmetic::new(rewriter, op);
    let trips = Trips::of(&arithmetic, rewriter, op.bounds(rewriter))?;
    if (trips.lower.known(), trips.step.known()) == (Some(0), Some(1)) {
        return Err(Declined::NothingToDo("the loop counts from 0 by 1 already"));
    } else if let Some(0 | 1) = trips.count.known() {
        return Ok(rebound(rewriter, op, trips)?);
    }
    let counter = Trips::counting(trips.count);
    let (body, variable) = (op.body(rewriter), op.induction_var(rewriter));
    let induction = trips.value_at(counter.induction_var(variable));
    substitute(&mut rewriter.at_start(body), variable, induction)?;
    Ok(rebound(rewriter, op, counter)?)
}

pub(super) fn pass() -> Pass {
    Pass::new("scf-for-loop-normalize", "Makes each loop count from 0 by 1", |run| {
        run.each_loop(WalkOrder::Pre, normalize);
        Ok(())
    })
}
