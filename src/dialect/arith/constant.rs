//! `arith.constant`.

use std::cell::OnceCell;
use std::fmt::Write;

use crate::dialect::elementwise::fold::{is_splat, splat_attr};
use crate::dialect::elementwise::signature::require;
use crate::interp::{Datum, Fault, Meaning, ScalarKind, Translator};
use crate::ir::{
    Attribute, AttributeKind, Module, Op, OpDefinition, OpParts, OpView, Property, Signedness,
    Traits, Type, TypeKind, Value, Verdict,
};
use crate::op_view;
use crate::rewrite::Builder;
use crate::text::Syntax;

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
    let (name, entry) = (b.op_name(ConstantOp::NAME), (b.identifier("value"), value));
    let properties = b.dictionary_attr(&[entry]);
    b.create_from(&OpParts { properties, ..OpParts::plain(name, &[], &[ty]) }).result(b, 0)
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
    let bits = ScalarKind::of(b, ty).nearest(value);
    let value = splat_attr(b, ty, bits);
    constant(b, value)
}

pub(super) fn definition() -> OpDefinition {
    OpDefinition::new(ConstantOp::NAME)
        .arity(0, 1)
        .traits(Traits::PURE | Traits::CONSTANT_LIKE)
        .property(Property::required("value", |module, value| value.ty(module).is_some()))
        .verify(verify)
        .with(Syntax::format("-> result: value", "attr-dict $value").named_by(name))
        .with(Meaning::translate(translate))
}

fn name(module: &Module, op: Op, name: &mut String) {
    let value = ConstantOp(op).value(module);
    _ = match *value.kind(module) {
        AttributeKind::Integer(Type::I1, bit) => write!(name, "{}", bit != 0),
        AttributeKind::Integer(Type::INDEX, number) => write!(name, "c{number}"),
        AttributeKind::Integer(ty, number) => {
            write!(name, "c{number}_i{}", ty.bit_width(module).unwrap_or(0))
        }
        AttributeKind::Wide(ty, _) if ty.int_width(module).is_some() => {
            write!(name, "c{}", value.display(module).to_string().replace(" : ", "_"))
        }
        _ => name.write_str("cst"),
    };
}

/// The meaning of any op whose result is its property `value`.
pub(in crate::dialect) fn translate(t: &mut Translator<'_>, op: Op) -> Result<(), Fault> {
    let (module, value) = (t.module(), ConstantOp(op).value(t.module()));
    match (value.as_bits(module), value.kind(module)) {
        (Some(bits), _) => t.define_constant(op.result(module, 0), bits),
        (_, AttributeKind::Wide(..)) => return Err(Fault::unsupported("it has more than 64 bits")),
        _ => {
            let made = OnceCell::<Datum>::new();
            t.evaluate(move |step| match made.get() {
                Some(array) => Ok(array.clone()),
                None => step.dense(value).map(|array| made.get_or_init(|| array.into()).clone()),
            });
        }
    }
    Ok(())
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
    let is_scalable =
        matches!(ty.kind(module), TypeKind::Vector { scalable, .. } if scalable.contains(&true));
    require(!is_scalable || is_splat(module, value), "requires a scalable vector to be a splat")?;
    require(is_number, "requires an integer, float or elements attribute as its value")
}
