//! The ops that run one region once: `scf.if`, `scf.index_switch` and `scf.execute_region`.

use std::iter::empty;

use super::terminator::{expect_block, expect_yield};
use super::{YieldOp, yield_values};
use crate::ir::{
    Attribute, Block, Module, Op, OpDefinition, OpView, Property, Region, Traits, Type, Value,
    Verdict,
};
use crate::op_view;
use crate::rewrite::Builder;

op_view! {
    /// `scf.if`: runs one of two regions.
    IfOp = "scf.if"
}

op_view! {
    /// `scf.index_switch`: runs the region of the case that matches, or the default.
    IndexSwitchOp = "scf.index_switch"
}

op_view! {
    /// `scf.execute_region`: runs a region, which may have many blocks, once.
    ExecuteRegionOp = "scf.execute_region"
}

/// Builds `scf.if` without results and without an else.
pub fn if_then(b: &mut Builder<'_>, condition: Value, then: impl FnOnce(&mut Builder<'_>)) -> IfOp {
    let op = IfOp::create(b, condition, &[], false);
    let block = op.then_block(b);
    let b = &mut b.at_end(block);
    then(b);
    yield_values(b, &[]);
    op
}

/// Builds `scf.if` with an else. `branch` is called with `true` and then with `false`, and returns
/// what that branch yields.
pub fn if_else<Y: AsRef<[Value]>>(
    b: &mut Builder<'_>,
    condition: Value,
    result_types: &[Type],
    mut branch: impl FnMut(&mut Builder<'_>, bool) -> Y,
) -> IfOp {
    let op = IfOp::create(b, condition, result_types, true);
    for (index, taken) in [true, false].into_iter().enumerate() {
        let block = op.body(b, index);
        let b = &mut b.at_end(block);
        let yielded = branch(b, taken);
        yield_values(b, yielded.as_ref());
    }
    op
}

/// Gives the first `count` regions of `op` an empty block each.
fn add_blocks(b: &mut Builder<'_>, op: Op, count: usize) {
    for index in 0..count {
        let region = op.region(b, index);
        b.append_block(region, &[]);
    }
}

impl IfOp {
    /// Makes a branch whose blocks are empty, without even a yield.
    pub fn create(b: &mut Builder<'_>, condition: Value, results: &[Type], has_else: bool) -> Self {
        let op = b.op(Self::NAME).operands(&[condition]).results(results).regions(2).build();
        add_blocks(b, op, 1 + usize::from(has_else));
        Self(op)
    }

    /// The `i1` that chooses the region.
    pub fn condition(self, module: &Module) -> Value {
        self.operand(module, 0)
    }

    /// The block that runs if the condition holds.
    pub fn then_block(self, module: &Module) -> Block {
        self.body(module, 0)
    }

    /// The block that runs otherwise. A branch without results need not have one.
    pub fn else_block(self, module: &Module) -> Option<Block> {
        self.region(module, 1).entry(module)
    }

    pub(super) fn define() -> OpDefinition {
        OpDefinition::new(Self::NAME)
            .traits(Traits::SINGLE_BLOCK | Traits::RECURSIVE_EFFECTS)
            .operands(1..=1)
            .results(..)
            .regions(2..=2)
            .verify(|module, op| {
                if Self(op).condition(module).ty(module) != Type::I1 {
                    return Err("expects an i1 condition".into());
                }
                let has_else = Self(op).else_block(module).is_some();
                if !has_else && !op.results(module).is_empty() {
                    return Err("needs an else region, because it has results".into());
                }
                verify_arms(module, op, &op.regions(module)[..=usize::from(has_else)])
            })
    }
}

impl IndexSwitchOp {
    /// Makes a switch whose blocks are empty, without even a yield.
    pub fn create(b: &mut Builder<'_>, selector: Value, cases: &[i64], results: &[Type]) -> Self {
        let regions = 1 + cases.len();
        let cases = b.dense_array_attr(Type::I64, cases);
        let op = b.op(Self::NAME).operands(&[selector]).property("cases", cases);
        let op = op.results(results).regions(regions).build();
        add_blocks(b, op, regions);
        Self(op)
    }

    /// The `index` that chooses the region.
    pub fn selector(self, module: &Module) -> Value {
        self.operand(module, 0)
    }

    /// The value of each case.
    pub fn cases(self, module: &Module) -> &[i64] {
        self.property(module, "cases").and_then(|cases| cases.as_dense_array(module)).unwrap_or(&[])
    }

    /// The block of the case at `index`.
    pub fn case_block(self, module: &Module, index: usize) -> Block {
        self.body(module, 1 + index)
    }

    /// The block that runs where no case matches.
    pub fn default_block(self, module: &Module) -> Block {
        self.body(module, 0)
    }

    pub(super) fn define() -> OpDefinition {
        OpDefinition::new(Self::NAME)
            .traits(Traits::SINGLE_BLOCK | Traits::RECURSIVE_EFFECTS)
            .operands(1..=1)
            .results(..)
            .regions(1..)
            .property(Property::required("cases", |m, cases| cases.is_dense_array_of(m, Type::I64)))
            .verify(|module, op| {
                if Self(op).selector(module).ty(module) != Type::INDEX {
                    return Err("expects an index to select by".into());
                }
                let mut cases = Self(op).cases(module).to_vec();
                if cases.len() + 1 != op.regions(module).len() {
                    return Err("expects a region for each case, and one for the default".into());
                }
                cases.sort_unstable();
                if let Some(twins) = cases.windows(2).find(|pair| pair[0] == pair[1]) {
                    return Err(format!("has the case {} twice", twins[0]));
                }
                verify_arms(module, op, op.regions(module))
            })
    }
}

fn verify_arms(module: &Module, op: Op, arms: &[Region]) -> Verdict {
    arms.iter().try_for_each(|&arm| {
        expect_yield(module, expect_block(module, arm, empty())?, op.result_types(module))
    })
}

impl ExecuteRegionOp {
    /// Makes the op with one empty block.
    pub fn create(b: &mut Builder<'_>, results: &[Type]) -> Self {
        let op = b.op(Self::NAME).results(results).regions(1).build();
        add_blocks(b, op, 1);
        Self(op)
    }

    /// Whether canonicalization must leave the region where it is.
    pub fn is_no_inline(self, module: &Module) -> bool {
        self.property(module, "no_inline").is_some()
    }

    pub(super) fn define() -> OpDefinition {
        OpDefinition::new(Self::NAME)
            .traits(Traits::RECURSIVE_EFFECTS)
            .results(..)
            .regions(1..=1)
            .property(Property::optional("no_inline", |_, value| value == Attribute::UNIT))
            .verify(|module, op| {
                let region = op.region(module, 0);
                expect_block(module, region, empty())?;
                let exits =
                    region.blocks(module).filter(|b| b.terminator(module).is::<YieldOp>(module));
                { exits }.try_for_each(|exit| expect_yield(module, exit, op.result_types(module)))
            })
    }
}
