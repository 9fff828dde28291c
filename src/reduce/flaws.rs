//! What is wrong with a program although it verifies and runs. A reduction adds no kind of it.

use rustc_hash::FxHashSet;

use crate::dialect::scf::{ForOp, YieldOp};
use crate::ir::{Module, Value};

/// Whether `module` has each kind of flaw.
pub(super) fn flaws(module: &Module) -> [bool; 2] {
    [has_bad_step, swaps_tensor].map(|is_flawed| module.find().any(|op| is_flawed(module, op)))
}

/// Running shows such a step only in code that it reaches.
fn has_bad_step(module: &Module, op: ForOp) -> bool {
    let bounds = op.bounds(module);
    let step = bounds.step.as_constant_int(module);
    step.is_some_and(|step| step == 0 || step < 0 && !bounds.unsigned)
}

/// MLIR bufferizes a loop, and so compiles it, only if each tensor that it yields is an update of
/// the one that it got.
fn swaps_tensor(module: &Module, op: ForOp) -> bool {
    let yielded = op.body(module).terminator(module).operands(module);
    let mut pairs = yielded.iter().zip(op.iter_args(module));
    pairs.any(|(&new, &old)| old.ty(module).is_tensor(module) && !is_update(module, new, old))
}

/// Whether `new` comes from `old` on every path, by ops that each replace a part of a tensor.
fn is_update(module: &Module, new: Value, old: Value) -> bool {
    let (mut pending, mut seen) = (vec![new], FxHashSet::from_iter([old]));
    while let Some(value) = pending.pop() {
        if !seen.insert(value) {
            continue;
        }
        let Some(op) = value.defining_op(module) else { return false };
        let (position, known) = (value.position(module), pending.len());
        if let Some(op) = op.downcast::<ForOp>(module) {
            pending.push(op.inits(module)[position]);
            continue;
        }
        let exits = op.blocks(module).filter_map(|block| block.last_op(module));
        let exits = exits.filter(|exit| exit.is::<YieldOp>(module));
        pending.extend(exits.filter_map(|exit| exit.operands(module).get(position)));
        if pending.len() == known {
            let is_alike = |operand: &&Value| operand.ty(module) == value.ty(module);
            let Some(&destination) = op.operands(module).iter().rfind(is_alike) else {
                return false;
            };
            pending.push(destination);
        }
    }
    true
}
