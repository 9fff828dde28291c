//! `scf.for`.

use std::iter::once;

use smallvec::SmallVec;

use super::terminator::{expect_block, expect_types, expect_yield};
use super::{YieldOp, yield_values};
use crate::ir::{
    Attribute, Block, InsertPoint, Module, Op, OpDefinition, OpParts, OpView, Property, Traits,
    Type, Value, Values, Verdict,
};
use crate::op_view;
use crate::rewrite::{Builder, EditError, Rewriter};

op_view! {
    /// `scf.for`: counts from a lower bound to below an upper bound, carrying values along.
    ForOp = "scf.for"
}

/// The values that an induction variable takes: `lower`, `lower + step`, and so on below `upper`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bounds {
    /// The first value.
    pub lower: Value,
    /// The value at or past which the loop ends.
    pub upper: Value,
    /// The distance between values, which must be positive.
    pub step: Value,
    /// Whether all three are read as unsigned numbers.
    pub unsigned: bool,
}

impl Bounds {
    /// Signed bounds.
    pub fn new(lower: Value, upper: Value, step: Value) -> Self {
        Self { lower, upper, step, unsigned: false }
    }

    /// The lower bound, the upper bound and the step.
    pub fn values(self) -> [Value; 3] {
        [self.lower, self.upper, self.step]
    }
}

/// The operands before the inits.
const BOUNDS: usize = 3;
pub(super) const UNSIGNED: &str = "unsignedCmp";

/// Builds `scf.for`. `body` gets the induction variable and the iter_args, and returns what to yield.
pub fn for_loop<Y: AsRef<[Value]>>(
    b: &mut Builder<'_>,
    bounds: Bounds,
    inits: &[Value],
    body: impl FnOnce(&mut Builder<'_>, Value, &[Value]) -> Y,
) -> ForOp {
    let op = ForOp::create(b, bounds, inits);
    let block = op.body(b);
    let arguments = Values::from_slice(block.arguments(b));
    let b = &mut b.at_end(block);
    let yielded = body(b, arguments[0], &arguments[1..]);
    yield_values(b, yielded.as_ref());
    op
}

impl ForOp {
    /// Makes a loop whose body has its arguments and no op, not even the yield.
    pub fn create(b: &mut Builder<'_>, bounds: Bounds, inits: &[Value]) -> Self {
        let (mut operands, mut types) =
            (SmallVec::<[Value; 8]>::new(), SmallVec::<[Type; 8]>::new());
        bounds
            .values()
            .into_iter()
            .chain(inits.iter().copied())
            .for_each(|value| operands.push(value));
        b.types_of(&operands[BOUNDS - 1..]).for_each(|ty| types.push(ty));
        let unsigned = bounds
            .unsigned
            .then(|| b.with_entry(Attribute::EMPTY, UNSIGNED, Some(Attribute::UNIT)));
        let plain = OpParts::plain(b.op_name(Self::NAME), &operands, &types[1..]);
        let properties = unsigned.unwrap_or(Attribute::EMPTY);
        let op = b.create_from(&OpParts { properties, region_count: 1, ..plain });
        let region = op.region(b, 0);
        b.append_block(region, &types);
        Self(op)
    }

    /// Makes a loop just before this one, with its bounds, location and attributes, its inits
    /// followed by `more_inits`, and a body that has its arguments and no op.
    pub fn create_extended(self, rewriter: &mut Rewriter<'_>, more_inits: &[Value]) -> Self {
        rewriter.expect_live(more_inits, &[]);
        let (body, place) = (self.body(rewriter), InsertPoint::Before(*self).place(rewriter));
        let op = rewriter.copy_op(
            *self,
            (|module: &Module, index| self.operand(module, index), |same| same),
            more_inits,
            place,
        );
        let region = op.region(rewriter, 0);
        rewriter.copy_block(body, more_inits, region);
        Self(op)
    }

    /// The bounds, the step and their signedness.
    #[inline]
    pub fn bounds(self, module: &Module) -> Bounds {
        let operands = self.operands(module);
        let unsigned = self.is_unsigned(module);
        Bounds { lower: operands[0], upper: operands[1], step: operands[2], unsigned }
    }

    /// Changes the bounds, the step and their signedness, but not their type.
    pub fn set_bounds(self, rewriter: &mut Rewriter<'_>, bounds: Bounds) -> Result<(), EditError> {
        rewriter.transaction(|rewriter| {
            for (index, value) in bounds.values().into_iter().enumerate() {
                rewriter.set_operand(self, index, value)?;
            }
            if bounds.unsigned == self.is_unsigned(rewriter) {
                return Ok(());
            }
            rewriter.set_property(self, UNSIGNED, bounds.unsigned.then_some(Attribute::UNIT))
        })
    }

    /// Whether the bounds and the step are read as unsigned numbers.
    #[inline]
    pub fn is_unsigned(self, module: &Module) -> bool {
        self.property(module, UNSIGNED).is_some()
    }

    /// The values that the iter_args start with.
    #[inline]
    pub fn inits(self, module: &Module) -> &[Value] {
        &self.operands(module)[BOUNDS..]
    }

    /// Changes the init at `index`.
    pub fn set_init(
        self,
        rewriter: &mut Rewriter<'_>,
        index: usize,
        value: Value,
    ) -> Result<(), EditError> {
        rewriter.set_operand(self, BOUNDS + index, value)
    }

    /// The block that runs once for each trip.
    #[inline(always)]
    pub fn body(self, module: &Module) -> Block {
        self.0.body(module, 0)
    }

    /// The induction variable.
    #[inline]
    pub fn induction_var(self, module: &Module) -> Value {
        self.body(module).argument(module, 0)
    }

    /// The block arguments that are carried from trip to trip.
    #[inline]
    pub fn iter_args(self, module: &Module) -> &[Value] {
        &self.body(module).arguments(module)[1..]
    }

    /// The terminator of the body.
    #[inline]
    pub fn yield_op(self, module: &Module) -> YieldOp {
        YieldOp::wrap(self.body(module).terminator(module))
    }

    /// The values that the iter_args take on the next trip.
    #[inline]
    pub fn yielded(self, module: &Module) -> &[Value] {
        self.yield_op(module).operands(module)
    }

    pub(super) fn define() -> OpDefinition {
        OpDefinition::new(Self::NAME)
            .traits(Traits::SINGLE_BLOCK | Traits::RECURSIVE_EFFECTS | Traits::ALLOCATION_SCOPE)
            .operands(BOUNDS as u32..)
            .results(..)
            .regions(1..=1)
            .property(Property::optional(UNSIGNED, |_, value| value == Attribute::UNIT))
            .verify(verify)
            .speculatable_if(|module, op| Self(op).bounds(module).is_well_defined(module))
    }
}

fn verify(module: &Module, op: Op) -> Verdict {
    let (bounds, inits) = op.operands(module).split_at(BOUNDS);
    let ty = bounds[0].ty(module);
    if ty.int_or_index_width(module).is_none() || module.types_of(bounds).any(|other| other != ty) {
        return Err("expects bounds and a step of one signless integer or index type".into());
    }
    let carried = op.result_types(module);
    expect_types(module, inits, carried.clone()).map_err(|fault| format!("starts with {fault}"))?;
    let body = expect_block(module, op.region(module, 0), once(ty).chain(carried.clone()))?;
    expect_yield(module, body, carried)
}
