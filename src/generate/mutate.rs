//! Variations of a given program, in the places where loop transformations go wrong.

use super::bounds::draw_numbers;
use super::choices::{Choices, expand};
use crate::dialect::arith::{self, ConstantOp};
use crate::dialect::scf::{Bounds, ForOp, ParallelOp, YieldOp};
use crate::ir::{Module, Op, Value, Values};
use crate::rewrite::{EditError, Rewriter};

type Edited = Result<(), EditError>;

struct Rule {
    possible: fn(&Module, Op) -> bool,
    apply: fn(&mut Rewriter, &mut Choices, Op) -> Edited,
}

const RULES: [Rule; 5] = [
    Rule { possible: is_counted_loop, apply: change_bound },
    Rule { possible: is_counted_loop, apply: change_step },
    Rule { possible: |module, op| op.is::<ForOp>(module), apply: redraw_bounds },
    Rule { possible: is_integer_constant, apply: change_constant },
    Rule { possible: has_yields, apply: change_yield },
];

/// A valid variation of the valid `module` that depends on `seed` alone: up to three of its bounds,
/// steps, constants and yields differ, and all else stays. It may have undefined behaviour.
pub fn mutate(module: &Module, seed: u64) -> Module {
    let bytes = expand(seed, 256);
    let (mut mutant, choices) = (module.clone(), &mut Choices::new(&bytes));
    for _ in 0..choices.pick(&[1, 1, 1, 1, 2, 2, 3, 0]) {
        let rule = &RULES[choices.below(RULES.len())];
        let sites: Vec<Op> = mutant.ops().filter(|&op| (rule.possible)(&mutant, op)).collect();
        if !sites.is_empty() {
            let site = choices.pick(&sites);
            _ = Rewriter::new(&mut mutant).transaction(|rewriter| {
                (rule.apply)(rewriter, choices, site).map_err(drop)?;
                rewriter.verify().map_err(drop)
            });
        }
    }
    mutant
}

fn is_counted_loop(module: &Module, op: Op) -> bool {
    op.is::<ForOp>(module) || op.is::<ParallelOp>(module)
}

fn is_integer_constant(module: &Module, op: Op) -> bool {
    op.is::<ConstantOp>(module) && op.result(module, 0).as_constant_int(module).is_some()
}

fn has_yields(module: &Module, op: Op) -> bool {
    op.is::<YieldOp>(module) && !op.operands(module).is_empty()
}

/// The positions among the operands of the lower bound, upper bound and step of some dimension.
fn dimension(module: &Module, choices: &mut Choices, op: Op) -> [usize; 3] {
    let rank = op.downcast::<ParallelOp>(module).map_or(1, |op| op.induction_vars(module).len());
    let axis = choices.below(rank);
    [axis, rank + axis, 2 * rank + axis]
}

/// `value + offset`, just before `op`.
fn shifted(rewriter: &mut Rewriter, op: Op, value: Value, offset: i64) -> Value {
    let (ty, b) = (value.ty(rewriter), &mut rewriter.before(op));
    match value.as_constant_int(b) {
        Some(number) => arith::constant_int(b, ty, number.wrapping_add(offset)),
        None => {
            let offset = arith::constant_int(b, ty, offset);
            arith::addi(b, value, offset)
        }
    }
}

/// Mostly narrows the range, which keeps the loop's accesses in bounds.
fn change_bound(rewriter: &mut Rewriter, choices: &mut Choices, op: Op) -> Edited {
    let [lower, upper, _] = dimension(rewriter, choices, op);
    let (changed, base, offsets) = choices.pick(&[
        (lower, lower, (1, 3)),
        (upper, upper, (-3, -1)),
        (upper, lower, (0, 7)),
        (upper, lower, (-5, 0)),
        (lower, upper, (-7, 5)),
    ]);
    let (base, offset) = (op.operand(rewriter, base), choices.between(offsets.0, offsets.1));
    let bound = shifted(rewriter, op, base, offset as i64);
    rewriter.set_operand(op, changed, bound)
}

fn change_step(rewriter: &mut Rewriter, choices: &mut Choices, op: Op) -> Edited {
    let [.., at] = dimension(rewriter, choices, op);
    let old = op.operand(rewriter, at);
    let step = shifted(rewriter, op, old, choices.between(1, 6) as i64);
    rewriter.set_operand(op, at, step)
}

fn redraw_bounds(rewriter: &mut Rewriter, choices: &mut Choices, op: Op) -> Edited {
    let op: ForOp = op.downcast(rewriter).expect("the rule takes only these");
    let mut old = op.bounds(rewriter);
    old.unsigned ^= choices.odds(1);
    let Some(reading) = old.induction_type(rewriter).filter(|reading| reading.max() > 0) else {
        return Ok(());
    };
    let (drawn, ty) = (draw_numbers(choices, reading, 20), old.lower.ty(rewriter));
    let [lower, upper, step] = [drawn.lower, drawn.upper, drawn.step]
        .map(|number| arith::constant_int(&mut rewriter.before(op), ty, number as i64));
    op.set_bounds(rewriter, Bounds { lower, upper, step, ..old })
}

fn change_constant(rewriter: &mut Rewriter, choices: &mut Choices, op: Op) -> Edited {
    let value = op.result(rewriter, 0);
    let (ty, old) = (value.ty(rewriter), value.as_constant_int(rewriter).unwrap_or(0));
    let new = choices.pick(&[
        old.wrapping_add(1),
        old.wrapping_sub(1),
        old / 2,
        old.wrapping_neg(),
        0,
        1,
    ]);
    let new = rewriter.int_attr(ty, new);
    rewriter.set_property(op, "value", Some(new))
}

/// Swaps two yields, or yields another yield, an argument of the block, or an operand of the loop.
fn change_yield(rewriter: &mut Rewriter, choices: &mut Choices, op: Op) -> Edited {
    let mut yielded = Values::from_slice(op.operands(rewriter));
    let (at, other) = (choices.below(yielded.len()), choices.below(yielded.len()));
    let block = op.parent_block(rewriter).expect("a yield is in a block");
    let around =
        [&yielded, block.arguments(rewriter), block.parent_op(rewriter).operands(rewriter)];
    let mut alike = around.concat();
    alike.retain(|value| value.ty(rewriter) == yielded[at].ty(rewriter));
    if at != other && choices.odds(4) {
        yielded.swap(at, other);
    } else {
        yielded[at] = choices.pick(&alike);
    }
    rewriter.set_operands(op, &yielded)
}
