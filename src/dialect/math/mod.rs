//! The `math` dialect: elementary functions, on scalars, vectors and tensors.
//!
//! The transcendental ones come from the platform's library, as they do in compiled code.

mod special;

use super::arith::{boolean_like, float, int};
use super::elementwise::Computes::Two;
use super::elementwise::flags::{Flags, format_with};
use super::elementwise::signature::Class::Float;
use super::elementwise::signature::Signature::{Power, Test, Uniform};
use super::elementwise::{Row, elementwise_ops};
use crate::interp::Function::{self, Fma, MaximumF, MinimumF, Other};
use crate::interp::{Operation, Scalar, ScalarKind};
use crate::ir::{Context, Value, zero_extend};
use crate::rewrite::Builder;
use crate::text::Syntax;

/// A function of one or two floats, computed in `f64` for that type and in `f32` for the others.
macro_rules! real {
    (|$($x:ident),+| $body:expr) => {
        Other(|operation, operands| {
            let kind = operation.input;
            let [$($x,)+ ..] = operands.map(|bits| kind.to_f64(kind.canonical(bits)));
            Some(kind.nearest(if kind == ScalarKind::F64 {
                $body
            } else {
                $(let $x = $x as f32;)+
                f64::from($body)
            }))
        })
    };
}

/// A function of one float that the platform's library lacks, computed in `f64`.
macro_rules! special {
    ($function:ident) => {
        float(Other(|operation, [x, ..]| {
            Some(operation.input.nearest(special::$function(operation.input.to_f64(x))))
        }))
        .approximate()
    };
}

/// A function of an integer's bits, extended by zeros, and its width.
macro_rules! of_bits {
    (|$bits:ident, $width:ident| $body:expr) => {
        int(Other(|operation, [x, ..]| {
            let $width = operation.input.width();
            let $bits = zero_extend(x as i64, $width);
            Some(u64::from($body))
        }))
    };
}

elementwise_ops! {
    "math";
    /// The magnitude.
    absf(operand) = float(real!(|x| x.abs()));
    /// The inverse cosine.
    acos(operand) = float(real!(|x| x.acos()));
    /// The inverse sine.
    asin(operand) = float(real!(|x| x.asin()));
    /// The inverse tangent.
    atan(operand) = float(real!(|x| x.atan()));
    /// The cube root.
    cbrt(operand) = float(real!(|x| x.cbrt())).approximate();
    /// Rounds up to a whole number.
    ceil(operand) = float(real!(|x| x.ceil()));
    /// The cosine.
    cos(operand) = float(real!(|x| x.cos()));
    /// The hyperbolic cosine.
    cosh(operand) = float(real!(|x| x.cosh()));
    /// `e` to the power `operand`.
    exp(operand) = float(real!(|x| x.exp()));
    /// 2 to the power `operand`.
    exp2(operand) = float(real!(|x| x.exp2()));
    /// `exp(operand) - 1`.
    expm1(operand) = float(real!(|x| x.exp_m1())).approximate();
    /// Rounds down to a whole number.
    floor(operand) = float(real!(|x| x.floor()));
    /// The natural logarithm.
    log(operand) = float(real!(|x| x.ln()));
    /// The logarithm to base 10.
    log10(operand) = float(real!(|x| x.log10()));
    /// `log(1 + operand)`.
    log1p(operand) = float(real!(|x| x.ln_1p()));
    /// The logarithm to base 2.
    log2(operand) = float(real!(|x| x.log2()));
    /// The nearest whole number, and on a tie the one away from zero.
    round(operand) = float(real!(|x| x.round()));
    /// The nearest whole number, and on a tie the even one.
    roundeven(operand) = float(real!(|x| x.round_ties_even()));
    /// The sine.
    sin(operand) = float(real!(|x| x.sin()));
    /// The hyperbolic sine.
    sinh(operand) = float(real!(|x| x.sinh()));
    /// The square root.
    sqrt(operand) = float(real!(|x| x.sqrt()));
    /// The tangent.
    tan(operand) = float(real!(|x| x.tan()));
    /// The hyperbolic tangent.
    tanh(operand) = float(real!(|x| x.tanh()));
    /// Rounds toward zero to a whole number.
    trunc(operand) = float(real!(|x| x.trunc()));
    /// `1 / sqrt(operand)`.
    rsqrt(operand) = float(Other(reciprocal_root));
    /// The angle of the point `(rhs, lhs)`.
    atan2(lhs, rhs) = float(real!(|y, x| y.atan2(x)));
    /// The magnitude of `lhs` with the sign of `rhs`.
    copysign(lhs, rhs) = float(real!(|x, sign| x.copysign(sign)));
    /// `lhs` to the power `rhs`.
    powf(lhs, rhs) = float(real!(|x, y| x.powf(y)));
    /// The inverse hyperbolic cosine.
    acosh(operand) = special!(acosh);
    /// The inverse hyperbolic sine.
    asinh(operand) = special!(asinh);
    /// The inverse hyperbolic tangent.
    atanh(operand) = special!(atanh);
    /// The error function.
    erf(operand) = special!(erf);
    /// `1 - erf(operand)`.
    erfc(operand) = special!(erfc);
    /// `lhs * rhs + addend`, rounded once.
    fma(lhs, rhs, addend) = float(Fma);
    /// `maximumf(minimumf(value, min), max)`, as MLIR 22 defines and lowers it.
    clampf(value, min, max) = float(Other(clamp)).approximate().written(|| {
        let format = format_with!(Flags::FastMath, "$in `to` ` ` `[` $min `,` $max `]`", "`:` type($out)");
        Syntax::format("in: out, min: out, max: out -> out", format)
    });
    /// A float to the power of a signed integer.
    fpowi(lhs, rhs) = Row::new(Power, Other(float_power)).with(Flags::FastMath).approximate().written(|| {
        let format = format_with!(Flags::FastMath, "$lhs `,` $rhs", "`:` type($lhs) `,` type($rhs)");
        Syntax::format("lhs, rhs -> result: lhs", format)
    });

    /// The magnitude of a signed integer, wrapping.
    absi(operand) = int(Other(|_, [x, ..]| Some((x as i64).unsigned_abs())));
    /// The number of zeros above the highest one.
    ctlz(operand) = of_bits!(|bits, width| bits.leading_zeros() + width - 64);
    /// The number of zeros below the lowest one.
    cttz(operand) = of_bits!(|bits, width| bits.trailing_zeros().min(width));
    /// The number of ones.
    ctpop(operand) = of_bits!(|bits, width| bits.count_ones());
    /// A signed integer to the power of another, wrapping; poison for 0 to a negative power.
    ipowi(lhs, rhs) = int(Other(integer_power));
}

/// Declares the ops that ask what kind of number a float is.
macro_rules! classifications {
    ($($(#[$doc:meta])* $name:ident = |$kind:pat_param, $x:ident| $body:expr;)*) => {
        $(
            $(#[$doc])*
            pub fn $name(b: &mut Builder, operand: Value) -> Value {
                let ty = boolean_like(b, operand);
                b.op(concat!("math.", stringify!($name))).operands(&[operand]).value(ty)
            }
        )*

        const CLASSIFICATIONS: &[(&str, Function)] = &[$((
            concat!("math.", stringify!($name)),
            Other(|operation, [bits, ..]| {
                let ($kind, $x) = (operation.input, operation.input.to_f64(bits));
                Some(u64::from($body))
            }),
        )),*];
    };
}

classifications! {
    /// Whether a float is neither infinite nor NaN.
    isfinite = |_, x| x.is_finite();
    /// Whether a float is infinite.
    isinf = |_, x| x.is_infinite();
    /// Whether a float is NaN.
    isnan = |_, x| x.is_nan();
    /// Whether a float is finite, and neither zero nor subnormal.
    isnormal = |kind, x| x.is_finite() && x.abs() >= least_normal(kind);
}

/// The sine and the cosine.
pub fn sincos(b: &mut Builder, operand: Value) -> (Value, Value) {
    let ty = operand.ty(b);
    let op = b.op("math.sincos").operands(&[operand]).results(&[ty, ty]).build();
    (op.result(b, 0), op.result(b, 1))
}

fn least_normal(kind: ScalarKind) -> f64 {
    match kind {
        ScalarKind::F16 => 1.0 / 16384.0,
        ScalarKind::F64 => f64::MIN_POSITIVE,
        _ => f32::MIN_POSITIVE.into(),
    }
}

fn reciprocal_root(operation: &Operation, [x, ..]: [u64; 3]) -> Scalar {
    let kind = operation.input;
    Some(kind.nearest(1.0 / kind.to_f64(kind.nearest(kind.to_f64(x).sqrt()))))
}

fn clamp(operation: &Operation, [value, min, max]: [u64; 3]) -> Scalar {
    let apply = |function, a, b| Operation { function, ..*operation }.apply(&[a, Some(b)]).ok()?;
    apply(MaximumF, apply(MinimumF, Some(value), min), max)
}

/// `base` multiplied by itself `power` times, by squaring.
fn by_squaring<T: Copy>(one: T, mut base: T, mut power: u64, multiply: impl Fn(T, T) -> T) -> T {
    let mut product = one;
    while power > 0 {
        if power & 1 == 1 {
            product = multiply(product, base);
        }
        (base, power) = (multiply(base, base), power >> 1);
    }
    product
}

fn float_power(operation: &Operation, [base, power, _]: [u64; 3]) -> Scalar {
    let (kind, power) = (operation.input, power as i64);
    let fit = |value: f64| if kind == ScalarKind::F64 { value } else { (value as f32).into() };
    let product = by_squaring(1.0, kind.to_f64(base), power.unsigned_abs(), |a, b| fit(a * b));
    Some(kind.nearest(if power < 0 { fit(1.0 / product) } else { product }))
}

fn integer_power(_: &Operation, [base, power, _]: [u64; 3]) -> Scalar {
    match base as i64 {
        0 if (power as i64) < 0 => None,
        ..=-2 | 2.. if (power as i64) < 0 => Some(0),
        _ => Some(by_squaring(1, base, power, u64::wrapping_mul)),
    }
}

pub(super) fn register(context: &mut Context) {
    let classifications = CLASSIFICATIONS.iter().map(|&(name, function)| {
        Row::new(Test(Float), function).with(Flags::FastMath).define(name, 1)
    });
    let sincos = Row::computing(Uniform(Float), Two(real!(|x| x.sin()), real!(|x| x.cos())))
        .with(Flags::FastMath)
        .written(|| {
            let format = format_with!(Flags::FastMath, "$in", "`:` type($in)");
            Syntax::format("in -> sin: in, cos: in", format).named(&["sin", "cos"])
        });
    let definitions = elementwise_definitions().chain(classifications);
    definitions.chain([sincos.define("math.sincos", 1)]).for_each(|it| context.register(it));
}
