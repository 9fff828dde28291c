//! `scf.while` and `scf.condition`.

use super::terminator::{
    expect_block, expect_parent, expect_terminator, expect_types, expect_yield,
};
use super::{YieldOp, yield_values};
use crate::ir::{
    Block, Module, Op, OpDefinition, OpView, Traits, Type, Types, Value, Values, Verdict,
};
use crate::op_view;
use crate::rewrite::Builder;

op_view! {
    /// `scf.while`: runs its "before" region and, while that asks for it, its "after" region.
    /// Its operands are the inits.
    WhileOp = "scf.while"
}

op_view! {
    /// `scf.condition`: ends a "before" region, and either goes on or leaves the loop.
    ConditionOp = "scf.condition"
}

/// Builds `scf.while`. Each closure gets the arguments of its block. `before` returns the condition
/// and the values to forward, and `after` returns what to yield.
pub fn while_loop<F: AsRef<[Value]>, Y: AsRef<[Value]>>(
    b: &mut Builder<'_>,
    inits: &[Value],
    result_types: &[Type],
    before: impl FnOnce(&mut Builder<'_>, &[Value]) -> (Value, F),
    after: impl FnOnce(&mut Builder<'_>, &[Value]) -> Y,
) -> WhileOp {
    let op = WhileOp::create(b, inits, result_types);
    let blocks = [op.before_block(b), op.after_block(b)];
    let arguments = blocks.map(|block| Values::from_slice(block.arguments(b)));
    let inner = &mut b.at_end(blocks[0]);
    let (goes_on, forwarded) = before(inner, &arguments[0]);
    condition(inner, goes_on, forwarded.as_ref());
    let inner = &mut b.at_end(blocks[1]);
    let yielded = after(inner, &arguments[1]);
    yield_values(inner, yielded.as_ref());
    op
}

/// Builds `scf.condition`.
pub fn condition(b: &mut Builder<'_>, goes_on: Value, forwarded: &[Value]) -> ConditionOp {
    ConditionOp(b.op(ConditionOp::NAME).operands(&[goes_on]).operands(forwarded).build())
}

impl WhileOp {
    /// Makes a loop whose two blocks have their arguments and no op.
    pub fn create(b: &mut Builder<'_>, inits: &[Value], result_types: &[Type]) -> Self {
        let op = b.op(Self::NAME).operands(inits).results(result_types).regions(2).build();
        let init_types: Types = b.types_of(inits).collect();
        let [before, after] = [op.region(b, 0), op.region(b, 1)];
        b.append_block(before, &init_types);
        b.append_block(after, result_types);
        Self(op)
    }

    /// The block that takes the inits, or what was yielded, and decides whether to go on.
    pub fn before_block(self, module: &Module) -> Block {
        self.body(module, 0)
    }

    /// The block that takes the forwarded values if the loop goes on.
    pub fn after_block(self, module: &Module) -> Block {
        self.body(module, 1)
    }

    /// The terminator of the "before" block.
    pub fn condition_op(self, module: &Module) -> ConditionOp {
        ConditionOp(self.before_block(module).terminator(module))
    }

    /// The terminator of the "after" block.
    pub fn yield_op(self, module: &Module) -> YieldOp {
        YieldOp::wrap(self.after_block(module).terminator(module))
    }

    pub(super) fn define() -> OpDefinition {
        OpDefinition::new(Self::NAME)
            .traits(Traits::SINGLE_BLOCK | Traits::RECURSIVE_EFFECTS)
            .operands(..)
            .results(..)
            .regions(2..=2)
            .verify(verify)
    }
}

fn verify(module: &Module, op: Op) -> Verdict {
    let before = expect_block(module, op.region(module, 0), op.operand_types(module))?;
    let after = expect_block(module, op.region(module, 1), op.result_types(module))?;
    let forwarded = expect_terminator::<ConditionOp>(module, before)?.forwarded(module);
    expect_types(module, forwarded, op.result_types(module))
        .map_err(|fault| format!("region #0 forwards {fault}"))?;
    expect_yield(module, after, op.operand_types(module))
}

impl ConditionOp {
    /// The `i1` that says whether the loop goes on.
    pub fn condition(self, module: &Module) -> Value {
        self.operand(module, 0)
    }

    /// The values that go to the "after" block, or become the loop's results.
    pub fn forwarded(self, module: &Module) -> &[Value] {
        self.operands(module).get(1..).unwrap_or_default()
    }

    pub(super) fn define() -> OpDefinition {
        OpDefinition::new(Self::NAME)
            .traits(Traits::TERMINATOR | Traits::PURE)
            .operands(1..)
            .verify(|module, op| {
                if Self(op).condition(module).ty(module) != Type::I1 {
                    return Err("expects an i1 condition".into());
                }
                expect_parent(module, op, &[WhileOp::NAME])
            })
    }
}
