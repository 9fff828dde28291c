//! `arith.constant`.

use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert};

use crate::dialect::elementwise::signature::require;
use crate::ir::{
    Attribute, AttributeKind, FloatKind, Module, Op, OpDefinition, OpView, Property, Signedness,
    Traits, Type, TypeKind, Value, Verdict,
};
use crate::op_view;
use crate::rewrite::Builder;

op_view! {
    /// A constant integer, float, vector or tensor.
    ConstantOp = "arith.constant"
}

impl ConstantOp {
    /// The constant.
    pub fn value(self, module: &Module) -> Attribute {
        self.property(module, "value").expect("a constant has a value")
    }
}

/// The constant `value`, an attribute that has a type.
#[inline]
pub fn constant(b: &mut Builder, value: Attribute) -> Value {
    let ty = value.ty(b).expect("a constant's value has a type");
    b.op(ConstantOp::NAME).property("value", value).value(ty)
}

/// A constant `index`.
#[inline]
pub fn constant_index(b: &mut Builder, value: i64) -> Value {
    constant_int(b, Type::INDEX, value)
}

/// `true` or `false`.
pub fn constant_bool(b: &mut Builder, value: bool) -> Value {
    constant_int(b, Type::I1, value.into())
}

/// A constant integer or `index`, wrapped to the width of `ty`; a splat if `ty` is shaped.
#[inline]
pub fn constant_int(b: &mut Builder, ty: Type, value: i64) -> Value {
    let value = splat_attr(b, ty, value as u64);
    constant(b, value)
}

/// The `f16`, `bf16`, `f32` or `f64` nearest to `value`; a splat if `ty` is shaped.
pub fn constant_float(b: &mut Builder, ty: Type, value: f64) -> Value {
    fn narrow<F: Float>(value: f64) -> u64
    where
        Double: FloatConvert<F>,
    {
        let narrow: F = Double::from_bits(value.to_bits().into()).convert(&mut false).value;
        narrow.to_bits() as u64
    }
    let bits = match ty.element_or_self(b).float_kind(b) {
        Some(FloatKind::F16) => narrow::<Half>(value),
        Some(FloatKind::BF16) => narrow::<BFloat>(value),
        Some(FloatKind::F32) => narrow::<Single>(value),
        _ => value.to_bits(),
    };
    let value = splat_attr(b, ty, bits);
    constant(b, value)
}

/// The scalar of type `ty` with these bits, or a vector or tensor full of it.
pub(in crate::dialect) fn splat_attr(module: &mut Module, ty: Type, bits: u64) -> Attribute {
    match ty.element(module) {
        Some(_) => module.dense_attr(ty, &[bits]),
        None => module.scalar_attr(ty, bits),
    }
}

pub(super) fn definition() -> OpDefinition {
    OpDefinition::new(ConstantOp::NAME)
        .arity(0, 1)
        .traits(Traits::PURE | Traits::CONSTANT_LIKE)
        .property(Property::required("value", |module, value| value.ty(module).is_some()))
        .verify(verify)
}

fn verify(module: &Module, op: Op) -> Verdict {
    let (value, ty) = (ConstantOp::wrap(op).value(module), op.result(module, 0).ty(module));
    require(value.ty(module) == Some(ty), "requires its value and its result to have one type")?;
    let has_sign =
        matches!(ty.kind(module), TypeKind::Integer(_, sign) if *sign != Signedness::Signless);
    require(!has_sign, "requires an integer result to be signless")?;
    let is_number = match value.kind(module) {
        AttributeKind::String(..) => false,
        AttributeKind::Opaque(..) => ty.element(module).is_some(),
        _ => true,
    };
    require(is_number, "requires an integer, float or elements attribute as its value")
}
