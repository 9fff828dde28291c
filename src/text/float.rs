//! Floats of every format, to and from decimal text.
//!
//! As in MLIR, a literal is read as an `f64` and then rounded to its type.

use rustc_apfloat::ieee::{Double, Quad, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert};

use crate::ir::FloatKind;

/// Which bit patterns of a format are not numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
enum NonFinite {
    /// Those with the highest exponent.
    Ieee,
    /// All ones is NaN.
    AllOnes,
    /// What would be -0 is NaN.
    NegativeZero,
    Never,
}

/// A format all of whose values an `f64` holds.
struct Layout {
    exponent_bits: u32,
    fraction_bits: u32,
    bias: i32,
    non_finite: NonFinite,
}

impl Layout {
    fn of(kind: FloatKind) -> Option<Self> {
        use {FloatKind::*, NonFinite::*};
        let (exponent_bits, fraction_bits, bias, non_finite) = match kind {
            F64 | F80 | F128 => return None,
            F16 => (5, 10, 15, Ieee),
            BF16 => (8, 7, 127, Ieee),
            F32 => (8, 23, 127, Ieee),
            TF32 => (8, 10, 127, Ieee),
            F8E5M2 => (5, 2, 15, Ieee),
            F8E4M3 => (4, 3, 7, Ieee),
            F8E3M4 => (3, 4, 3, Ieee),
            F8E4M3FN => (4, 3, 7, AllOnes),
            F8E8M0FNU => (8, 0, 127, AllOnes),
            F8E5M2FNUZ => (5, 2, 16, NegativeZero),
            F8E4M3FNUZ => (4, 3, 8, NegativeZero),
            F8E4M3B11FNUZ => (4, 3, 11, NegativeZero),
            F6E2M3FN => (2, 3, 1, Never),
            F6E3M2FN => (3, 2, 3, Never),
            F4E2M1FN => (2, 1, 1, Never),
        };
        Some(Self { exponent_bits, fraction_bits, bias, non_finite })
    }

    fn sign_bit(&self) -> u64 {
        1 << (self.exponent_bits + self.fraction_bits)
    }

    /// The bits of the largest number.
    fn largest(&self) -> u64 {
        match self.non_finite {
            NonFinite::Ieee => self.sign_bit() - (1 << self.fraction_bits) - 1,
            NonFinite::AllOnes => self.sign_bit() - 2,
            NonFinite::NegativeZero | NonFinite::Never => self.sign_bit() - 1,
        }
    }

    /// A format without a fraction holds powers of two alone: no zero, subnormal or sign.
    fn is_powers_of_two(&self) -> bool {
        self.fraction_bits == 0
    }

    fn decode(&self, bits: u64) -> Option<f64> {
        let magnitude = bits & (self.sign_bit() - 1);
        if magnitude > self.largest()
            || (self.non_finite == NonFinite::NegativeZero && bits == self.sign_bit())
        {
            return None;
        }
        let one = 1 << self.fraction_bits;
        let (exponent, significand) = match (magnitude / one, magnitude % one) {
            (0, fraction) if !self.is_powers_of_two() => (1, fraction),
            (exponent, fraction) => (exponent as i32, one + fraction),
        };
        let value = significand as f64 * power(exponent - self.bias - self.fraction_bits as i32);
        Some(if bits == magnitude { value } else { -value })
    }

    fn encode(&self, value: f64) -> u64 {
        let least = i32::from(!self.is_powers_of_two()) - self.bias;
        let exponent = ((value.abs().to_bits() >> 52) as i32 - 1023).clamp(least, 200);
        let scaled = value.abs() * power(self.fraction_bits as i32 - exponent);
        let significand = scaled.round_ties_even().min(power(40)) as u64;
        // A significand that rounds up to the next power of two carries into the exponent.
        let magnitude = (((exponent - least) as u64) << self.fraction_bits) + significand;
        let magnitude = magnitude.saturating_sub(self.is_powers_of_two().into());
        let is_negative = value.is_sign_negative() && !self.is_powers_of_two();
        let sign = if is_negative { self.sign_bit() } else { 0 };
        match self.non_finite {
            NonFinite::NegativeZero if magnitude == 0 => 0,
            NonFinite::NegativeZero if magnitude > self.largest() => self.sign_bit(),
            NonFinite::Never => sign | magnitude.min(self.largest()),
            _ => sign | magnitude.min(self.largest() + 1),
        }
    }
}

fn power(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// The bits of the `kind` of float that is nearest to `value`, which is not NaN.
pub(super) fn encode(kind: FloatKind, value: f64) -> u128 {
    fn widen<F: Float>(value: f64) -> u128
    where
        Double: FloatConvert<F>,
    {
        Double::from_bits(value.to_bits().into()).convert(&mut false).value.to_bits()
    }
    match (Layout::of(kind), kind) {
        (Some(layout), _) => layout.encode(value).into(),
        (None, FloatKind::F80) => widen::<X87DoubleExtended>(value),
        (None, FloatKind::F128) => widen::<Quad>(value),
        (None, _) => value.to_bits().into(),
    }
}

/// Decimal text that reads back as exactly `bits`, if there is one with a point in it.
pub(super) fn decimal(kind: FloatKind, bits: u128) -> Option<String> {
    fn shortest<F: Float>(
        value: F,
        precision: usize,
        reads_back: impl Fn(&str) -> bool,
    ) -> Option<String> {
        let short = value.is_finite().then(|| format!("{value:#padding$.6}", padding = 0))?;
        if reads_back(&short) {
            return Some(short);
        }
        let digits = 2 + precision * 59 / 196;
        Some(format!("{value:.digits$}")).filter(|text| text.contains('.') && reads_back(text))
    }
    fn is_exact<F: Float>(text: &str, bits: u128) -> bool {
        text.parse::<F>().is_ok_and(|value| value.to_bits() == bits)
    }
    let reads_back = |text: &str| text.parse().is_ok_and(|value| encode(kind, value) == bits);
    match (Layout::of(kind), kind) {
        (Some(layout), _) => {
            let value = Double::from_bits(layout.decode(bits as u64)?.to_bits().into());
            shortest(value, layout.fraction_bits as usize + 1, reads_back)
        }
        (None, FloatKind::F80) => shortest(X87DoubleExtended::from_bits(bits), 64, |text| {
            reads_back(text) && is_exact::<X87DoubleExtended>(text, bits)
        }),
        (None, FloatKind::F128) => shortest(Quad::from_bits(bits), 113, |text| {
            reads_back(text) && is_exact::<Quad>(text, bits)
        }),
        (None, _) => shortest(Double::from_bits(bits), 53, reads_back),
    }
}
