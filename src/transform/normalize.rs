//! Making a loop count from 0 by 1.

use super::copies::{rebound, substitute};
use super::number::Arithmetic;
use super::trips::Trips;
use super::{Declined, Pass};
use crate::ir::WalkOrder;
use crate::rewrite::Rewriter;
use crate::scf::ForOp;

/// Makes `op` count its trips from 0 by 1, and returns it unless it is known to make at most one.
/// It is `unsigned` exactly where the number of trips may pass the signed maximum.
///
/// @@normalize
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
