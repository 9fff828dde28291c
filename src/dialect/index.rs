//! The `index` dialect: arithmetic on scalars of type `index`, which has 64 bits.

use super::arith::{self, CmpIPredicate};
use super::elementwise::Computes::Chosen;
use super::elementwise::signature::{Signature, require};
use super::elementwise::{Row, elementwise_ops};
use crate::interp::Function::{self, *};
use crate::interp::Meaning;
use crate::ir::{
    Attribute, Context, FoldResult, Module, Op, OpDefinition, Property, Traits, Type, Value,
};
use crate::rewrite::{Builder, Materialize};
use crate::text::{Parsed, ParsedOp, Parser, Printer, Spelling, Syntax};

const fn binary(function: Function) -> Row {
    Row::new(Signature::Index, function)
}

elementwise_ops! {
    "index";
    /// `lhs + rhs`, wrapping.
    add(lhs, rhs) = binary(Add).commutative();
    /// `lhs - rhs`, wrapping.
    sub(lhs, rhs) = binary(Sub);
    /// `lhs * rhs`, wrapping.
    mul(lhs, rhs) = binary(Mul).commutative();
    /// Signed division, toward zero.
    divs(lhs, rhs) = binary(DivS);
    /// Unsigned division, rounding down.
    divu(lhs, rhs) = binary(DivU);
    /// Signed division, rounding up.
    ceildivs(lhs, rhs) = binary(CeilDivS);
    /// Unsigned division, rounding up.
    ceildivu(lhs, rhs) = binary(CeilDivU);
    /// Signed division, rounding down.
    floordivs(lhs, rhs) = binary(FloorDivS);
    /// The signed remainder, which has the sign of `lhs`.
    rems(lhs, rhs) = binary(RemS);
    /// The unsigned remainder.
    remu(lhs, rhs) = binary(RemU);
    /// The signed maximum.
    maxs(lhs, rhs) = binary(MaxS).commutative();
    /// The unsigned maximum.
    maxu(lhs, rhs) = binary(MaxU).commutative();
    /// The signed minimum.
    mins(lhs, rhs) = binary(MinS).commutative();
    /// The unsigned minimum.
    minu(lhs, rhs) = binary(MinU).commutative();
    /// `lhs << rhs`.
    shl(lhs, rhs) = binary(Shl);
    /// `lhs >> rhs`, copying the sign.
    shrs(lhs, rhs) = binary(ShrS);
    /// `lhs >> rhs`, filling with zeros.
    shru(lhs, rhs) = binary(ShrU);
    /// Bitwise and.
    and(lhs, rhs) = binary(And).commutative();
    /// Bitwise or.
    or(lhs, rhs) = binary(Or).commutative();
    /// Bitwise exclusive or.
    xor(lhs, rhs) = binary(Xor).commutative();
    /// Casts to or from `index`, truncating or copying the sign.
    casts(input) -> ty = Row::new(Signature::ScalarIndexCast, ResizeS);
    /// Casts to or from `index`, truncating or filling with zeros.
    castu(input) -> ty = Row::new(Signature::ScalarIndexCast, ResizeU);
}

/// Compares two indices.
pub fn cmp(b: &mut Builder, predicate: CmpIPredicate, lhs: Value, rhs: Value) -> Value {
    let predicate = predicate_attr(b, predicate);
    b.op("index.cmp").operands(&[lhs, rhs]).property("pred", predicate).value(Type::I1)
}

/// A constant `index`.
pub fn constant(b: &mut Builder, value: i64) -> Value {
    let value = b.int_attr(Type::INDEX, value);
    b.op("index.constant").property("value", value).value(Type::INDEX)
}

/// `true` or `false`.
pub fn bool_constant(b: &mut Builder, value: bool) -> Value {
    let value = b.bool_attr(value);
    b.op("index.bool.constant").property("value", value).value(Type::I1)
}

/// The number of bits in an `index`.
pub fn sizeof(b: &mut Builder) -> Value {
    b.op("index.sizeof").value(Type::INDEX)
}

fn predicate_attr(module: &mut Module, predicate: CmpIPredicate) -> Attribute {
    module.opaque_attr(&format!("index<cmp_predicate {}>", predicate.name()))
}

fn read_predicate(module: &Module, attribute: Attribute) -> Option<CmpIPredicate> {
    let body = attribute.as_opaque(module)?.strip_prefix("index<")?.strip_suffix('>')?;
    let name = body.trim().strip_prefix("cmp_predicate")?.trim();
    CmpIPredicate::ALL.iter().copied().find(|predicate| predicate.name() == name)
}

fn predicate(module: &Module, op: Op) -> CmpIPredicate {
    let known = op.property(module, "pred").and_then(|it| read_predicate(module, it));
    known.expect("a comparison has a predicate")
}

fn cmp_syntax() -> Syntax {
    fn parse(p: &mut Parser<'_>, op: &mut ParsedOp) -> Parsed<()> {
        let predicate = CmpIPredicate::ALL[p.keyword_of(CmpIPredicate::NAMES)?];
        let predicate = predicate_attr(p.module(), predicate);
        p.set_property(op, "pred", predicate);
        Ok(())
    }
    fn print(p: &mut Printer<'_>, op: Op) {
        let predicate = predicate(p.module(), op);
        p.text(predicate.name());
    }
    let format = "custom(predicate, $pred) `` `(` $lhs `,` $rhs `)` attr-dict";
    Syntax::format("lhs: index, rhs: index -> result: i1", format).directive(
        "predicate",
        parse,
        print,
    )
}

/// An op without operands whose result has the type `ty`.
fn nullary(name: &str, ty: Type) -> OpDefinition {
    OpDefinition::new(name).arity(0, 1).traits(Traits::PURE).verify(move |module, op| {
        let value = op.property(module, "value").map_or(Some(ty), |value| value.ty(module));
        require(
            op.result(module, 0).ty(module) == ty && value == Some(ty),
            "has a value or result of the wrong type",
        )
    })
}

fn constant_definition(name: &str, ty: Type, syntax: Syntax) -> OpDefinition {
    nullary(name, ty)
        .traits(Traits::CONSTANT_LIKE)
        .property(Property::required("value", |module, value| value.as_int(module).is_some()))
        .with(Meaning::translate(arith::translate_constant))
        .with(syntax.named_by(|module, op, name| {
            let result = op.result(module, 0);
            let number = result.as_constant_int(module).unwrap_or(0);
            *name += &if result.ty(module) == Type::I1 {
                (number != 0).to_string()
            } else {
                format!("idx{number}")
            };
        }))
}

fn materialize(b: &mut Builder<'_>, value: Attribute, ty: Type) -> Option<Value> {
    let number = value.as_int(b)?;
    match ty {
        Type::INDEX => Some(constant(b, number)),
        Type::I1 => Some(bool_constant(b, number != 0)),
        _ => ty.int_width(b).map(|_| arith::constant(b, value)),
    }
}

pub(super) fn register(context: &mut Context) {
    let compare = Chosen(|module, op| Compare(predicate(module, op).test()));
    let number = Syntax::format("-> result: index", "attr-dict $value")
        .spell("value", Spelling::Integer(Type::INDEX));
    let others = [
        Row::computing(Signature::IndexTest, compare)
            .written(cmp_syntax)
            .define("index.cmp", 2)
            .property(Property::required("pred", |module, it| {
                read_predicate(module, it).is_some()
            })),
        constant_definition("index.constant", Type::INDEX, number),
        constant_definition(
            "index.bool.constant",
            Type::I1,
            Syntax::format("-> result: i1", "attr-dict $value"),
        ),
        nullary("index.sizeof", Type::INDEX)
            .fold(|module, _| {
                Some(smallvec::smallvec![FoldResult::Constant(module.int_attr(Type::INDEX, 64))])
            })
            .with(Syntax::format("-> result: index", "attr-dict"))
            .with(Meaning::evaluate(|_| Ok(64))),
    ];
    for definition in elementwise_definitions().chain(others) {
        context.register(definition.with(Materialize(materialize)));
    }
}
