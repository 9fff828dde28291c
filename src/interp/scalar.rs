//! The scalar functions, written once for running and for folding.

use std::cmp::Ordering;

use super::{Fault, Looseness, Rounding, Scalar, ScalarKind};
use crate::ir::zero_extend;

/// The answers that make a comparison true.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Test(u8);

impl Test {
    /// True on no answer.
    pub const NEVER: Self = Self(0);
    /// True where the left operand is the lesser.
    pub const LESS: Self = Self(1);
    /// True where the operands are equal.
    pub const EQUAL: Self = Self(1 << 1);
    /// True where the left operand is the greater.
    pub const GREATER: Self = Self(1 << 2);
    /// True where an operand is NaN.
    pub const UNORDERED: Self = Self(1 << 3);
    /// Reads integers as unsigned.
    pub const UNSIGNED: Self = Self(1 << 7);

    /// Both tests in one.
    #[must_use]
    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether this test has all of `other`.
    pub const fn includes(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    /// Compares two integers of one width, both sign-extended.
    #[inline(always)]
    pub fn on_ints(self, lhs: u64, rhs: u64) -> bool {
        // Flipping the top bits turns the unsigned order into the signed one, without a branch.
        let flip = u64::from(self.0 >> 7) << 63;
        let (lhs, rhs) = ((lhs ^ flip) as i64, (rhs ^ flip) as i64);
        self.0 >> (u8::from(lhs >= rhs) + u8::from(lhs > rhs)) & 1 == 1
    }

    #[inline]
    fn on_floats(self, lhs: f64, rhs: f64) -> bool {
        self.0 >> lhs.partial_cmp(&rhs).map_or(3, |order| order as i8 + 1) & 1 == 1
    }
}

bitflags::bitflags! {
    /// What an integer op promises. A broken promise gives poison.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Promises: u8 {
        /// The signed result fits.
        const NO_SIGNED_WRAP = 1;
        /// The unsigned result fits.
        const NO_UNSIGNED_WRAP = 1 << 1;
        /// A division or right shift loses nothing.
        const EXACT = 1 << 2;
    }
}

/// A function of one to three scalars. `S` is signed, `U` unsigned and `F` on floats.
#[derive(Clone, Copy, Debug)]
pub enum Function {
    /// The sum.
    Add,
    /// The difference.
    Sub,
    /// The low half of the product.
    Mul,
    /// The quotient, toward zero.
    DivS,
    /// The quotient, rounded down.
    DivU,
    /// The quotient, rounded up.
    CeilDivS,
    /// The quotient, rounded up.
    CeilDivU,
    /// The quotient, rounded down.
    FloorDivS,
    /// The remainder, with the sign of the dividend.
    RemS,
    /// The remainder.
    RemU,
    /// Bitwise and.
    And,
    /// Bitwise or.
    Or,
    /// Bitwise exclusive or.
    Xor,
    /// A left shift; poison if by the width or more, as the other shifts are.
    Shl,
    /// A right shift that copies the sign.
    ShrS,
    /// A right shift that fills with zeros.
    ShrU,
    /// The greater.
    MaxS,
    /// The greater.
    MaxU,
    /// The lesser.
    MinS,
    /// The lesser.
    MinU,
    /// A comparison of integers.
    Compare(Test),
    /// An integer truncated, or extended by its sign.
    ResizeS,
    /// An integer truncated, or extended by zeros.
    ResizeU,
    /// The same bits as another kind. Every NaN has those of the positive quiet one.
    Bitcast,
    /// The same with the other sign.
    NegF,
    /// The sum.
    AddF,
    /// The difference.
    SubF,
    /// The product.
    MulF,
    /// The quotient.
    DivF,
    /// `a * b + c`, rounded once.
    Fma,
    /// The greater, or NaN if either is.
    MaximumF,
    /// The lesser, or NaN if either is.
    MinimumF,
    /// The greater, or the other if one is NaN.
    MaxNumF,
    /// The lesser, or the other if one is NaN.
    MinNumF,
    /// A comparison of floats.
    CompareF(Test),
    /// A float in another format.
    ConvertF(Rounding),
    /// The float nearest to a signed integer.
    SignedToFloat,
    /// The float nearest to an unsigned integer.
    UnsignedToFloat,
    /// A float as a signed integer, toward zero; poison if it does not fit.
    FloatToSigned,
    /// A float as an unsigned integer, toward zero; poison if it does not fit.
    FloatToUnsigned,
    /// Any other function without undefined behaviour. Its result is wrapped to its kind.
    Other(fn(&Operation, [u64; 3]) -> Scalar),
}

impl Function {
    /// One of the functions that have instructions of their own. The machine calls this with a
    /// constant function and kind, so that only one arm is left of it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn basic(self, kind: ScalarKind, a: u64, b: u64) -> Scalar {
        use Function::*;
        let spare = 64 - kind.width();
        Some(match self {
            Add => kind.wrap(a.wrapping_add(b)),
            Sub => kind.wrap(a.wrapping_sub(b)),
            Mul => kind.wrap(a.wrapping_mul(b)),
            And => a & b,
            Or => a | b,
            Xor => a ^ b,
            Shl | ShrS | ShrU if b >= kind.width() as u64 => return None,
            Shl => kind.wrap(a << b),
            ShrS => (a as i64 >> b) as u64,
            ShrU => kind.wrap(a << spare >> spare >> b),
            MaxS => (a as i64).max(b as i64) as u64,
            MaxU => a.max(b),
            MinS => (a as i64).min(b as i64) as u64,
            MinU => a.min(b),
            // An `f64` has over twice the precision of the narrower floats, so for these four
            // rounding to it first changes nothing.
            AddF => kind.nearest(kind.to_f64(a) + kind.to_f64(b)),
            SubF => kind.nearest(kind.to_f64(a) - kind.to_f64(b)),
            MulF => kind.nearest(kind.to_f64(a) * kind.to_f64(b)),
            DivF => kind.nearest(kind.to_f64(a) / kind.to_f64(b)),
            _ => unreachable!("{self:?} is not basic"),
        })
    }

    /// How the outcome of folding many values with this function depends on their order.
    pub fn order_dependence(self) -> Looseness {
        use Function::*;
        match self {
            Add | Mul | And | Or | Xor | MaxS | MaxU | MinS | MinU => Looseness::empty(),
            MaximumF | MinimumF | MaxNumF | MinNumF => Looseness::empty(),
            AddF | MulF => Looseness::FLOAT_ORDER,
            _ => Looseness::ORDER,
        }
    }

    /// Whether this is a signed division or remainder, or an unsigned one; `None` if neither.
    #[inline]
    pub const fn divides_signed(self) -> Option<bool> {
        match self {
            Self::DivS | Self::CeilDivS | Self::FloorDivS | Self::RemS => Some(true),
            Self::DivU | Self::CeilDivU | Self::RemU => Some(false),
            _ => None,
        }
    }
}

/// A [`Function`] on scalars of given kinds.
#[derive(Clone, Copy, Debug)]
pub struct Operation {
    /// What is computed.
    pub function: Function,
    /// The kind of the first operand.
    pub input: ScalarKind,
    /// The kind of the last operand.
    pub last_input: ScalarKind,
    /// The kind of the result.
    pub output: ScalarKind,
    /// What is promised.
    pub promises: Promises,
}

impl Operation {
    /// `function` with operands and a result of one kind, and no promise.
    pub const fn new(function: Function, kind: ScalarKind) -> Self {
        Self { function, input: kind, last_input: kind, output: kind, promises: Promises::empty() }
    }

    /// Computes the result, which is poison if an operand is.
    ///
    /// Poison may stand for any value, so a division that it could make undefined is undefined.
    pub fn apply(&self, operands: &[Scalar]) -> Result<Scalar, Fault> {
        if operands.contains(&None) {
            return match (self.function.divides_signed(), operands) {
                (Some(_), [_, None]) => Err(Fault::undefined("the divisor is poison")),
                (Some(_), [_, Some(0)]) => Err(Fault::undefined(BY_ZERO)),
                (Some(true), [_, Some(u64::MAX)]) => {
                    Err(Fault::undefined("poison is divided by -1"))
                }
                _ => Ok(None),
            };
        }
        let bits = std::array::from_fn(|at| operands.get(at).copied().flatten().unwrap_or(0));
        self.compute(bits).map_err(Fault::undefined)
    }

    #[inline(never)]
    pub(crate) fn compute(&self, operands: [u64; 3]) -> Result<Scalar, &'static str> {
        use Function::*;
        let [a, b, _] = operands;
        let (width, output) = (self.input.width(), self.output);
        let unsigned = |bits: u64| zero_extend(bits as i64, width);
        let float = |bits: u64| self.input.to_f64(bits);
        let rounded = |value: f64| Some(output.nearest(value));
        let is_kept = |&bits: &u64| self.promises.is_empty() || self.keeps_promises(a, b, bits);
        let wrapped = |bits: u64| Some(output.wrap(bits)).filter(is_kept);
        Ok(match self.function {
            Add | Sub | Mul | And | Or | Xor | Shl | ShrS | ShrU | MaxS | MaxU | MinS | MinU
            | AddF | SubF | MulF | DivF => self.function.basic(output, a, b).filter(is_kept),
            DivS | DivU | CeilDivS | CeilDivU | FloorDivS | RemS | RemU => self.divide(a, b)?,
            Compare(test) => Some(boolean(test.on_ints(a, b))),
            ResizeS => wrapped(a),
            ResizeU => wrapped(unsigned(a)),
            Bitcast => wrapped(self.input.canonical(a)),
            NegF => Some(a ^ 1 << (width - 1)),
            Fma => Some(output.fused_multiply_add(operands)),
            MaximumF => Some(self.extreme(a, b, Ordering::Greater, true)),
            MinimumF => Some(self.extreme(a, b, Ordering::Less, true)),
            MaxNumF => Some(self.extreme(a, b, Ordering::Greater, false)),
            MinNumF => Some(self.extreme(a, b, Ordering::Less, false)),
            CompareF(test) => Some(boolean(test.on_floats(float(a), float(b)))),
            ConvertF(Rounding::NearestEven) => rounded(float(a)),
            ConvertF(rounding) => Some(output.round(float(a), rounding)),
            SignedToFloat => Some(output.nearest_to_int((a as i64).into())),
            UnsignedToFloat => Some(output.nearest_to_int(unsigned(a).into())),
            FloatToSigned => self.truncate(float(a), -1 << (output.width() - 1)),
            FloatToUnsigned => self.truncate(float(a), 0),
            Other(function) => function(self, operands).map(|bits| output.wrap(bits)),
        })
    }

    fn keeps_promises(&self, a: u64, b: u64, result: u64) -> bool {
        // Whether `result` is the true result when all are read by `read`.
        let is_true = |read: fn(ScalarKind, u64) -> i128| {
            let (lhs, rhs) = (read(self.input, a), read(self.input, b));
            Some(read(self.output, result))
                == match self.function {
                    Function::Add => Some(lhs + rhs),
                    Function::Sub => Some(lhs - rhs),
                    Function::Mul => lhs.checked_mul(rhs),
                    Function::Shl => Some(lhs << b),
                    _ => Some(lhs),
                }
        };
        let promised = |promise| self.promises.contains(promise);
        let signed = |_, bits: u64| i128::from(bits as i64);
        let unsigned =
            |kind: ScalarKind, bits: u64| i128::from(zero_extend(bits as i64, kind.width()));
        (!promised(Promises::NO_SIGNED_WRAP) || is_true(signed))
            && (!promised(Promises::NO_UNSIGNED_WRAP) || is_true(unsigned))
            && (!promised(Promises::EXACT) || u64::from(a.trailing_zeros()) >= b)
    }

    #[inline]
    fn divide(&self, a: u64, b: u64) -> Result<Scalar, &'static str> {
        let spare = 64 - self.input.width();
        let (quotient, remainder) = if b == 0 {
            return Err(BY_ZERO);
        } else if self.function.divides_signed() == Some(false) {
            let (a, b) = (a << spare >> spare, b << spare >> spare);
            (a / b, a % b)
        } else if b as i64 == -1 && a as i64 == i64::MIN >> spare {
            return Err("the least integer is divided by -1");
        } else {
            ((a as i64 / b as i64) as u64, (a as i64 % b as i64) as u64)
        };
        let (is_inexact, is_negative) = (remainder != 0, ((a ^ b) as i64) < 0);
        let result = match self.function {
            Function::RemS | Function::RemU => remainder,
            Function::CeilDivU => quotient + u64::from(is_inexact),
            Function::CeilDivS => quotient.wrapping_add((is_inexact && !is_negative).into()),
            Function::FloorDivS => quotient.wrapping_sub((is_inexact && is_negative).into()),
            _ if is_inexact && self.promises.contains(Promises::EXACT) => return Ok(None),
            _ => quotient,
        };
        Ok(Some(self.output.wrap(result)))
    }

    /// The operand that lies on the `wanted` side of the other, -0 being below +0.
    fn extreme(&self, a: u64, b: u64, wanted: Ordering, nan_wins: bool) -> u64 {
        let (lhs, rhs) = (self.input.to_f64(a), self.input.to_f64(b));
        let takes_lhs = match lhs.is_nan() || rhs.is_nan() {
            true => lhs.is_nan() == nan_wins,
            false => lhs.total_cmp(&rhs) == wanted,
        };
        if takes_lhs { a } else { b }
    }

    /// `value` toward zero, if it is among the integers that start at `least`.
    fn truncate(&self, value: f64, least: i128) -> Scalar {
        let range = least..least + (1_i128 << self.output.width());
        let whole = value as i128;
        (!value.is_nan() && range.contains(&whole)).then(|| self.output.wrap(whole as u64))
    }
}

const BY_ZERO: &str = "division by zero";

#[inline(always)]
pub(super) fn boolean(value: bool) -> u64 {
    u64::from(value).wrapping_neg()
}
