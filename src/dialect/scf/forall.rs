//! `scf.forall` and `scf.forall.in_parallel`.

use std::iter::repeat_n;

use smallvec::SmallVec;

use super::terminator::{expect_block, expect_parent, expect_terminator, expect_types};
use crate::dialect::mixed::{Mixed, numbers};
use crate::ir::{
    Attribute, Block, Module, Op, OpDefinition, OpView, Property, Traits, Type, Types, Value,
    ValueOwner, Verdict,
};
use crate::op_view;
use crate::rewrite::Builder;

op_view! {
    /// `scf.forall`: runs its body for each point of a box at once, each writing its part of the
    /// shared output tensors.
    ForallOp = "scf.forall"
}

op_view! {
    /// `scf.forall.in_parallel`: ends a forall body, and holds the writes to the shared outputs.
    InParallelOp = "scf.forall.in_parallel"
}

/// The bounds of one dimension of a forall.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MixedBounds {
    /// The first value.
    pub lower: Mixed,
    /// The value at or past which the dimension ends.
    pub upper: Mixed,
    /// The distance between values.
    pub step: Mixed,
}

/// The properties with the lower bounds, upper bounds and steps, in the order of their operands.
pub(super) const STATIC_BOUNDS: [&str; 3] = ["staticLowerBound", "staticUpperBound", "staticStep"];

/// Builds `scf.forall.in_parallel`, with the ops that `writes` builds in it.
pub fn in_parallel(b: &mut Builder<'_>, writes: impl FnOnce(&mut Builder<'_>)) -> InParallelOp {
    let op = b.op(InParallelOp::NAME).regions(1).build();
    let region = op.region(b, 0);
    let block = b.append_block(region, &[]);
    writes(&mut b.at_end(block));
    InParallelOp(op)
}

impl ForallOp {
    /// Makes a loop whose body has its arguments and no op.
    pub fn create(b: &mut Builder<'_>, bounds: &[MixedBounds], outputs: &[Value]) -> Self {
        let [lower, upper, step] = [0, 1, 2].map(|part| {
            let list = bounds.iter().map(|bounds| [bounds.lower, bounds.upper, bounds.step][part]);
            Mixed::store(b, &list.collect::<SmallVec<[_; 4]>>())
        });
        let result_types: Types = b.types_of(outputs).collect();
        let mut op = b.op(Self::NAME).operand_segments(&[&lower.1, &upper.1, &step.1, outputs]);
        for (name, numbers) in STATIC_BOUNDS.into_iter().zip([lower.0, upper.0, step.0]) {
            op = op.property(name, numbers);
        }
        let op = op.results(&result_types).regions(1).build();
        let argument_types: Types =
            repeat_n(Type::INDEX, bounds.len()).chain(result_types).collect();
        let region = op.region(b, 0);
        b.append_block(region, &argument_types);
        Self(op)
    }

    /// The number of dimensions.
    pub fn rank(self, module: &Module) -> usize {
        numbers(module, *self, STATIC_BOUNDS[0]).len()
    }

    /// The bounds of each dimension.
    pub fn bounds(self, module: &Module) -> SmallVec<[MixedBounds; 4]> {
        let [lower, upper, step] = [0, 1, 2].map(|part| {
            Mixed::read(module, *self, STATIC_BOUNDS[part], self.operand_segment(module, part))
        });
        let dimensions = lower.into_iter().zip(upper).zip(step);
        dimensions.map(|((lower, upper), step)| MixedBounds { lower, upper, step }).collect()
    }

    /// The tensors that the shared outputs start as.
    pub fn outputs(self, module: &Module) -> &[Value] {
        self.operand_segment(module, 3)
    }

    /// The array that assigns the dimensions to a device's processors.
    pub fn mapping(self, module: &Module) -> Option<Attribute> {
        self.property(module, "mapping")
    }

    /// The block that runs once for each point.
    pub fn body(self, module: &Module) -> Block {
        self.0.body(module, 0)
    }

    /// The induction variable of each dimension.
    pub fn induction_vars(self, module: &Module) -> &[Value] {
        &self.body(module).arguments(module)[..self.rank(module)]
    }

    /// The block arguments that stand for the shared outputs.
    pub fn shared_outs(self, module: &Module) -> &[Value] {
        &self.body(module).arguments(module)[self.rank(module)..]
    }

    /// The terminator of the body.
    pub fn in_parallel_op(self, module: &Module) -> InParallelOp {
        InParallelOp(self.body(module).terminator(module))
    }

    pub(super) fn define() -> OpDefinition {
        let list = |name| Property::required(name, |m, list| list.is_dense_array_of(m, Type::I64));
        let mapping = Property::optional("mapping", |module, mapping| {
            let items = mapping.as_array(module);
            items.is_some_and(|items| items.iter().all(|item| item.as_opaque(module).is_some()))
        });
        let definition = OpDefinition::new(Self::NAME)
            .traits(Traits::SINGLE_BLOCK | Traits::RECURSIVE_EFFECTS | Traits::ALLOCATION_SCOPE)
            .operand_segments(4)
            .results(..)
            .regions(1..=1)
            .property(mapping)
            .verify(verify);
        STATIC_BOUNDS.map(list).into_iter().fold(definition, OpDefinition::property)
    }
}

fn verify(module: &Module, op: Op) -> Verdict {
    let rank = ForallOp(op).rank(module);
    for (part, name) in STATIC_BOUNDS.into_iter().enumerate() {
        if numbers(module, op, name).len() != rank {
            return Err("expects as many lower bounds as upper bounds and steps".into());
        }
        Mixed::verify(module, op, name, op.operand_segment(module, part))?;
    }
    let results = op.result_types(module);
    expect_types(module, ForallOp(op).outputs(module), results.clone())
        .map_err(|fault| format!("shares {fault}"))?;
    if results.clone().any(|ty| !ty.is_tensor(module) || ty.shape(module).is_none()) {
        return Err("expects its shared outputs to be ranked tensors".into());
    }
    // A mapping may hold one mask besides a processor for each dimension.
    let mapped = ForallOp(op).mapping(module).and_then(|mapping| mapping.as_array(module));
    let mapped = mapped.unwrap_or_default();
    let is_mask =
        |item: &Attribute| item.as_opaque(module).is_some_and(|text| text.contains("mask"));
    if !mapped.is_empty() && mapped.len() != rank + usize::from(mapped.iter().any(is_mask)) {
        return Err("expects its mapping to have an entry for each dimension".into());
    }
    let body =
        expect_block(module, op.region(module, 0), repeat_n(Type::INDEX, rank).chain(results))?;
    expect_terminator::<InParallelOp>(module, body).map(drop)
}

impl InParallelOp {
    /// The ops that write to the shared outputs.
    pub fn writes(self, module: &Module) -> impl Iterator<Item = Op> + Clone {
        self.body(module, 0).ops(module)
    }

    pub(super) fn define() -> OpDefinition {
        let graph = Traits::SINGLE_BLOCK | Traits::NO_TERMINATOR | Traits::GRAPH_REGIONS;
        OpDefinition::new(Self::NAME)
            .traits(Traits::TERMINATOR | Traits::RECURSIVE_EFFECTS | graph)
            .regions(1..=1)
            .verify(verify_writes)
    }
}

fn verify_writes(module: &Module, op: Op) -> Verdict {
    expect_parent(module, op, &[ForallOp::NAME])?;
    op.region(module, 0).entry(module).ok_or("region #0 needs a block")?;
    let body = op.parent_block(module).map(ValueOwner::Block);
    let is_shared =
        |value: &Value| Some(value.owner(module)) == body && value.ty(module) != Type::INDEX;
    // An unknown op may be another dialect's way to write in parallel.
    for write in InParallelOp(op).writes(module).filter(|write| !write.is_opaque(module)) {
        if write.name(module) != "tensor.parallel_insert_slice" {
            return Err(format!("cannot hold '{}'", write.name(module)));
        }
        if !write.operands(module).get(1).is_some_and(is_shared) {
            return Err("may only write to the shared outputs of its loop".into());
        }
    }
    Ok(())
}
