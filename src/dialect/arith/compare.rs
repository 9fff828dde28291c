//! `arith.cmpi` and `arith.cmpf`.

use super::{CmpFPredicate, CmpIPredicate};
use crate::dialect::elementwise::Computes::Chosen;
use crate::dialect::elementwise::Row;
use crate::dialect::elementwise::flags::{Flags, format_with};
use crate::dialect::elementwise::signature::{Class, Signature};
use crate::interp::Function;
use crate::ir::{Attribute, Module, Op, OpDefinition, OpView, Property, Type, Value};
use crate::op_view;
use crate::rewrite::Builder;
use crate::text::{Spelling, Syntax};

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

pub(in crate::dialect) fn boolean_like(module: &mut Module, value: Value) -> Type {
    module.with_element(value.ty(module), Type::I1)
}

fn predicate_number(module: &Module, op: Op) -> usize {
    op.property(module, "predicate").and_then(|number| number.as_int(module)).unwrap_or(0) as usize
}

fn is_predicate<const COUNT: i64>(module: &Module, number: Attribute) -> bool {
    number.ty(module) == Some(Type::I64)
        && number.as_int(module).is_some_and(|number| (0..COUNT).contains(&number))
}

fn syntax(flags: Flags, predicates: &'static [&'static str]) -> Syntax {
    let format = format_with!(flags, "$predicate `,` $lhs `,` $rhs", "`:` type($lhs)");
    Syntax::format("lhs, rhs: lhs -> result: bool(lhs)", format)
        .spell("predicate", Spelling::Keyword(Type::I64, predicates))
}

pub(super) fn definitions() -> [OpDefinition; 2] {
    let on_ints = Chosen(|module, op| Function::Compare(CmpIOp(op).predicate(module).test()));
    let on_floats = Chosen(|module, op| {
        Function::CompareF(CmpFPredicate::ALL[predicate_number(module, op)].test())
    });
    [
        Row::computing(Signature::Test(Class::Int), on_ints)
            .written(|| syntax(Flags::None, CmpIPredicate::NAMES))
            .define(CmpIOp::NAME, 2)
            .property(Property::required("predicate", is_predicate::<10>)),
        Row::computing(Signature::Test(Class::Float), on_floats)
            .with(Flags::FastMath)
            .written(|| syntax(Flags::FastMath, CmpFPredicate::NAMES))
            .define("arith.cmpf", 2)
            .property(Property::required("predicate", is_predicate::<16>)),
    ]
}
