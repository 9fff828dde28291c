//! Whether undefined behaviour is likely to show in compiled code too.
//!
//! A compiler folds an op where it can and drops it where it is dead, and an access just outside a
//! buffer reads its neighbour. A finding that avoids all this traps under `mlir-runner`.

use rustc_hash::FxHashSet;

use crate::dialect::arith::is_splat;
use crate::dialect::func::FuncOp;
use crate::dialect::scf::{ForOp, YieldOp};
use crate::interp::Stop;
use crate::ir::{Module, Op, Use, Value};

/// A subscript from which on an access leaves the memory that a process has.
const FAR: u64 = 1 << 40;

pub(super) fn can_trap(module: &Module, stop: &Stop) -> bool {
    let (reason, operands) = (stop.fault.to_string(), stop.op.operands(module));
    let (Some(&first), Some(&last)) = (operands.first(), operands.last()) else { return false };
    let is_hit = if reason.contains("out of bounds") {
        let mut words = reason.split(|character: char| !character.is_ascii_digit());
        let is_uniform = first.as_constant(module).is_some_and(|value| is_splat(module, value));
        let is_view = stop.op.result_types(module).any(|ty| ty.is_memref(module));
        !is_uniform
            && !is_view
            && words.any(|word| word.parse().is_ok_and(|number: u64| number >= FAR))
    } else if reason.contains("divis") {
        first != last && first.as_constant_int(module) != Some(0) && is_run_time(module, last)
    } else {
        false
    };
    let is_dead = |op: ForOp| op.bounds(module).is_empty(module) == Some(true);
    is_hit && is_live(module, stop.op) && !module.find().any(is_dead)
}

/// Whether `value` is computed from some argument of a function, by ops that do not cancel it.
fn is_run_time(module: &Module, value: Value) -> bool {
    let (mut pending, mut seen) = (vec![value], FxHashSet::default());
    while let Some(value) = pending.pop() {
        let source = value
            .defining_op(module)
            .unwrap_or_else(|| value.parent_block(module).parent_op(module));
        if source.is::<FuncOp>(module) {
            return true;
        }
        let constant = |value: Value| value.as_constant(module);
        let deciding = match source.operands(module) {
            &[.., one, other] if one == other => &[],
            &[.., one, other] if constant(one).is_some() && constant(one) == constant(other) => &[],
            [condition, _, _] => std::slice::from_ref(condition),
            operands => operands,
        };
        pending.extend(deciding.iter().filter(|&&operand| seen.insert(operand)));
    }
    false
}

/// The values that an `scf` op hands the operand `used` on to, if it does nothing else with it.
fn carriers(module: &Module, used: Use) -> Option<[Value; 2]> {
    let (op, position) = match used.op.downcast::<ForOp>(module) {
        Some(op) => (*op, used.index.checked_sub(op.bounds(module).values().len())?),
        None => (used.op.parent_op(module).filter(|_| used.op.is::<YieldOp>(module))?, used.index),
    };
    let result = *op.results(module).get(position)?;
    let argument = op.downcast::<ForOp>(module).map(|op| op.iter_args(module)[position]);
    Some([result, argument.unwrap_or(result)])
}

/// Whether the results of `op` reach an effect, or the end of the function.
fn is_live(module: &Module, op: Op) -> bool {
    // Each value comes with whether it is still what `op` gave.
    let mut pending: Vec<_> = op.results(module).iter().map(|&result| (result, true)).collect();
    let mut seen = FxHashSet::default();
    while let Some((value, is_intact)) = pending.pop() {
        for used in value.uses(module).filter(|used| seen.insert((used.op, used.index, is_intact)))
        {
            let is_put_back =
                matches!(used.op.name(module), "tensor.insert_slice" | "vector.transfer_write");
            match (carriers(module, used), used.op.results(module)) {
                (Some(carriers), _) => pending.extend(carriers.map(|value| (value, is_intact))),
                _ if is_put_back && is_intact => {}
                (None, []) => return true,
                (None, results) => pending.extend(results.iter().map(|&result| (result, false))),
            }
        }
    }
    op.results(module).is_empty()
}
