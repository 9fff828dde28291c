//! `scf.parallel` and its reductions.

use std::iter::repeat_n;

use smallvec::SmallVec;

use super::Bounds;
use super::terminator::{expect_block, expect_parent, expect_terminator, expect_types};
use crate::ir::{
    Block, Module, Op, OpDefinition, OpView, Traits, Type, Types, Value, Values, Verdict,
};
use crate::op_view;
use crate::rewrite::Builder;

op_view! {
    /// `scf.parallel`: runs its body, in any order, for each point of a box.
    ParallelOp = "scf.parallel"
}

op_view! {
    /// `scf.reduce`: ends a parallel body, and combines each operand into one of the loop's results.
    ReduceOp = "scf.reduce"
}

op_view! {
    /// `scf.reduce.return`: gives the combination of two values.
    ReduceReturnOp = "scf.reduce.return"
}

/// Builds `scf.parallel` without reductions. `body` gets the induction variables.
pub fn parallel(
    b: &mut Builder<'_>,
    bounds: &[Bounds],
    body: impl FnOnce(&mut Builder<'_>, &[Value]),
) -> ParallelOp {
    let op = ParallelOp::create(b, bounds, &[]);
    let (block, induction_vars) = (op.body(b), Values::from_slice(op.induction_vars(b)));
    let b = &mut b.at_end(block);
    body(b, &induction_vars);
    reduce(b, &[], |_, _, value, _| value);
    op
}

/// Builds `scf.reduce`. For each of `values`, `combine` gets its position and two values to combine.
pub fn reduce(
    b: &mut Builder<'_>,
    values: &[Value],
    mut combine: impl FnMut(&mut Builder<'_>, usize, Value, Value) -> Value,
) -> ReduceOp {
    let op = b.op(ReduceOp::NAME).operands(values).regions(values.len()).build();
    for (index, value) in values.iter().enumerate() {
        let (region, ty) = (op.region(b, index), value.ty(b));
        let block = b.append_block(region, &[ty, ty]);
        let b = &mut b.at_end(block);
        let combined = combine(b, index, block.argument(b, 0), block.argument(b, 1));
        b.op(ReduceReturnOp::NAME).operands(&[combined]).build();
    }
    ReduceOp(op)
}

impl ParallelOp {
    /// Makes a loop whose body has its arguments and no op. The bounds are signed `index` values.
    pub fn create(b: &mut Builder<'_>, bounds: &[Bounds], inits: &[Value]) -> Self {
        let [lower, upper, step]: [Values; 3] =
            std::array::from_fn(|part| bounds.iter().map(|bounds| bounds.values()[part]).collect());
        let result_types: Types = b.types_of(inits).collect();
        let op = b.op(Self::NAME).operand_segments(&[&lower, &upper, &step, inits]);
        let op = op.results(&result_types).regions(1).build();
        let region = op.region(b, 0);
        b.append_block(region, &Types::from_elem(Type::INDEX, bounds.len()));
        Self(op)
    }

    /// The bounds of each dimension.
    pub fn bounds(self, module: &Module) -> SmallVec<[Bounds; 4]> {
        let [lower, upper, step] = [0, 1, 2].map(|part| self.operand_segment(module, part));
        (0..lower.len()).map(|at| Bounds::new(lower[at], upper[at], step[at])).collect()
    }

    /// The values that the reductions start with.
    pub fn inits(self, module: &Module) -> &[Value] {
        self.operand_segment(module, 3)
    }

    /// The block that runs once for each point.
    pub fn body(self, module: &Module) -> Block {
        self.0.body(module, 0)
    }

    /// The induction variable of each dimension.
    pub fn induction_vars(self, module: &Module) -> &[Value] {
        self.body(module).arguments(module)
    }

    /// The terminator of the body.
    pub fn reduce_op(self, module: &Module) -> ReduceOp {
        ReduceOp(self.body(module).terminator(module))
    }

    pub(super) fn define() -> OpDefinition {
        OpDefinition::new(Self::NAME)
            .traits(Traits::SINGLE_BLOCK | Traits::RECURSIVE_EFFECTS | Traits::ALLOCATION_SCOPE)
            .operand_segments(4)
            .results(..)
            .regions(1..=1)
            .verify(verify)
    }
}

fn verify(module: &Module, op: Op) -> Verdict {
    let [lower, upper, steps, inits] = [0, 1, 2, 3].map(|part| op.operand_segment(module, part));
    let rank = steps.len();
    if rank == 0 || lower.len() != rank || upper.len() != rank {
        return Err(
            "expects as many lower bounds as upper bounds and steps, and at least one".into()
        );
    }
    if op.operand_types(module).take(3 * rank).any(|ty| ty != Type::INDEX) {
        return Err("expects bounds and steps of type index".into());
    }
    if steps.iter().any(|step| step.as_constant_int(module).is_some_and(|step| step <= 0)) {
        return Err("expects a constant step to be positive".into());
    }
    let results = op.result_types(module);
    expect_types(module, inits, results.clone()).map_err(|fault| format!("starts with {fault}"))?;
    let body = expect_block(module, op.region(module, 0), repeat_n(Type::INDEX, rank))?;
    let reduced = expect_terminator::<ReduceOp>(module, body)?.operands(module);
    expect_types(module, reduced, results).map_err(|fault| format!("reduces {fault}"))
}

impl ReduceOp {
    /// The block that combines two values of the reduction at `index`.
    pub fn combiner(self, module: &Module, index: usize) -> Block {
        self.body(module, index)
    }

    pub(super) fn define() -> OpDefinition {
        OpDefinition::new(Self::NAME)
            .traits(Traits::TERMINATOR | Traits::SINGLE_BLOCK | Traits::RECURSIVE_EFFECTS)
            .operands(..)
            .regions(..)
            .verify(|module, op| {
                expect_parent(module, op, &[ParallelOp::NAME])?;
                if op.regions(module).len() != op.operands(module).len() {
                    return Err("expects one region for each operand".into());
                }
                for (&region, ty) in op.regions(module).iter().zip(op.operand_types(module)) {
                    let combiner = expect_block(module, region, repeat_n(ty, 2))?;
                    let combined = expect_terminator::<ReduceReturnOp>(module, combiner)?;
                    expect_types(module, combined.operands(module), repeat_n(ty, 1))
                        .map_err(|fault| format!("combines into {fault}"))?;
                }
                Ok(())
            })
    }
}

impl ReduceReturnOp {
    pub(super) fn define() -> OpDefinition {
        OpDefinition::new(Self::NAME)
            .traits(Traits::TERMINATOR | Traits::PURE)
            .arity(1, 0)
            .verify(|module, op| expect_parent(module, op, &[ReduceOp::NAME]))
    }
}
