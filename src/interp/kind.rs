//! The kinds of scalar, and how each is held in 64 bits.

use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

use crate::ir::{FloatKind, Module, Type, TypeKind};

/// How to read the 64 bits of a scalar. Unlike a [`Type`], it means the same in every module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ScalarKind {
    /// An integer of 1 to 64 bits, or an `index`: sign-extended, so `true` is -1.
    Int(u8),
    /// The bits of an `f16`.
    F16,
    /// The bits of a `bf16`.
    BF16,
    /// The bits of an `f32`.
    F32,
    /// The bits of an `f64`.
    F64,
    /// A value of any other type: it can be passed around and compared, and nothing else.
    Token,
}

/// Where a number goes that a float cannot hold, in the order of `arith`'s rounding modes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    /// To the nearest, and on a tie to the even one.
    NearestEven,
    /// Toward minus infinity.
    Downward,
    /// Toward plus infinity.
    Upward,
    /// Toward zero.
    TowardZero,
    /// To the nearest, and on a tie away from zero.
    NearestAway,
}

impl Rounding {
    /// Every mode, in order.
    pub const ALL: [Self; 5] =
        [Self::NearestEven, Self::Downward, Self::Upward, Self::TowardZero, Self::NearestAway];
}

impl ScalarKind {
    /// An `index`.
    pub const INDEX: Self = Self::Int(64);

    /// The kind of a scalar type, or of the elements of a shaped one.
    #[inline]
    pub fn of(module: &Module, ty: Type) -> Self {
        match *ty.element_or_self(module).kind(module) {
            TypeKind::Index => Self::INDEX,
            TypeKind::Integer(width @ 1..=64, _) => Self::Int(width as u8),
            TypeKind::Float(FloatKind::F16) => Self::F16,
            TypeKind::Float(FloatKind::BF16) => Self::BF16,
            TypeKind::Float(FloatKind::F32) => Self::F32,
            TypeKind::Float(FloatKind::F64) => Self::F64,
            _ => Self::Token,
        }
    }

    /// How many bits count.
    #[inline(always)]
    pub fn width(self) -> u32 {
        match self {
            Self::Int(width) => width.into(),
            Self::F16 | Self::BF16 => 16,
            Self::F32 => 32,
            Self::F64 | Self::Token => 64,
        }
    }

    /// Whether this is one of the four floats.
    #[inline]
    pub fn is_float(self) -> bool {
        !matches!(self, Self::Int(_) | Self::Token)
    }

    /// The scalar that has the low bits of `bits`.
    #[inline(always)]
    pub fn wrap(self, bits: u64) -> u64 {
        let spare = 64 - self.width();
        match self {
            Self::Int(_) => ((bits << spare) as i64 >> spare) as u64,
            _ => bits << spare >> spare,
        }
    }

    /// `bits`, with any NaN made the positive quiet one, so that equal scalars have equal bits.
    #[inline]
    pub fn canonical(self, bits: u64) -> u64 {
        let (infinity, quiet) = match self {
            Self::F16 => (0x7c00, 0x7e00),
            Self::BF16 => (0x7f80, 0x7fc0),
            Self::F32 => (0x7f80_0000, 0x7fc0_0000),
            Self::F64 => (0x7ff0 << 48, 0x7ff8 << 48),
            Self::Int(_) | Self::Token => return bits,
        };
        if bits & (u64::MAX >> (65 - self.width())) > infinity { quiet } else { bits }
    }

    /// The exact value of a float.
    #[inline(always)]
    pub fn to_f64(self, bits: u64) -> f64 {
        match self {
            Self::F16 => widen_half(bits),
            Self::BF16 => f32::from_bits((bits as u32) << 16).into(),
            Self::F32 => f32::from_bits(bits as u32) as f64,
            _ => f64::from_bits(bits),
        }
    }

    /// The float nearest to `value`.
    #[inline(always)]
    pub fn nearest(self, value: f64) -> u64 {
        match self {
            Self::F64 => value.to_bits(),
            Self::F32 => (value as f32).to_bits().into(),
            _ => self.round(value, Rounding::NearestEven),
        }
    }

    /// The float that `value` rounds to.
    pub fn round(self, value: f64, rounding: Rounding) -> u64 {
        fn narrow<F: Float>(value: f64, round: Round) -> u64
        where
            Double: FloatConvert<F>,
        {
            let wide = Double::from_bits(value.to_bits().into());
            wide.convert_r(round, &mut false).value.to_bits() as u64
        }
        let round = match rounding {
            Rounding::NearestEven => Round::NearestTiesToEven,
            Rounding::Downward => Round::TowardNegative,
            Rounding::Upward => Round::TowardPositive,
            Rounding::TowardZero => Round::TowardZero,
            Rounding::NearestAway => Round::NearestTiesToAway,
        };
        match self {
            Self::F16 => narrow::<Half>(value, round),
            Self::BF16 => narrow::<BFloat>(value, round),
            Self::F32 => narrow::<Single>(value, round),
            _ => value.to_bits(),
        }
    }

    /// The float nearest to an integer of at most 64 bits and a sign, rounded only once.
    #[inline]
    pub(super) fn nearest_to_int(self, value: i128) -> u64 {
        match (self, i32::try_from(value)) {
            (_, Ok(small)) => self.nearest(small.into()),
            (Self::F16, _) => Half::from_i128(value).value.to_bits() as u64,
            (Self::BF16, _) => BFloat::from_i128(value).value.to_bits() as u64,
            (Self::F32, _) => (value as f32).to_bits().into(),
            _ => (value as f64).to_bits(),
        }
    }

    /// `a * b + c`, rounded only once.
    pub(super) fn fused_multiply_add(self, operands: [u64; 3]) -> u64 {
        fn soft<F: Float>(operands: [u64; 3]) -> u64 {
            let [a, b, c] = operands.map(|bits| F::from_bits(bits.into()));
            a.mul_add(b, c).value.to_bits() as u64
        }
        let [a, b, c] = operands.map(|bits| self.to_f64(bits));
        match self {
            Self::F16 => soft::<Half>(operands),
            Self::BF16 => soft::<BFloat>(operands),
            Self::F32 => (a as f32).mul_add(b as f32, c as f32).to_bits().into(),
            _ => a.mul_add(b, c).to_bits(),
        }
    }
}

fn widen_half(bits: u64) -> f64 {
    let wide: Double = Half::from_bits(bits.into()).convert(&mut false).value;
    f64::from_bits(wide.to_bits() as u64)
}
