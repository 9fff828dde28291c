//! What the `cf` ops do when they run.

use super::{AssertOp, BranchOp, CondBranchOp, SwitchOp};
use crate::interp::{Fault, Meaning, ScalarKind, Step, Translator};
use crate::ir::{Op, OpDefinition, OpView};

/// `definition` with its meaning.
pub(super) fn attach(definition: OpDefinition) -> OpDefinition {
    let meaning = match definition.name() {
        BranchOp::NAME => Meaning::translate(|t, op| {
            let arguments = t.operands(op);
            t.branch(op.successors(t.module())[0], &arguments);
            Ok(())
        }),
        CondBranchOp::NAME => Meaning::translate(conditional),
        SwitchOp::NAME => Meaning::translate(switch),
        AssertOp::NAME => Meaning::evaluate(assert),
        _ => return definition,
    };
    definition.with(meaning)
}

fn conditional(t: &mut Translator<'_>, op: Op) -> Result<(), Fault> {
    let (module, view, otherwise) = (t.module(), CondBranchOp::wrap(op), t.label());
    let ((if_true, passed), (if_false, _)) = (view.edge(module, true), view.edge(module, false));
    let operands = t.operands(op);
    let (to_true, to_false) = operands[1..].split_at(passed.len());
    t.jump_unless(view.condition(module), otherwise);
    t.branch(if_true, to_true);
    t.bind(otherwise);
    t.branch(if_false, to_false);
    Ok(())
}

fn switch(t: &mut Translator<'_>, op: Op) -> Result<(), Fault> {
    let (module, view) = (t.module(), SwitchOp::wrap(op));
    if ScalarKind::of(module, view.flag(module).ty(module)) == ScalarKind::Token {
        return Err(Fault::unsupported("its flag does not have 1 to 64 bits"));
    }
    let cases: Vec<_> = view.cases(module).map(|(case, _)| (case, t.label())).collect();
    t.switch(view.flag(module), cases.iter().copied());
    let operands = t.operands(op);
    let mut rest = &operands[1..];
    let labels = [None].into_iter().chain(cases.iter().map(|&(_, label)| Some(label)));
    for ((block, passed), label) in view.edges(module).zip(labels) {
        label.into_iter().for_each(|label| t.bind(label));
        t.branch(block, rest.split_off(..passed.len()).unwrap_or_default());
    }
    Ok(())
}

fn assert(step: &mut Step<'_>) -> Result<(), Fault> {
    let message = || AssertOp::wrap(step.op()).message(step.module());
    match step.scalar(0) {
        None => Err(Fault::undefined("it branches on poison")),
        Some(0) => Err(Fault::undefined(format!("the assertion {:?} fails", message()))),
        Some(_) => Ok(()),
    }
}
