//! How often a loop runs: the one place that reasons about bounds as numbers.
//!
//! Everything is computed in `i128`, which holds every value of at most 64 bits, signed or
//! unsigned, and every sum and difference of two, so nothing here can wrap.

use super::Bounds;
use crate::dialect::arith::{OverflowFlags, overflow_flags};
use crate::ir::{Module, Op, Type, Value, sign_extend, zero_extend};

/// How a loop reads the bits of its induction variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InductionType {
    /// The number of bits, from 1 to 64.
    pub width: u32,
    /// Whether they are an unsigned number.
    pub unsigned: bool,
}

impl InductionType {
    /// A signed `index`.
    pub const INDEX: Self = Self { width: 64, unsigned: false };

    /// How a loop would read a `ty`; `None` unless it is `index`, or has from 1 to 64 bits.
    pub fn of(module: &Module, ty: Type, unsigned: bool) -> Option<Self> {
        let width = ty.int_or_index_width(module)?;
        (1..=64).contains(&width).then_some(Self { width, unsigned })
    }

    /// The least value.
    pub fn min(self) -> i128 {
        if self.unsigned { 0 } else { -(1 << (self.width - 1)) }
    }

    /// The greatest value.
    pub fn max(self) -> i128 {
        self.min() + (1 << self.width) - 1
    }

    /// Whether `number` is a value of this type.
    pub fn holds(self, number: i128) -> bool {
        (self.min()..=self.max()).contains(&number)
    }

    /// The number that the low bits of `bits` stand for.
    pub fn read(self, bits: i64) -> i128 {
        match self.unsigned {
            true => zero_extend(bits, self.width).into(),
            false => sign_extend(bits, self.width).into(),
        }
    }

    /// The number that `value` stands for, if it is a constant.
    pub fn constant(self, module: &Module, value: Value) -> Option<i128> {
        value.as_constant_int(module).map(|bits| self.read(bits))
    }

    /// Whether `op` has the overflow flag that goes with this signedness.
    pub fn never_wraps(self, module: &Module, op: Op) -> bool {
        let flag = if self.unsigned { OverflowFlags::NUW } else { OverflowFlags::NSW };
        overflow_flags(module, op).contains(flag)
    }

    /// `value` as another value plus a constant, where that sum does not wrap.
    fn as_offset(self, module: &Module, value: Value) -> Option<(Value, i128)> {
        let op = value.defining_op(module)?;
        let &[lhs, rhs] = op.operands(module) else { return None };
        let offset = match (op.name(module), self.constant(module, rhs)) {
            ("arith.addi", Some(offset)) => (lhs, offset),
            ("arith.addi", None) => (rhs, self.constant(module, lhs)?),
            ("arith.subi", Some(offset)) => (lhs, -offset),
            _ => return None,
        };
        self.never_wraps(module, op).then_some(offset)
    }
}

/// [`Bounds`] as numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ConstantBounds {
    /// The first value.
    pub lower: i128,
    /// The value at or past which the loop ends.
    pub upper: i128,
    /// The distance between values.
    pub step: i128,
    /// The type of all three.
    pub ty: InductionType,
}

impl ConstantBounds {
    /// The number of trips; `None` where the step is not positive, or the last step overflows.
    /// Either is undefined behaviour.
    pub fn trip_count(self) -> Option<u64> {
        if self.step <= 0 {
            return None;
        }
        let trips = ((self.upper - self.lower).max(0) + self.step - 1) / self.step;
        self.ty.holds(self.lower + trips * self.step).then_some(trips as u64)
    }

    /// The induction variable on the trip `trip`, counted from 0.
    pub fn value_at(self, trip: u64) -> i128 {
        self.lower + i128::from(trip) * self.step
    }
}

impl Bounds {
    /// How the bounds are read; `None` where they have no bits, or more than 64.
    pub fn induction_type(self, module: &Module) -> Option<InductionType> {
        InductionType::of(module, self.lower.ty(module), self.unsigned)
    }

    /// The bounds as numbers, if all three are constants.
    pub fn as_constant(self, module: &Module) -> Option<ConstantBounds> {
        let ty = self.induction_type(module)?;
        let [lower, upper, step] = self.values().map(|value| ty.constant(module, value));
        Some(ConstantBounds { lower: lower?, upper: upper?, step: step?, ty })
    }

    /// The step as a number, if it is a positive constant.
    pub fn constant_step(self, module: &Module) -> Option<i128> {
        self.induction_type(module)?.constant(module, self.step).filter(|&step| step > 0)
    }

    /// `upper - lower`, if that is the same on every run: both are constants, or one value plus
    /// constants under the overflow flag of the loop's signedness.
    pub fn span(self, module: &Module) -> Option<i128> {
        if self.lower == self.upper {
            return Some(0);
        }
        let ty = self.induction_type(module)?;
        if let [Some(lower), Some(upper)] =
            [self.lower, self.upper].map(|end| ty.constant(module, end))
        {
            return Some(upper - lower);
        }
        let forms = |end| [Some((end, 0)), ty.as_offset(module, end)].into_iter().flatten();
        forms(self.upper).find_map(|(base, upper)| {
            forms(self.lower).find(|form| form.0 == base).map(|(_, lower)| upper - lower)
        })
    }

    /// Whether the loop has no trips, if that is the same on every run.
    pub fn is_empty(self, module: &Module) -> Option<bool> {
        self.span(module).map(|span| span <= 0)
    }

    /// The number of trips, if that is the same on every run without undefined behaviour.
    pub fn trip_count(self, module: &Module) -> Option<u64> {
        if let Some(constant) = self.as_constant(module) {
            return constant.trip_count();
        }
        match self.span(module)? {
            ..=0 => Some(0),
            1 => Some(1),
            span => self.constant_step(module).map(|step| ((span + step - 1) / step) as u64),
        }
    }

    /// Whether counting surely has no undefined behaviour. A bound that is not a constant may be
    /// poison, so only constants qualify.
    pub fn is_well_defined(self, module: &Module) -> bool {
        self.as_constant(module).and_then(ConstantBounds::trip_count).is_some()
    }
}
