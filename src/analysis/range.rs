//! The numbers that an integer value can be.
//!
//! A query looks back from the value through a bounded number of definitions and keeps nothing, so
//! it costs O(1) and no edit makes it stale. What it says holds wherever the value is not poison
//! and the program has no undefined behaviour.

use std::ops::{Add, Mul, Sub};

use super::scope::{Counter, counters};
use crate::arith::{OverflowFlags, overflow_flags};
use crate::dialect::Mixed;
use crate::ir::{AffineExpr, AffineOperator, Module, Op, Value, ValueOwner};
use crate::scf::{Bounds, InductionType};

/// How many definitions and affine operators one query looks at.
const FUEL: u32 = 64;

/// The whole numbers from `min` to `max`, both included. Its operators saturate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    /// The least number.
    pub min: i128,
    /// The greatest number, which is not below `min`.
    pub max: i128,
}

impl From<i128> for Interval {
    fn from(number: i128) -> Self {
        Self::new(number, number)
    }
}

impl From<InductionType> for Interval {
    fn from(ty: InductionType) -> Self {
        Self::new(ty.min(), ty.max())
    }
}

impl Interval {
    /// The numbers from `min` to `max`; just `min` where `max` is below it.
    pub fn new(min: i128, max: i128) -> Self {
        Self { min, max: max.max(min) }
    }

    /// The number, if there is only one.
    pub fn as_constant(self) -> Option<i128> {
        (self.min == self.max).then_some(self.min)
    }

    /// Whether `ty` holds every number.
    pub fn fits(self, ty: InductionType) -> bool {
        ty.holds(self.min) && ty.holds(self.max)
    }

    /// The numbers that are also in `other`; the nearest one of `other` where there is none.
    #[must_use]
    pub fn within(self, other: Self) -> Self {
        Self::new(self.min.clamp(other.min, other.max), self.max.clamp(other.min, other.max))
    }

    /// The least interval that holds both.
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        Self::new(self.min.min(other.min), self.max.max(other.max))
    }

    /// What the lesser of a number from each can be.
    #[must_use]
    pub fn lesser(self, other: Self) -> Self {
        Self::new(self.min.min(other.min), self.max.min(other.max))
    }

    /// What the greater of a number from each can be.
    #[must_use]
    pub fn greater(self, other: Self) -> Self {
        Self::new(self.min.max(other.min), self.max.max(other.max))
    }

    /// The quotients by the positive numbers of `divisor`, rounded down.
    #[must_use]
    pub fn floor_div(self, divisor: Self) -> Self {
        match divisor.greater(1.into()) {
            Self { max: 1, .. } => self,
            divisor => self.corners(divisor, i128::div_euclid),
        }
    }

    /// The quotients by the positive numbers of `divisor`, rounded up.
    #[must_use]
    pub fn ceil_div(self, divisor: Self) -> Self {
        let zero = Self::from(0);
        zero - (zero - self).floor_div(divisor)
    }

    /// The remainders that go with [`floor_div`](Self::floor_div).
    #[must_use]
    pub fn modulo(self, divisor: Self) -> Self {
        match (self.floor_div(divisor).as_constant(), divisor.as_constant()) {
            (Some(0), _) => self,
            (Some(quotient), Some(_)) => self - divisor * quotient.into(),
            _ if self.min >= 0 => Self::new(0, self.max.min(divisor.max - 1)),
            _ => Self::new(0, divisor.max - 1),
        }
    }

    /// What `ty` reads in the low bits of these numbers.
    #[must_use]
    pub fn wrapped(self, ty: InductionType) -> Self {
        let least = ty.read(self.min as i64);
        let greatest = least.saturating_add(self.max.saturating_sub(self.min));
        let is_saturated = self.min <= -i128::MAX || self.max == i128::MAX;
        if ty.holds(greatest) && !is_saturated { Self::new(least, greatest) } else { ty.into() }
    }

    fn corners(self, other: Self, apply: impl Fn(i128, i128) -> i128) -> Self {
        let column = |rhs| match Self::from(apply(self.min, rhs)) {
            corner if self.min == self.max => corner,
            corner => corner.union(apply(self.max, rhs).into()),
        };
        let first = column(other.min);
        if other.min == other.max { first } else { first.union(column(other.max)) }
    }
}

impl Add for Interval {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(self.min.saturating_add(other.min), self.max.saturating_add(other.max))
    }
}

impl Sub for Interval {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self::new(self.min.saturating_sub(other.max), self.max.saturating_sub(other.min))
    }
}

impl Mul for Interval {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        self.corners(other, i128::saturating_mul)
    }
}

/// What `value` can be, read as a signed or an unsigned number. `None` unless it is an `index` or a
/// signless integer of 1 to 64 bits.
///
/// ```
/// use loopwright::analysis::{Interval, range_of};
///
/// let module = loopwright::parse(
///     "func.func @f(%x: i8) -> i32 {
///        %wide = arith.extui %x : i8 to i32
///        %twice = arith.addi %wide, %wide : i32
///        return %twice : i32
///      }",
/// )?;
/// let twice = module.ops().last().unwrap().operand(&module, 0);
/// assert_eq!(range_of(&module, twice, false), Some(Interval::new(0, 510)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn range_of(module: &Module, value: Value, unsigned: bool) -> Option<Interval> {
    Query { module, fuel: FUEL }.read(value, unsigned)
}

/// What `upper - lower` can be, without wrapping. A loop is empty where it is not positive.
pub fn span_of(module: &Module, bounds: Bounds) -> Option<Interval> {
    match bounds.span(module) {
        Some(span) => Some(span.into()),
        None => Query { module, fuel: FUEL }.span(bounds),
    }
}

/// Whether `value` is surely not poison: it comes from constants, induction variables and sizes,
/// through arithmetic that promises nothing. A function's argument may be poison.
pub fn is_never_poison(module: &Module, value: Value) -> bool {
    Query { module, fuel: FUEL }.is_never_poison(value)
}

struct Query<'m> {
    module: &'m Module,
    fuel: u32,
}

impl Query<'_> {
    fn burn(&mut self) -> Option<()> {
        self.fuel = self.fuel.checked_sub(1)?;
        Some(())
    }

    fn read(&mut self, value: Value, unsigned: bool) -> Option<Interval> {
        let ty = InductionType::of(self.module, value.ty(self.module), unsigned)?;
        Some(self.congruent(value, ty).map_or(ty.into(), |numbers| numbers.wrapped(ty)))
    }

    /// Numbers of which one has the bits of `value`.
    fn congruent(&mut self, value: Value, ty: InductionType) -> Option<Interval> {
        if let Some(number) = ty.constant(self.module, value) {
            return Some(number.into());
        }
        self.burn()?;
        match value.owner(self.module) {
            ValueOwner::Op(op) => self.result(op, ty),
            ValueOwner::Block(_) => self.induction_var(value),
        }
    }

    fn operands(&mut self, op: Op, unsigned: bool) -> Option<[Interval; 2]> {
        let &[lhs, rhs] = op.operands(self.module) else { return None };
        Some([self.read(lhs, unsigned)?, self.read(rhs, unsigned)?])
    }

    fn result(&mut self, op: Op, ty: InductionType) -> Option<Interval> {
        let module = self.module;
        let (dialect, name) = op.name(module).split_once('.')?;
        op.definition(module).filter(|_| op.results(module).len() == 1)?;
        let operand = |index| op.operand(module, index);
        match (dialect, name) {
            ("memref" | "tensor", "dim" | "rank") => Some(Interval::new(0, i64::MAX.into())),
            ("affine", "apply" | "min" | "max") => self.affine_op(op, name),
            ("arith", "select") => {
                Some(self.read(operand(1), ty.unsigned)?.union(self.read(operand(2), ty.unsigned)?))
            }
            ("arith", "extsi" | "index_cast" | "trunci") | ("index", "casts") => {
                self.read(operand(0), false)
            }
            ("arith", "extui" | "index_castui") | ("index", "castu") => self.read(operand(0), true),
            ("arith" | "index", _) => self.binary(op, name, ty),
            _ => None,
        }
    }

    fn binary(&mut self, op: Op, name: &str, ty: InductionType) -> Option<Interval> {
        // `index` spells the ops of `arith` without their last letter.
        let stem = name.strip_suffix('i').unwrap_or(name);
        let is_wrapping = matches!(stem, "add" | "sub" | "mul");
        let unsigned = if is_wrapping { ty.unsigned } else { !stem.ends_with('s') };
        let [lhs, rhs] = self.operands(op, unsigned)?;
        let exact = match stem {
            "add" => lhs + rhs,
            "sub" => lhs - rhs,
            "mul" => lhs * rhs,
            "mins" | "minu" => lhs.lesser(rhs),
            "maxs" | "maxu" => lhs.greater(rhs),
            "and" => Interval::new(0, lhs.max.min(rhs.max)),
            "shrs" | "shru" if (0..64).contains(&rhs.min) && rhs.max < 64 => {
                lhs.floor_div(Interval::new(1 << rhs.min, 1 << rhs.max))
            }
            _ if rhs.min < 0 => return None,
            "divu" | "floordivs" => lhs.floor_div(rhs),
            "ceildivs" | "ceildivu" => lhs.ceil_div(rhs),
            "divs" if lhs.min >= 0 => lhs.floor_div(rhs),
            "divs" => lhs.floor_div(rhs).union(lhs.ceil_div(rhs)),
            "rems" if lhs.min < 0 => Interval::new(1 - rhs.max, rhs.max - 1),
            "rems" | "remu" => lhs.modulo(rhs),
            _ => return None,
        };
        let is_promised = is_wrapping && !exact.fits(ty) && ty.never_wraps(self.module, op);
        Some(if is_promised { exact.within(ty.into()) } else { exact })
    }

    fn affine_op(&mut self, op: Op, name: &str) -> Option<Interval> {
        let map = op.property(self.module, "map")?.as_affine_map(self.module)?;
        let (dims, symbols) = op.operands(self.module).split_at(map.dims as usize);
        let results = map.results.iter().map(|result| self.affine(result, dims, symbols));
        results.reduce(if name == "max" { Interval::greater } else { Interval::lesser })
    }

    fn affine(&mut self, expr: &AffineExpr, dims: &[Value], symbols: &[Value]) -> Interval {
        let exact = match *expr {
            AffineExpr::Constant(number) => Some(i128::from(number).into()),
            AffineExpr::Dim(at) => self.read(dims[at as usize], false),
            AffineExpr::Symbol(at) => self.read(symbols[at as usize], false),
            AffineExpr::Binary(operator, ref sides) => self.burn().and_then(|()| {
                let [lhs, rhs] = sides.each_ref().map(|side| self.affine(side, dims, symbols));
                match operator {
                    AffineOperator::Add => Some(lhs + rhs),
                    AffineOperator::Mul => Some(lhs * rhs),
                    _ if rhs.min < 1 => None,
                    AffineOperator::Mod => Some(lhs.modulo(rhs)),
                    AffineOperator::FloorDiv => Some(lhs.floor_div(rhs)),
                    AffineOperator::CeilDiv => Some(lhs.ceil_div(rhs)),
                }
            }),
        };
        exact.map_or(InductionType::INDEX.into(), |exact| exact.wrapped(InductionType::INDEX))
    }

    fn induction_var(&mut self, value: Value) -> Option<Interval> {
        let Counter { bounds, unsigned, .. } = loop_of(self.module, value)?;
        let ty = InductionType::of(self.module, value.ty(self.module), unsigned)?;
        let [lower, upper, step] = bounds.map(|bound| match bound {
            Mixed::Static(number) => Some(i128::from(number).into()),
            Mixed::Dynamic(value) => self.read(value, unsigned),
        });
        let (lower, upper, step) = (lower?, upper?, step?);
        let last = (upper.max - 1).min(ty.max() - step.min.max(1));
        let slack = match (lower.as_constant(), step.as_constant()) {
            (Some(lower), Some(step @ 1..)) => (last - lower).rem_euclid(step),
            _ => 0,
        };
        Some(Interval::new(lower.min, last - slack))
    }

    fn span(&mut self, bounds: Bounds) -> Option<Interval> {
        let Bounds { lower, upper, unsigned, .. } = bounds;
        let (module, ty) = (self.module, bounds.induction_type(self.module)?);
        let start = self.read(lower, unsigned)?;
        let plain = self.read(upper, unsigned)? - start;
        let related = upper.defining_op(module).and_then(|op| {
            let &[lhs, rhs] = op.operands(module) else { return None };
            self.burn()?;
            match (op.name(module), unsigned) {
                ("arith.addi", _) if lhs == lower || rhs == lower => {
                    let offset = self.read(if lhs == lower { rhs } else { lhs }, unsigned)?;
                    ((start + offset).fits(ty) || ty.never_wraps(module, op)).then_some(offset)
                }
                ("arith.minsi", false) | ("arith.minui", true) => {
                    let [lhs, rhs] = [lhs, rhs].map(|upper| self.span(Bounds { upper, ..bounds }));
                    Some(lhs?.lesser(rhs?))
                }
                _ => None,
            }
        });
        Some(related.map_or(plain, |related| related.within(plain)))
    }

    fn is_never_poison(&mut self, value: Value) -> bool {
        let module = self.module;
        let Some(op) = value.defining_op(module) else { return loop_of(module, value).is_some() };
        let passes_on = match op.name(module) {
            _ if value.as_constant_int(module).is_some() => return true,
            "memref.dim" | "tensor.dim" => return true,
            "arith.addi" | "arith.subi" | "arith.muli" | "arith.trunci" => {
                overflow_flags(module, op) == OverflowFlags::empty()
            }
            "arith.andi" | "arith.ori" | "arith.xori" | "arith.cmpi" | "arith.select"
            | "arith.minsi" | "arith.minui" | "arith.maxsi" | "arith.maxui" | "arith.remsi"
            | "arith.remui" | "arith.extsi" | "arith.extui" | "arith.index_cast"
            | "arith.index_castui" => true,
            _ => false,
        };
        passes_on
            && self.burn().is_some()
            && op.operands(module).iter().all(|&operand| self.is_never_poison(operand))
    }
}

/// The dimension whose induction variable the block argument `value` is.
fn loop_of(module: &Module, value: Value) -> Option<Counter> {
    let counters = counters(module, value.parent_block(module).parent_op(module));
    counters.get(value.position(module)).copied()
}
