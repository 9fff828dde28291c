//! The `arith` dialect: integer and float arithmetic, on scalars, vectors and tensors.
//!
//! Each op has a builder under its MLIR name. Integers are held sign-extended to 64 bits, so `true`
//! is -1.

mod compare;
mod constant;
mod predicate;
mod select;

pub use super::elementwise::flags::{
    FastMathFlags, OverflowFlags, fastmath_flags, is_exact, overflow_flags, set_fastmath_flags,
    set_overflow_flags,
};
pub(crate) use super::elementwise::fold::{is_splat, splat_attr};
pub use super::elementwise::operation;
pub(super) use compare::boolean_like;
pub use compare::{CmpIOp, cmpf, cmpi};
pub(super) use constant::translate as translate_constant;
pub use constant::{
    ConstantOp, constant, constant_bool, constant_float, constant_index, constant_int,
};
pub use predicate::{CmpFPredicate, CmpIPredicate};
pub use select::{SelectOp, select};

use super::elementwise::Computes::{Chosen, Two};
use super::elementwise::flags::{Flags, format_with, rounding};
use super::elementwise::signature::Class::{FixedInt, Float, Int};
use super::elementwise::signature::Signature::*;
use super::elementwise::{Row, elementwise_ops};
use crate::interp::Function::{self, *};
use crate::interp::{Operation, Rounding, Scalar, ScalarKind};
use crate::ir::{Context, Module, Op, Type, Value, zero_extend};
use crate::rewrite::Builder;
use crate::text::Syntax;

pub(super) const fn int(function: Function) -> Row {
    Row::new(Uniform(Int), function)
}

pub(super) const fn float(function: Function) -> Row {
    Row::new(Uniform(Float), function).with(Flags::FastMath)
}

const WIDEN: Function = ConvertF(Rounding::NearestEven);

elementwise_ops! {
    "arith";
    /// `lhs + rhs`, wrapping.
    addi(lhs, rhs) = int(Add).with(Flags::Overflow).commutative();
    /// `lhs - rhs`, wrapping.
    subi(lhs, rhs) = int(Sub).with(Flags::Overflow);
    /// `lhs * rhs`, wrapping.
    muli(lhs, rhs) = int(Mul).with(Flags::Overflow).commutative();
    /// Signed division, toward zero.
    divsi(lhs, rhs) = int(DivS).with(Flags::Exact);
    /// Unsigned division, rounding down.
    divui(lhs, rhs) = int(DivU).with(Flags::Exact);
    /// Signed division, rounding up.
    ceildivsi(lhs, rhs) = int(CeilDivS);
    /// Unsigned division, rounding up.
    ceildivui(lhs, rhs) = int(CeilDivU);
    /// Signed division, rounding down.
    floordivsi(lhs, rhs) = int(FloorDivS);
    /// The signed remainder, which has the sign of `lhs`.
    remsi(lhs, rhs) = int(RemS);
    /// The unsigned remainder.
    remui(lhs, rhs) = int(RemU);
    /// Bitwise and.
    andi(lhs, rhs) = int(And).commutative();
    /// Bitwise or.
    ori(lhs, rhs) = int(Or).commutative();
    /// Bitwise exclusive or.
    xori(lhs, rhs) = int(Xor).commutative();
    /// `lhs << rhs`.
    shli(lhs, rhs) = int(Shl).with(Flags::Overflow);
    /// `lhs >> rhs`, copying the sign.
    shrsi(lhs, rhs) = int(ShrS).with(Flags::Exact);
    /// `lhs >> rhs`, filling with zeros.
    shrui(lhs, rhs) = int(ShrU).with(Flags::Exact);
    /// The signed maximum.
    maxsi(lhs, rhs) = int(MaxS).commutative();
    /// The unsigned maximum.
    maxui(lhs, rhs) = int(MaxU).commutative();
    /// The signed minimum.
    minsi(lhs, rhs) = int(MinS).commutative();
    /// The unsigned minimum.
    minui(lhs, rhs) = int(MinU).commutative();

    /// `-operand`.
    negf(operand) = float(NegF);
    /// `lhs + rhs`.
    addf(lhs, rhs) = float(AddF).commutative();
    /// `lhs - rhs`.
    subf(lhs, rhs) = float(SubF);
    /// `lhs * rhs`.
    mulf(lhs, rhs) = float(MulF).commutative();
    /// `lhs / rhs`.
    divf(lhs, rhs) = float(DivF);
    /// The remainder, which has the sign of `lhs`.
    remf(lhs, rhs) = float(Other(remainder));
    /// The maximum; NaN if either operand is.
    maximumf(lhs, rhs) = float(MaximumF).commutative();
    /// The minimum; NaN if either operand is.
    minimumf(lhs, rhs) = float(MinimumF).commutative();
    /// The maximum; the other operand if one is NaN.
    maxnumf(lhs, rhs) = float(MaxNumF).commutative();
    /// The minimum; the other operand if one is NaN.
    minnumf(lhs, rhs) = float(MinNumF).commutative();

    /// Widens an integer, copying the sign.
    extsi(input) -> ty = Row::new(Extend(FixedInt), ResizeS);
    /// Widens an integer with zeros.
    extui(input) -> ty = Row::new(Extend(FixedInt), ResizeU);
    /// Keeps the low bits of an integer.
    trunci(input) -> ty = Row::new(Truncate(FixedInt), ResizeS).with(Flags::Overflow);
    /// Widens a float.
    extf(input) -> ty = Row::new(Extend(Float), WIDEN).with(Flags::OptionalFastMath);
    /// Rounds a float to a narrower format.
    truncf(input) -> ty = Row::computing(Truncate(Float), Chosen(narrow)).with(Flags::Rounding);
    /// The float nearest to a signed integer.
    sitofp(input) -> ty = Row::new(Convert(FixedInt, Float), SignedToFloat);
    /// The float nearest to an unsigned integer.
    uitofp(input) -> ty = Row::new(Convert(FixedInt, Float), UnsignedToFloat);
    /// A float as a signed integer, toward zero.
    fptosi(input) -> ty = Row::new(Convert(Float, FixedInt), FloatToSigned);
    /// A float as an unsigned integer, toward zero.
    fptoui(input) -> ty = Row::new(Convert(Float, FixedInt), FloatToUnsigned);
    /// Casts to or from `index`, truncating or copying the sign.
    index_cast(input) -> ty = Row::new(IndexCast, ResizeS);
    /// Casts to or from `index`, truncating or filling with zeros.
    index_castui(input) -> ty = Row::new(IndexCast, ResizeU);
    /// The same bits as another type.
    bitcast(input) -> ty = Row::new(SameWidth, Bitcast);
    /// Widens a float, and multiplies it by the power of two that is the exponent of `scale`.
    scaling_extf(input, scale) -> ty =
        Row::new(Extend(Float), Other(scale_up)).with(Flags::OptionalFastMath);
    /// Divides a float by the power of two that is the exponent of `scale`, and narrows it.
    scaling_truncf(input, scale) -> ty =
        Row::computing(Truncate(Float), Chosen(scale_down)).with(Flags::Rounding);
}

/// The wrapped sum, and whether the unsigned addition overflows.
pub fn addui_extended(b: &mut Builder, lhs: Value, rhs: Value) -> (Value, Value) {
    let carry = boolean_like(b, lhs);
    extended(b, "arith.addui_extended", [lhs, rhs], carry)
}

/// The low and the high half of the signed product.
pub fn mulsi_extended(b: &mut Builder, lhs: Value, rhs: Value) -> (Value, Value) {
    extended(b, "arith.mulsi_extended", [lhs, rhs], lhs.ty(b))
}

/// The low and the high half of the unsigned product.
pub fn mului_extended(b: &mut Builder, lhs: Value, rhs: Value) -> (Value, Value) {
    extended(b, "arith.mului_extended", [lhs, rhs], lhs.ty(b))
}

fn extended(b: &mut Builder, name: &str, operands: [Value; 2], second: Type) -> (Value, Value) {
    let first = operands[0].ty(b);
    let op = b.op(name).operands(&operands).results(&[first, second]).build();
    (op.result(b, 0), op.result(b, 1))
}

fn remainder(operation: &Operation, [a, b, _]: [u64; 3]) -> Scalar {
    let kind = operation.input;
    Some(kind.nearest(kind.to_f64(a) % kind.to_f64(b)))
}

fn narrow(module: &Module, op: Op) -> Function {
    ConvertF(rounding(module, op))
}

/// `scale` as an `f8E8M0FNU` would hold it: its exponent alone.
fn power_of_two(operation: &Operation, scale: u64) -> f64 {
    match ScalarKind::F32.nearest(operation.last_input.to_f64(scale)) >> 23 & 0xff {
        0xff => f64::NAN,
        exponent => 2_f64.powi(exponent as i32 - 127),
    }
}

fn scale_up(operation: &Operation, [a, scale, _]: [u64; 3]) -> Scalar {
    let Operation { input, output, .. } = *operation;
    let scale = output.to_f64(output.nearest(power_of_two(operation, scale)));
    Some(output.nearest(input.to_f64(a) * scale))
}

fn scale_down(module: &Module, op: Op) -> Function {
    fn divide<const MODE: usize>(operation: &Operation, [a, scale, _]: [u64; 3]) -> Scalar {
        let Operation { input, output, .. } = *operation;
        let fit = |value: f64| input.to_f64(input.nearest(value));
        let quotient = fit(input.to_f64(a) / fit(power_of_two(operation, scale)));
        Some(output.round(quotient, Rounding::ALL[MODE]))
    }
    let by_mode = [divide::<0>, divide::<1>, divide::<2>, divide::<3>, divide::<4>];
    Other(by_mode[rounding(module, op) as usize])
}

fn carry(_: &Operation, [a, b, _]: [u64; 3]) -> Scalar {
    // Extended by their signs, two integers carry out of 64 bits just when they do out of their own.
    Some(a.overflowing_add(b).1.into())
}

fn signed_high(operation: &Operation, [a, b, _]: [u64; 3]) -> Scalar {
    Some(((i128::from(a as i64) * i128::from(b as i64)) >> operation.input.width()) as u64)
}

fn unsigned_high(operation: &Operation, operands: [u64; 3]) -> Scalar {
    let width = operation.input.width();
    let [a, b, _] = operands.map(|bits| u128::from(zero_extend(bits as i64, width)));
    Some(((a * b) >> width) as u64)
}

pub(super) fn register(context: &mut Context) {
    let product = |high| {
        Row::computing(Uniform(Int), Two(Mul, Other(high))).commutative().written(|| {
            let format = format_with!(Flags::None, "$lhs `,` $rhs", "`:` type($lhs)");
            Syntax::format("lhs, rhs: lhs -> low: lhs, high: lhs", format).named(&["low", "high"])
        })
    };
    let sum = Row::computing(Carry, Two(Add, Other(carry))).commutative().written(|| {
        let format = "$lhs `,` $rhs attr-dict `:` type($sum) `,` type($overflow)";
        Syntax::format("lhs: sum, rhs: sum -> sum, overflow", format).named(&["sum", "overflow"])
    });
    let others = [
        constant::definition(),
        select::definition(),
        sum.define("arith.addui_extended", 2),
        product(signed_high).define("arith.mulsi_extended", 2),
        product(unsigned_high).define("arith.mului_extended", 2),
    ];
    let definitions = elementwise_definitions().chain(compare::definitions()).chain(others);
    definitions.for_each(|definition| context.register(definition));
}
