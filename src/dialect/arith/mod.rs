//! The `arith` dialect: integer and float arithmetic, on scalars, vectors and tensors.
//!
//! Each op has a builder under its MLIR name. Integers are held sign-extended to 64 bits, so `true`
//! is -1.

mod constant;
mod predicate;

pub use super::elementwise::flags::{
    FastMathFlags, OverflowFlags, fastmath_flags, is_exact, overflow_flags, set_fastmath_flags,
    set_overflow_flags,
};
pub use constant::{
    ConstantOp, constant, constant_bool, constant_float, constant_index, constant_int,
};
pub use predicate::{CmpFPredicate, CmpIPredicate};

use super::elementwise::flags::{EXACT, FASTMATH, OPTIONAL_FASTMATH, ROUNDING};
use super::elementwise::signature::Class::{FixedInt, Float, Int};
use super::elementwise::signature::Signature::*;
use super::elementwise::signature::{require, same_shape, scalar_of};
use super::elementwise::{Row, elementwise_ops};
use crate::ir::{
    Attribute, Context, Module, Op, OpDefinition, OpView, Property, Traits, Type, Value,
};
use crate::op_view;
use crate::rewrite::Builder;

const INT: Row = Row::new(Uniform(Int));
const FLOAT: Row = Row::new(Uniform(Float)).fastmath();

elementwise_ops! {
    "arith";
    /// `lhs + rhs`, wrapping.
    addi(lhs, rhs) = INT.overflow().commutative();
    /// `lhs - rhs`, wrapping.
    subi(lhs, rhs) = INT.overflow();
    /// `lhs * rhs`, wrapping.
    muli(lhs, rhs) = INT.overflow().commutative();
    /// Signed division, toward zero.
    divsi(lhs, rhs) = INT.divides().with(&[EXACT]);
    /// Unsigned division, rounding down.
    divui(lhs, rhs) = INT.divides().with(&[EXACT]);
    /// Signed division, rounding up.
    ceildivsi(lhs, rhs) = INT.divides();
    /// Unsigned division, rounding up.
    ceildivui(lhs, rhs) = INT.divides();
    /// Signed division, rounding down.
    floordivsi(lhs, rhs) = INT.divides();
    /// The signed remainder, which has the sign of `lhs`.
    remsi(lhs, rhs) = INT.divides();
    /// The unsigned remainder.
    remui(lhs, rhs) = INT.divides();
    /// Bitwise and.
    andi(lhs, rhs) = INT.commutative();
    /// Bitwise or.
    ori(lhs, rhs) = INT.commutative();
    /// Bitwise exclusive or.
    xori(lhs, rhs) = INT.commutative();
    /// `lhs << rhs`.
    shli(lhs, rhs) = INT.overflow();
    /// `lhs >> rhs`, copying the sign.
    shrsi(lhs, rhs) = INT.with(&[EXACT]);
    /// `lhs >> rhs`, filling with zeros.
    shrui(lhs, rhs) = INT.with(&[EXACT]);
    /// The signed maximum.
    maxsi(lhs, rhs) = INT.commutative();
    /// The unsigned maximum.
    maxui(lhs, rhs) = INT.commutative();
    /// The signed minimum.
    minsi(lhs, rhs) = INT.commutative();
    /// The unsigned minimum.
    minui(lhs, rhs) = INT.commutative();

    /// `-operand`.
    negf(operand) = FLOAT;
    /// `lhs + rhs`.
    addf(lhs, rhs) = FLOAT.commutative();
    /// `lhs - rhs`.
    subf(lhs, rhs) = FLOAT;
    /// `lhs * rhs`.
    mulf(lhs, rhs) = FLOAT.commutative();
    /// `lhs / rhs`.
    divf(lhs, rhs) = FLOAT;
    /// The remainder, which has the sign of `lhs`.
    remf(lhs, rhs) = FLOAT;
    /// The maximum; NaN if either operand is.
    maximumf(lhs, rhs) = FLOAT.commutative();
    /// The minimum; NaN if either operand is.
    minimumf(lhs, rhs) = FLOAT.commutative();
    /// The maximum; the other operand if one is NaN.
    maxnumf(lhs, rhs) = FLOAT.commutative();
    /// The minimum; the other operand if one is NaN.
    minnumf(lhs, rhs) = FLOAT.commutative();

    /// Widens an integer, copying the sign.
    extsi(input) -> ty = Row::new(Extend(FixedInt));
    /// Widens an integer with zeros.
    extui(input) -> ty = Row::new(Extend(FixedInt));
    /// Keeps the low bits of an integer.
    trunci(input) -> ty = Row::new(Truncate(FixedInt)).overflow();
    /// Widens a float.
    extf(input) -> ty = Row::new(Extend(Float)).with(&[OPTIONAL_FASTMATH]);
    /// Rounds a float to a narrower format.
    truncf(input) -> ty = Row::new(Truncate(Float)).with(&[ROUNDING, OPTIONAL_FASTMATH]);
    /// The float nearest to a signed integer.
    sitofp(input) -> ty = Row::new(Convert(FixedInt, Float));
    /// The float nearest to an unsigned integer.
    uitofp(input) -> ty = Row::new(Convert(FixedInt, Float));
    /// A float as a signed integer, toward zero.
    fptosi(input) -> ty = Row::new(Convert(Float, FixedInt));
    /// A float as an unsigned integer, toward zero.
    fptoui(input) -> ty = Row::new(Convert(Float, FixedInt));
    /// Casts to or from `index`, truncating or copying the sign.
    index_cast(input) -> ty = Row::new(IndexCast);
    /// Casts to or from `index`, truncating or filling with zeros.
    index_castui(input) -> ty = Row::new(IndexCast);
    /// The same bits as another type.
    bitcast(input) -> ty = Row::new(Bitcast);
}

op_view! {
    /// Compares two integers.
    CmpIOp = "arith.cmpi"
}

impl CmpIOp {
    /// What is asked.
    pub fn predicate(self, module: &Module) -> CmpIPredicate {
        CmpIPredicate::ALL[predicate_number(module, *self)]
    }

    /// The left operand.
    pub fn lhs(self, module: &Module) -> Value {
        self.operand(module, 0)
    }

    /// The right operand.
    pub fn rhs(self, module: &Module) -> Value {
        self.operand(module, 1)
    }
}

op_view! {
    /// Chooses between two values.
    SelectOp = "arith.select"
}

impl SelectOp {
    /// An `i1`, or one for each element.
    pub fn condition(self, module: &Module) -> Value {
        self.operand(module, 0)
    }

    /// The result where the condition holds.
    pub fn true_value(self, module: &Module) -> Value {
        self.operand(module, 1)
    }

    /// The result where it does not.
    pub fn false_value(self, module: &Module) -> Value {
        self.operand(module, 2)
    }
}

/// Compares two integers.
pub fn cmpi(b: &mut Builder, predicate: CmpIPredicate, lhs: Value, rhs: Value) -> Value {
    compare(b, CmpIOp::NAME, predicate as i64, [lhs, rhs])
}

/// Compares two floats.
pub fn cmpf(b: &mut Builder, predicate: CmpFPredicate, lhs: Value, rhs: Value) -> Value {
    compare(b, "arith.cmpf", predicate as i64, [lhs, rhs])
}

fn compare(b: &mut Builder, name: &str, predicate: i64, operands: [Value; 2]) -> Value {
    let ty = boolean_like(b, operands[0]);
    let predicate = b.int_attr(Type::I64, predicate);
    b.op(name).operands(&operands).property("predicate", predicate).value(ty)
}

fn boolean_like(module: &mut Module, value: Value) -> Type {
    module.with_element(value.ty(module), Type::I1)
}

/// `true_value` where `condition` holds, and `false_value` elsewhere.
pub fn select(b: &mut Builder, condition: Value, true_value: Value, false_value: Value) -> Value {
    let ty = true_value.ty(b);
    b.op(SelectOp::NAME).operands(&[condition, true_value, false_value]).value(ty)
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

fn predicate_number(module: &Module, op: Op) -> usize {
    op.property(module, "predicate").and_then(|number| number.as_int(module)).unwrap_or(0) as usize
}

fn is_predicate<const COUNT: i64>(module: &Module, number: Attribute) -> bool {
    number.ty(module) == Some(Type::I64)
        && number.as_int(module).is_some_and(|number| (0..COUNT).contains(&number))
}

pub(super) fn register(context: &mut Context) {
    const CMPI: Row =
        Row::new(Test(Int)).with(&[Property::required("predicate", is_predicate::<10>)]);
    const CMPF: Row = Row::new(Test(Float))
        .with(&[Property::required("predicate", is_predicate::<16>), FASTMATH]);
    let others = [
        (CmpIOp::NAME, 2, CMPI),
        ("arith.cmpf", 2, CMPF),
        ("arith.addui_extended", 2, Row::new(Carry).commutative()),
        ("arith.mulsi_extended", 2, Row::new(Pair(Int)).commutative()),
        ("arith.mului_extended", 2, Row::new(Pair(Int)).commutative()),
    ];
    for &(name, operands, row) in ELEMENTWISE.iter().chain(&others) {
        context.register(row.define(name, operands));
    }
    context.register(constant::definition());
    context.register(OpDefinition::new(SelectOp::NAME).arity(3, 1).traits(Traits::PURE).verify(
        |module, op| {
            let ty = op.result(module, 0).ty(module);
            let same = op.operand_types(module).skip(1).all(|other| other == ty);
            require(same, "requires its two values and its result to have one type")?;
            let condition = op.operand(module, 0).ty(module);
            let each =
                scalar_of(module, condition) == Type::I1 && same_shape(module, condition, ty);
            require(
                condition == Type::I1 || each,
                "expects a condition of i1, or of the result's shape",
            )
        },
    ));
}
