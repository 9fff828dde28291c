//! `arith.select`.

use smallvec::smallvec;

use super::{CmpIOp, CmpIPredicate};
use crate::dialect::elementwise::fold::uniform_constant;
use crate::dialect::elementwise::signature::{require, same_shape, scalar_of, shapes_surely_agree};
use crate::interp::{Array, Datum, Fault, Meaning, Step, Translator};
use crate::ir::{FoldResult, Module, Op, OpDefinition, OpView, Traits, Type, Value, Verdict};
use crate::op_view;
use crate::rewrite::Builder;
use crate::text::{Parsed, ParsedOp, Parser, Printer, Syntax};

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

/// `true_value` where `condition` holds, and `false_value` elsewhere.
pub fn select(b: &mut Builder, condition: Value, true_value: Value, false_value: Value) -> Value {
    let ty = true_value.ty(b);
    b.op(SelectOp::NAME).operands(&[condition, true_value, false_value]).value(ty)
}

pub(super) fn definition() -> OpDefinition {
    OpDefinition::new(SelectOp::NAME)
        .arity(3, 1)
        .traits(Traits::NO_EFFECT)
        .speculatable_if(|module, op| {
            op.operand(module, 0).ty(module) == Type::I1 || shapes_surely_agree(module, op)
        })
        .verify(verify)
        .fold(|module, op| Some(smallvec![FoldResult::Value(fold(module, SelectOp(op))?)]))
        .with(Syntax::custom(parse, print))
        .with(Meaning::translate(translate))
}

fn verify(module: &Module, op: Op) -> Verdict {
    let ty = op.result(module, 0).ty(module);
    let same = op.operand_types(module).skip(1).all(|other| other == ty);
    require(same, "requires its two values and its result to have one type")?;
    let condition = op.operand(module, 0).ty(module);
    let each = || scalar_of(module, condition) == Type::I1 && same_shape(module, condition, ty);
    require(condition == Type::I1 || each(), "expects a condition of i1, or of the result's shape")
}

fn parse(p: &mut Parser<'_>, op: &mut ParsedOp) -> Parsed<()> {
    let condition = p.operand()?;
    let true_value = p.expect(",").and_then(|()| p.operand())?;
    let false_value = p.expect(",").and_then(|()| p.operand())?;
    p.attributes(op)?;
    p.expect(":")?;
    let first = p.ty()?;
    let (condition_type, ty) = if p.eat(",") { (first, p.ty()?) } else { (Type::I1, first) };
    op.operands.push(p.resolve(condition, condition_type)?);
    op.result_types.push(ty);
    p.resolve_each(&[true_value, false_value], ty, &mut op.operands)
}

fn print(p: &mut Printer<'_>, op: Op) {
    let module = p.module();
    p.text(" ").values(op.operands(module)).attributes(op, &[]).text(" : ");
    let condition = op.operand(module, 0).ty(module);
    if condition != Type::I1 {
        p.ty(condition).text(", ");
    }
    p.types_of(op.results(module));
}

fn fold(module: &Module, op: SelectOp) -> Option<Value> {
    let (condition, yes, no) =
        (op.condition(module), op.true_value(module), op.false_value(module));
    if let Some(known) = uniform_constant(module, condition) {
        return Some(if known == 0 { no } else { yes });
    }
    if yes == no {
        return Some(yes);
    }
    if yes.ty(module) == condition.ty(module)
        && [yes, no].map(|it| uniform_constant(module, it)) == [Some(u64::MAX), Some(0)]
    {
        return Some(condition);
    }
    let compare = condition.defined_by::<CmpIOp>(module)?;
    match compare.predicate(module) {
        _ if ![[yes, no], [no, yes]].iter().any(|pair| compare.operands(module) == pair) => None,
        CmpIPredicate::Eq => Some(no),
        CmpIPredicate::Ne => Some(yes),
        _ => None,
    }
}

fn translate(t: &mut Translator<'_>, op: Op) -> Result<(), Fault> {
    let (module, view) = (t.module(), SelectOp(op));
    let (result, condition) = (op.result(module, 0), view.condition(module));
    let ty = result.ty(module);
    if ty.element(module).is_none() {
        t.select(result, condition, [view.true_value(module), view.false_value(module)]);
    } else if condition.ty(module) == Type::I1 {
        t.evaluate(move |step| select_whole(step, ty));
    } else {
        t.evaluate(select_each);
    }
    Ok(())
}

fn select_whole(step: &mut Step<'_>, ty: Type) -> Result<Datum, Fault> {
    let Some(condition) = step.scalar(0) else { return step.poison(ty) };
    Ok(step.operand(if condition == 0 { 2 } else { 1 }))
}

fn select_each(step: &mut Step<'_>) -> Result<Array, Fault> {
    let (conditions, yes, no) = (step.array(0)?, step.array(1)?, step.array(2)?);
    if conditions.shape != yes.shape || yes.shape != no.shape {
        return Err(Fault::undefined("the operands differ in shape"));
    }
    step.reserve(&yes.shape)?;
    let choose = |(at, condition): (usize, &Option<u64>)| {
        if (*condition)? == 0 { no.elements[at] } else { yes.elements[at] }
    };
    let elements = conditions.elements.iter().enumerate().map(choose).collect();
    Ok(Array { shape: yes.shape.clone(), elements })
}
