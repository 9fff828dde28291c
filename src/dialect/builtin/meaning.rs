//! What the `builtin` ops do when they run.

use super::{ModuleOp, UnrealizedConversionCastOp};
use crate::interp::Meaning;
use crate::ir::{OpDefinition, OpView};

/// `definition` with its meaning.
pub(super) fn attach(definition: OpDefinition) -> OpDefinition {
    let meaning = match definition.name() {
        ModuleOp::NAME => Meaning::definition(),
        // Only a cast that changes nothing at run time has a meaning, as from `index` to `i64`.
        UnrealizedConversionCastOp::NAME => Meaning::translate(|t, op| {
            let results = op.results(t.module());
            t.check_assignable(results, op.operands(t.module()))?;
            let operands = t.operands(op);
            t.assign(results, &operands);
            Ok(())
        }),
        _ => return definition,
    };
    definition.with(meaning)
}
