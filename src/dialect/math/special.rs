//! The functions that the standard library lacks, or gets wrong near the ends of their domains.
//! Each is within a few units in the last place of an `f64`.

use std::f64::consts::{FRAC_2_SQRT_PI, LN_2};

/// Above this, `x² ± 1` rounds to `x²`.
const HUGE: f64 = 1e9;

/// Below this the series of `erf` is used, and from here on the continued fraction of `erfc`.
const TAIL: f64 = 0.75;

pub(super) fn asinh(x: f64) -> f64 {
    let size = x.abs();
    let result = match size > HUGE {
        true => size.ln() + LN_2,
        false => (size + size * size / (1.0 + size.hypot(1.0))).ln_1p(),
    };
    result.copysign(x)
}

pub(super) fn acosh(x: f64) -> f64 {
    match x - 1.0 {
        ..0.0 => f64::NAN,
        HUGE.. => x.ln() + LN_2,
        above => (above + (above * (above + 2.0)).sqrt()).ln_1p(),
    }
}

pub(super) fn atanh(x: f64) -> f64 {
    (0.5 * (2.0 * x.abs() / (1.0 - x.abs())).ln_1p()).copysign(x)
}

pub(super) fn erf(x: f64) -> f64 {
    if x.abs() >= TAIL {
        return (1.0 - erfc(x.abs())).copysign(x);
    }
    // Σ (-x²)ⁿ / (n! (2n + 1)), by Horner's rule.
    let terms = (0..20).rev().map(f64::from);
    x * (FRAC_2_SQRT_PI
        * terms.fold(0.0, |rest, n| 1.0 / (2.0 * n + 1.0) - x * x * rest / (n + 1.0)))
}

pub(super) fn erfc(x: f64) -> f64 {
    match x {
        _ if x <= -TAIL => 2.0 - erfc(-x),
        28.0.. => 0.0,
        TAIL.. => {
            // x + (1/2) / (x + (2/2) / (x + …)), which converges faster the larger x is.
            let terms = (1..=20 + (250.0 / (x * x)) as u32).rev().map(f64::from);
            let fraction = terms.fold(x, |rest, n| x + 0.5 * n / rest);
            // The rounding error of x² would otherwise be magnified by the exponential.
            let (square, error) = (x * x, x.mul_add(x, -(x * x)));
            0.5 * FRAC_2_SQRT_PI * (1.0 - error) / fraction * (-square).exp()
        }
        _ => 1.0 - erf(x),
    }
}
