//! Noticing that a run may have rounded.
//!
//! Let a float have `p` bits of precision. The sum or product of two multiples of `2^-k` is a
//! multiple of `2^-2k`, which the float holds exactly if it is below `2^(p-2k)`. So nothing was
//! rounded while every float is such a multiple, and below that bound.

use super::{Datum, ScalarKind, Translator};
use crate::ir::{Op, Traits};

impl ScalarKind {
    /// Whether this is no float, or one that is small and coarse enough to compute exactly with.
    pub(crate) fn is_exact(self, bits: u64) -> bool {
        let (precision, fraction) = match self {
            Self::F16 => (11, 0),
            Self::BF16 => (8, 0),
            Self::F32 => (24, 2),
            Self::F64 => (53, 8),
            Self::Int(_) | Self::Token => return true,
        };
        let scaled = self.to_f64(bits) * f64::from(1 << fraction);
        scaled.fract() == 0.0 && scaled.abs() < (1_u64 << (precision - fraction)) as f64
    }
}

impl Translator<'_> {
    /// Emits a look at the floats that `op`, which has just been emitted, gives.
    pub(super) fn watch_rounding(&mut self, op: Op) {
        let module = self.module;
        if !op.regions(module).is_empty() {
            return;
        }
        // A search for a least or greatest value starts from an infinity.
        let is_constant = op.has_traits(module, Traits::CONSTANT_LIKE);
        for &result in op.results(module) {
            let kind = ScalarKind::of(module, result.ty(module));
            if !kind.is_float() {
                continue;
            }
            let is_exact = move |&bits: &u64| {
                kind.is_exact(bits) || (is_constant && kind.to_f64(bits).is_infinite())
            };
            let register = self.register(result);
            self.evaluate_on(&[register], &[], move |step| {
                step.state.may_have_rounded |= match step.operand(0) {
                    Datum::Scalar(bits) => !is_exact(&bits),
                    Datum::Array(array) if !step.state.may_have_rounded => {
                        step.charge(array.elements.len())?;
                        !array.elements.iter().flatten().all(is_exact)
                    }
                    _ => false,
                };
                Ok(())
            });
            self.latest = None;
        }
    }
}
