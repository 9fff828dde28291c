//! The pass `test-scf-for-utils`, which shows the new-yields functions at work.
//!
//! It is a demonstration, and the one pass that may change what a program computes.

use crate::arith;
use crate::ir::{Module, Op, Value, Values, WalkOrder};
use crate::rewrite::{Builder, Rewriter};
use crate::scf::{self, ForOp, OldResults};
use crate::transform::{Declined, Pass, PassOption};

const REPLACE: PassOption<bool> = PassOption::new(
    "test-replace-with-new-yields",
    "false",
    "carry each init a second time, and yield twice the old yield for it",
);
const CLONE: PassOption<bool> = PassOption::new(
    "test-clone-with-new-yields",
    "false",
    "hoist \"fake_read\" and sink \"fake_write\" around a \"fake_compute\"",
);

pub(super) fn pass() -> Pass {
    let summary = "Shows the new-yields functions; may change what the program computes";
    let pass = Pass::new("test-scf-for-utils", summary, |run| {
        if run.option(CLONE) {
            run.each_loop(WalkOrder::Post, carry_fake_state);
        }
        if run.option(REPLACE) {
            run.each_loop(WalkOrder::Post, carry_doubled_yields);
        }
        Ok(())
    });
    pass.option(REPLACE).option(CLONE)
}

fn carry_doubled_yields(rewriter: &mut Rewriter<'_>, old: ForOp) -> Result<ForOp, Declined> {
    let inits = Values::from_slice(old.inits(rewriter));
    if inits.is_empty() {
        return Err(Declined::NothingToDo("the loop has no results"));
    }
    Ok(scf::replace_loop_with_new_yields(rewriter, old, &inits, |b, _| {
        Ok(b.old_yields().into_iter().map(|value| doubled(b, value)).collect::<Values>())
    })?)
}

/// `value + value`, or `value` itself where `arith` cannot add its type.
fn doubled(b: &mut Builder<'_>, value: Value) -> Value {
    let ty = value.ty(b);
    let scalar = if ty.is_memref(b) { ty } else { ty.element_or_self(b) };
    if scalar.float_kind(b).is_some() {
        arith::addf(b, value, value)
    } else if scalar.int_or_index_width(b).is_some() {
        arith::addi(b, value, value)
    } else {
        value
    }
}

fn carry_fake_state(rewriter: &mut Rewriter<'_>, old: ForOp) -> Result<ForOp, Declined> {
    let chain = old.body(rewriter).ops(rewriter).find_map(|op| fake_chain(rewriter, old, op));
    let [read, compute, write] = chain.ok_or(Declined::NothingToDo(
        "the body has no movable chain of \"fake_read\", \"fake_compute\" and \"fake_write\"",
    ))?;
    let (init, computed) = (read.result(rewriter, 0), compute.result(rewriter, 0));
    rewriter.move_before(read, old)?;
    rewriter.move_after(write, old)?;
    let new = scf::clone_with_new_yields(rewriter, old, &[init], &[computed], OldResults::Replace)?;
    let result = new.result(rewriter, old.results(rewriter).len());
    rewriter.replace_uses_within_if(write, computed, result, |_, _| true)?;
    rewriter.erase(old)?;
    Ok(new)
}

/// The read, compute and write in the body of `old` that start at `read`, if the read and the
/// write need nothing else from the loop.
fn fake_chain(module: &Module, old: ForOp, read: Op) -> Option<[Op; 3]> {
    let only_result = |op: Op| <[Value; 1]>::try_from(op.results(module)).ok().map(|[value]| value);
    let user = |value: Value, name: &str| {
        let users = value.users(module).filter(|op| op.parent_op(module) == Some(*old));
        let named = users.filter(|op| op.name(module) == name);
        named.reduce(|a, b| if a.is_before_in_block(module, b) { a } else { b })
    };
    let state = only_result(read).filter(|_| read.name(module) == "fake_read")?;
    let compute = user(state, "fake_compute")?;
    let computed = only_result(compute).filter(|value| value.ty(module) == state.ty(module))?;
    let write = user(computed, "fake_write")?;
    let can_leave = |op: Op| {
        let is_outside =
            |value: &Value| *value == computed || !value.is_defined_inside(module, *old);
        op.regions(module).is_empty() && op.operands(module).iter().all(is_outside)
    };
    (can_leave(read) && can_leave(write) && !write.is_used(module))
        .then_some([read, compute, write])
}
