//! What the `func` ops do when they run.

use super::{CallIndirectOp, CallOp, ConstantOp, FuncOp, ReturnOp};
use crate::interp::Meaning;
use crate::ir::{OpDefinition, OpView};

/// `definition` with its meaning.
pub(super) fn attach(definition: OpDefinition) -> OpDefinition {
    let meaning = match definition.name() {
        FuncOp::NAME => Meaning::definition(),
        ReturnOp::NAME => Meaning::translate(|t, op| {
            let results = t.operands(op);
            t.return_from_function(&results);
            Ok(())
        }),
        CallOp::NAME => Meaning::translate(|t, _| t.resolve("callee").map(|callee| t.call(callee))),
        CallIndirectOp::NAME => Meaning::translate(|t, _| {
            t.call_indirect();
            Ok(())
        }),
        ConstantOp::NAME => Meaning::translate(|t, op| {
            let address = t.resolve("value").map(|function| t.address(function))?;
            t.define_constant(op.result(t.module(), 0), address);
            Ok(())
        }),
        _ => return definition,
    };
    definition.with(meaning)
}
