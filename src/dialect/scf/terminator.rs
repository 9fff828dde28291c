//! `scf.yield`, and the rules that tie a terminator to the op around it.

use super::{ExecuteRegionOp, ForOp, IfOp, IndexSwitchOp, WhileOp};
use crate::ir::{
    Block, Module, Op, OpDefinition, OpParts, OpView, Region, Traits, Type, Value, Verdict,
};
use crate::op_view;
use crate::rewrite::Builder;

op_view! {
    /// `scf.yield`: hands values to the op around it.
    YieldOp = "scf.yield"
}

/// Builds `scf.yield`.
pub fn yield_values(b: &mut Builder<'_>, values: &[Value]) -> YieldOp {
    let name = b.op_name(YieldOp::NAME);
    YieldOp(b.create_from(&OpParts::plain(name, values, &[])))
}

impl YieldOp {
    pub(super) fn define() -> OpDefinition {
        const PARENTS: &[&str] =
            &[ForOp::NAME, IfOp::NAME, WhileOp::NAME, IndexSwitchOp::NAME, ExecuteRegionOp::NAME];
        OpDefinition::new(Self::NAME)
            .traits(Traits::TERMINATOR | Traits::PURE)
            .operands(..)
            .verify(|module, op| expect_parent(module, op, PARENTS))
    }
}

pub(super) fn expect_parent(module: &Module, op: Op, names: &[&str]) -> Verdict {
    if op.parent_op(module).is_some_and(|parent| names.contains(&parent.name(module))) {
        return Ok(());
    }
    Err(format!("expects to be directly in '{}'", names.join("' or '")))
}

/// The entry block of `region`, which must take arguments of these `types`.
pub(super) fn expect_block(
    module: &Module,
    region: Region,
    types: impl Iterator<Item = Type>,
) -> Result<Block, String> {
    let position = region.position(module);
    let block = region.entry(module).ok_or_else(|| format!("region #{position} needs a block"))?;
    let arguments = block.arguments(module);
    expect_types(module, arguments, types)
        .map_err(|fault| format!("region #{position} takes {fault}"))?;
    Ok(block)
}

/// The terminator of `block`, which must be a `T`.
pub(super) fn expect_terminator<T: OpView>(module: &Module, block: Block) -> Result<T, String> {
    block.terminator(module).downcast(module).ok_or_else(|| {
        format!(
            "region #{} must end with '{}'",
            block.parent_region(module).position(module),
            T::NAME
        )
    })
}

/// Checks that `block` ends by yielding values of these `types`.
pub(super) fn expect_yield(
    module: &Module,
    block: Block,
    types: impl Iterator<Item = Type>,
) -> Verdict {
    let yielded = expect_terminator::<YieldOp>(module, block)?.operands(module);
    expect_types(module, yielded, types).map_err(|fault| {
        format!("region #{} yields {fault}", block.parent_region(module).position(module))
    })
}

/// Checks that `values` have these `types`. The fault follows a verb such as "yields".
pub(super) fn expect_types(
    module: &Module,
    values: &[Value],
    types: impl Iterator<Item = Type>,
) -> Verdict {
    let mut expected = 0;
    for ty in types {
        if values.get(expected).is_some_and(|value| value.ty(module) != ty) {
            return Err(format!("a value of the wrong type at position {expected}"));
        }
        expected += 1;
    }
    if values.len() != expected {
        return Err(format!("{} value(s) where {expected} are expected", values.len()));
    }
    Ok(())
}
