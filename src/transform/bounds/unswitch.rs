//! Moving a branch on an invariant condition out of a loop.

use crate::analysis::is_never_poison;
use crate::ir::{Module, OpView, Value, Values, WalkOrder};
use crate::rewrite::{EditError, Mapping, Rewriter};
use crate::scf::{ForOp, IfOp, InductionType};
use crate::transform::copies::{check_growth, move_body, version};
use crate::transform::invariant::Invariants;
use crate::transform::number::Arithmetic;
use crate::transform::trips::Trips;
use crate::transform::{Declined, Pass};

/// What [`unswitch`] leaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unswitched {
    /// The branch that now holds the loops.
    pub branch: IfOp,
    /// The original loop, which runs where the condition holds.
    pub then_loop: ForOp,
    /// A copy that runs elsewhere.
    pub else_loop: ForOp,
}

/// Finds the first `scf.if` in `op` whose condition is the same on every trip, and tests that once,
/// to choose between two versions of the loop. Every `scf.if` on that condition goes from both.
///
/// A condition that may be poison is looked at only if the loop has a trip, and is taken only from
/// a branch that each trip reaches.
///
/// ```
/// # use loopwright::{Rewriter, parse, scf::ForOp, transform::*};
/// let mut module = parse("
///   func.func @f(%loud: i1) {
///     %c0 = arith.constant 0 : index
///     %c1 = arith.constant 1 : index
///     %c8 = arith.constant 8 : index
///     scf.for %i = %c0 to %c8 step %c1 {
///       scf.if %loud {
///         vector.print %c8 : index
///       }
///       vector.print %i : index
///     }
///     return
///   }")?;
/// # let op: ForOp = module.find().next().unwrap();
/// # let rewriter = &mut Rewriter::new(&mut module);
/// unswitch(rewriter, op)?;
/// let expected = parse("
///   func.func @f(%arg0: i1) {
///     %c0 = arith.constant 0 : index
///     %c1 = arith.constant 1 : index
///     %c8 = arith.constant 8 : index
///     scf.if %arg0 {
///       scf.for %arg1 = %c0 to %c8 step %c1 {
///         vector.print %c8 : index
///         vector.print %arg1 : index
///       }
///     } else {
///       scf.for %arg1 = %c0 to %c8 step %c1 {
///         vector.print %arg1 : index
///       }
///     }
///     return
///   }")?;
/// # assert_eq!(module.to_string(), expected.to_string());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn unswitch(rewriter: &mut Rewriter<'_>, op: ForOp) -> Result<Unswitched, Declined> {
    let mut invariants = Invariants::new(op);
    let condition = invariant_condition(rewriter, op, &mut invariants)?;
    let arithmetic = Arithmetic::new(rewriter, op);
    let mut test = arithmetic.read(rewriter, condition, InductionType { width: 1, unsigned: true });
    if !is_never_poison(rewriter, condition) {
        test = Trips::of(&arithmetic, rewriter, op.bounds(rewriter))?.runs().and(test);
    }
    check_growth(rewriter, op, 1)?;

    invariants.hoist(rewriter, &arithmetic)?;
    let test = test.emit(&mut rewriter.before(op));
    let (branch, copy) = version(rewriter, *op, test, &mut Mapping::new())?;
    let else_loop = ForOp::wrap(copy);
    decide(rewriter, op, condition, true)?;
    decide(rewriter, else_loop, condition, false)?;
    Ok(Unswitched { branch, then_loop: op, else_loop })
}

fn invariant_condition(
    module: &Module,
    op: ForOp,
    invariants: &mut Invariants,
) -> Result<Value, Declined> {
    let mut reason = Declined::NothingToDo("the loop holds no branch on an invariant condition");
    let mut blocks = std::collections::VecDeque::from([op.body(module)]);
    while let Some(block) = blocks.pop_front() {
        for branch in block.ops(module).filter_map(|op| op.downcast::<IfOp>(module)) {
            blocks.extend(
                std::iter::once(branch.then_block(module)).chain(branch.else_block(module)),
            );
            let condition = branch.condition(module);
            if condition.as_constant(module).is_some() {
                continue;
            } else if block == op.body(module) || is_never_poison(module, condition) {
                if invariants.admit(module, &[condition]) {
                    return Ok(condition);
                }
            } else if !condition.is_defined_inside(module, *op) {
                reason = Declined::MayBePoison;
            }
        }
    }
    Err(reason)
}

/// Replaces each branch on `condition` in `op` by the block that runs if it `holds`, or if not.
fn decide(
    rewriter: &mut Rewriter<'_>,
    op: ForOp,
    condition: Value,
    holds: bool,
) -> Result<(), EditError> {
    let branches: Vec<IfOp> = op.find(rewriter).collect();
    for branch in branches {
        if rewriter.contains(*branch) && branch.condition(rewriter) == condition {
            let results = match branch.region(rewriter, usize::from(!holds)).entry(rewriter) {
                Some(block) => move_body(&mut rewriter.before(branch), block)?,
                None => Values::new(),
            };
            rewriter.replace_op(branch, &results)?;
        }
    }
    Ok(())
}

pub(super) fn pass() -> Pass {
    let summary = "Moves a branch on an invariant condition out of each loop";
    Pass::new("scf-for-loop-unswitch", summary, |run| {
        run.each_loop(WalkOrder::Post, unswitch);
        Ok(())
    })
}
