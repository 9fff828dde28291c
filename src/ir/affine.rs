//! Affine expressions, maps and sets.
//!
//! The operators on [`AffineExpr`] simplify as MLIR's do, so both arrive at the same form.

use std::ops::{Add, Mul, Neg, Rem, Sub};

use AffineExpr::{Binary, Constant, Dim, Symbol};

/// An expression over dimensions and symbols.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AffineExpr {
    /// A number.
    Constant(i64),
    /// `d0`.
    Dim(u32),
    /// `s0`.
    Symbol(u32),
    /// An operator and its two operands.
    Binary(AffineOperator, Box<[AffineExpr; 2]>),
}

/// The operator of an [`AffineExpr::Binary`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AffineOperator {
    /// `+`.
    Add,
    /// `*`.
    Mul,
    /// `mod`.
    Mod,
    /// `floordiv`.
    FloorDiv,
    /// `ceildiv`.
    CeilDiv,
}

/// `(d0, d1)[s0] -> (d0 + s0, d1)`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AffineMap {
    /// The number of dimensions.
    pub dims: u32,
    /// The number of symbols.
    pub symbols: u32,
    /// The results.
    pub results: Vec<AffineExpr>,
}

/// `(d0)[s0] : (d0 - s0 >= 0, d0 mod 2 == 0)`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct IntegerSet {
    /// A map with one result for each constraint.
    pub constraints: AffineMap,
    /// For each constraint, whether it is `== 0` rather than `>= 0`.
    pub equalities: Vec<bool>,
}

impl AffineOperator {
    /// How the operator is written.
    pub fn spelling(self) -> &'static str {
        match self {
            Self::Add => "+",
            Self::Mul => "*",
            Self::Mod => "mod",
            Self::FloorDiv => "floordiv",
            Self::CeilDiv => "ceildiv",
        }
    }

    /// The exact result: `None` on overflow, on division by zero, and for a modulus below 1.
    pub fn checked(self, left: i64, right: i64) -> Option<i64> {
        let is_inexact = || left % right != 0;
        let is_negative = (left < 0) != (right < 0);
        match self {
            Self::Add => left.checked_add(right),
            Self::Mul => left.checked_mul(right),
            Self::Mod => (right > 0).then(|| left.rem_euclid(right)),
            Self::FloorDiv => {
                Some(left.checked_div(right)? - i64::from(is_negative && is_inexact()))
            }
            Self::CeilDiv => {
                Some(left.checked_div(right)? + i64::from(!is_negative && is_inexact()))
            }
        }
    }
}

impl AffineMap {
    /// `(d0, d1) -> (d0, d1)`, of `rank` dimensions.
    pub fn identity(rank: u32) -> Self {
        Self { dims: rank, symbols: 0, results: (0..rank).map(Dim).collect() }
    }

    /// Whether the results are the dimensions, in order.
    pub fn is_identity(&self) -> bool {
        self.results.iter().cloned().eq((0..self.dims).map(Dim))
    }
}

impl AffineExpr {
    /// `left operator right`, simplified.
    pub fn binary(operator: AffineOperator, left: Self, right: Self) -> Self {
        simplify(operator, &left, &right).unwrap_or_else(|| {
            let is_commutative = matches!(operator, AffineOperator::Add | AffineOperator::Mul);
            let is_reversed = match (&left, &right) {
                (Dim(left), Dim(right)) | (Symbol(left), Symbol(right)) => left > right,
                _ => false,
            };
            let operands =
                if is_commutative && is_reversed { [right, left] } else { [left, right] };
            Binary(operator, Box::new(operands))
        })
    }

    /// `self floordiv divisor`, simplified.
    #[must_use]
    pub fn floor_div(self, divisor: impl Into<Self>) -> Self {
        Self::binary(AffineOperator::FloorDiv, self, divisor.into())
    }

    /// `self ceildiv divisor`, simplified.
    #[must_use]
    pub fn ceil_div(self, divisor: impl Into<Self>) -> Self {
        Self::binary(AffineOperator::CeilDiv, self, divisor.into())
    }

    /// The number, if this is one.
    pub fn as_constant(&self) -> Option<i64> {
        if let Constant(value) = *self { Some(value) } else { None }
    }

    /// Whether no dimension occurs.
    pub fn is_symbolic(&self) -> bool {
        match self {
            Binary(_, operands) => operands.iter().rev().all(Self::is_symbolic),
            _ => !matches!(self, Dim(_)),
        }
    }

    /// How many operators nest, at most. Text can be read back only up to
    /// [`MAX_NESTING`](crate::text::MAX_NESTING).
    pub fn depth(&self) -> usize {
        match self {
            Binary(_, operands) => 1 + operands[0].depth().max(operands[1].depth()),
            _ => 0,
        }
    }

    /// A number that divides every value of the expression; 0 if that is always 0.
    pub fn known_divisor(&self) -> u64 {
        let Binary(operator, operands) = self else {
            return self.as_constant().map_or(1, i64::unsigned_abs);
        };
        let [mut left, mut right] = operands.each_ref().map(Self::known_divisor);
        match operator {
            AffineOperator::Mul => left.checked_mul(right).unwrap_or(left.max(right)),
            AffineOperator::Add | AffineOperator::Mod => {
                while right != 0 {
                    (left, right) = (right, left % right);
                }
                left
            }
            _ if operands[1].as_constant().is_some() && left.checked_rem(right) == Some(0) => {
                left / right
            }
            _ => 1,
        }
    }

    /// The operands, if this is an application of `operator`.
    pub fn as_binary(&self, operator: AffineOperator) -> Option<(&Self, &Self)> {
        match self {
            Binary(own, operands) if *own == operator => Some((&operands[0], &operands[1])),
            _ => None,
        }
    }

    /// The parts of `term operator constant`.
    fn with_constant(&self, operator: AffineOperator) -> Option<(&Self, i64)> {
        let (term, constant) = self.as_binary(operator)?;
        Some((term, constant.as_constant()?))
    }

    /// The parts of `term * constant`.
    pub fn as_scaled(&self) -> Option<(&Self, i64)> {
        self.with_constant(AffineOperator::Mul)
    }

    fn is_multiple_of(&self, divisor: i64) -> bool {
        self.known_divisor().is_multiple_of(divisor.unsigned_abs())
    }
}

fn simplify(operator: AffineOperator, left: &AffineExpr, right: &AffineExpr) -> Option<AffineExpr> {
    use AffineOperator::{Add, CeilDiv, FloorDiv, Mod, Mul};
    let is_misordered =
        || left.as_constant().is_some() || (!right.is_symbolic() && left.is_symbolic());
    match (operator, right.as_constant()) {
        (_, Some(right)) if left.as_constant().is_some() => {
            operator.checked(left.as_constant()?, right).map(Constant)
        }
        (Add | Mul, _) if is_misordered() => {
            Some(AffineExpr::binary(operator, right.clone(), left.clone()))
        }
        (Add, Some(0)) | (Mul | FloorDiv | CeilDiv, Some(1)) => Some(left.clone()),
        (Mul, Some(0)) => Some(Constant(0)),
        (Add, _) => simplify_sum(left, right),
        (Mul, _) if right.is_symbolic() => gather_constant(Mul, left, right),
        (Mod, Some(modulus @ 1..)) => simplify_modulo(left, modulus),
        (FloorDiv | CeilDiv, Some(divisor)) if divisor != 0 => {
            simplify_quotient(operator, left, divisor)
        }
        _ => None,
    }
}

/// Moves the constant of `left` to the end, where it joins a constant `right`.
fn gather_constant(
    operator: AffineOperator,
    left: &AffineExpr,
    right: &AffineExpr,
) -> Option<AffineExpr> {
    let (term, constant) = left.with_constant(operator)?;
    let (term, constant) = match *right {
        Constant(other) => (term.clone(), operator.checked(constant, other)?),
        _ => (AffineExpr::binary(operator, term.clone(), right.clone()), constant),
    };
    Some(AffineExpr::binary(operator, term, Constant(constant)))
}

fn simplify_sum(left: &AffineExpr, right: &AffineExpr) -> Option<AffineExpr> {
    use AffineOperator::{Add, FloorDiv, Mul};
    let [(first, a), (second, b)] = [left, right].map(|term| term.as_scaled().unwrap_or((term, 1)));
    if first == second {
        return Some(first.clone() * a.checked_add(b)?);
    } else if left.with_constant(Add).is_some() {
        return gather_constant(Add, left, right);
    }
    // What remains is `e - (e floordiv q) * q`, where `e` may be the last term of `left`.
    let (scaled, factor) = right.as_scaled()?;
    let (quotient, divisor) = match scaled.as_binary(Mul) {
        Some((quotient, divisor)) if factor == -1 => (quotient, divisor.clone()),
        _ => (scaled, Constant(factor.checked_neg()?)),
    };
    let (dividend, own_divisor) = quotient.as_binary(FloorDiv)?;
    if dividend == left && *own_divisor == divisor && divisor.as_constant().is_none_or(|q| q > 0) {
        return Some(left.clone() % divisor);
    }
    let (others, last) = left.as_binary(Add).filter(|_| scaled == quotient)?;
    Some(others.clone() + simplify(Add, last, right)?)
}

fn simplify_quotient(
    operator: AffineOperator,
    dividend: &AffineExpr,
    divisor: i64,
) -> Option<AffineExpr> {
    if let Some((term, factor)) = dividend.as_scaled() {
        return (factor.checked_rem(divisor)? == 0).then(|| term.clone() * (factor / divisor));
    }
    let (left, right) = dividend.as_binary(AffineOperator::Add)?;
    let splits = operator == AffineOperator::FloorDiv
        && (left.is_multiple_of(divisor) || right.is_multiple_of(divisor));
    splits.then(|| left.clone().floor_div(divisor) + right.clone().floor_div(divisor))
}

fn simplify_modulo(dividend: &AffineExpr, modulus: i64) -> Option<AffineExpr> {
    if dividend.is_multiple_of(modulus) {
        return Some(Constant(0));
    }
    let rest = match dividend.as_binary(AffineOperator::Add) {
        Some((left, right)) if left.is_multiple_of(modulus) => right,
        Some((left, right)) if right.is_multiple_of(modulus) => left,
        _ => {
            dividend
                .with_constant(AffineOperator::Mod)
                .filter(|&(_, inner)| inner > 0 && inner % modulus == 0)?
                .0
        }
    };
    Some(rest.clone() % modulus)
}

impl From<i64> for AffineExpr {
    fn from(value: i64) -> Self {
        Constant(value)
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $operator:ident,)*) => {$(
        impl<T: Into<AffineExpr>> $name<T> for AffineExpr {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                Self::binary(AffineOperator::$operator, self, other.into())
            }
        }
    )*};
}

operators!(Add add Add, Mul mul Mul, Rem rem Mod,);

impl Neg for AffineExpr {
    type Output = Self;

    fn neg(self) -> Self {
        self * -1
    }
}

impl<T: Into<AffineExpr>> Sub<T> for AffineExpr {
    type Output = Self;

    fn sub(self, other: T) -> Self {
        self + -other.into()
    }
}
