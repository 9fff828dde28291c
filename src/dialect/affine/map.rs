//! Ops that evaluate an affine map.

use crate::dialect::Mixed;
use crate::dialect::shaped::rules::{verify_index_results, verify_indices};
use crate::dialect::shaped::{ensure, fold, run, view};
use crate::interp::{
    Function, Meaning, Operation, Register, Registers, ScalarKind, Step, Translator,
};
use crate::ir::{
    AffineExpr, AffineMap, AffineOperator, Folded, Module, Op, OpDefinition, OpView, Property,
    Traits, Type, Value,
};
use crate::rewrite::Builder;
use crate::text::{Operands, Parsed, ParsedOp, Parser, Printer, Syntax};

pub(super) fn definitions() -> [OpDefinition; 3] {
    [
        define(ApplyOp::NAME, Function::MinS),
        define(MinOp::NAME, Function::MinS),
        define(MaxOp::NAME, Function::MaxS),
    ]
}

view! {
    /// `affine.apply`: the one result of a map.
    ApplyOp = "affine.apply", |module, op| {
        /// The map. The op's operands are its dimensions and then its symbols.
        map: &AffineMap = map_of(module, op),
    }
}

view! {
    /// `affine.min`: the least result of a map.
    MinOp = "affine.min", |module, op| {
        /// The map. The op's operands are its dimensions and then its symbols.
        map: &AffineMap = map_of(module, op),
    }
}

view! {
    /// `affine.max`: the greatest result of a map.
    MaxOp = "affine.max", |module, op| {
        /// The map. The op's operands are its dimensions and then its symbols.
        map: &AffineMap = map_of(module, op),
    }
}

/// The one result of `map`, whose dimensions and then symbols are `operands`.
pub fn apply(b: &mut Builder, map: AffineMap, operands: &[Value]) -> Value {
    build(b, ApplyOp::NAME, map, operands)
}

/// The least result of `map`, whose dimensions and then symbols are `operands`.
pub fn min(b: &mut Builder, map: AffineMap, operands: &[Value]) -> Value {
    build(b, MinOp::NAME, map, operands)
}

/// The greatest result of `map`, whose dimensions and then symbols are `operands`.
pub fn max(b: &mut Builder, map: AffineMap, operands: &[Value]) -> Value {
    build(b, MaxOp::NAME, map, operands)
}

fn build(b: &mut Builder, name: &str, map: AffineMap, operands: &[Value]) -> Value {
    let map = b.affine_map_attr(map);
    b.op(name).property("map", map).operands(operands).value(Type::INDEX)
}

fn map_of(m: &Module, op: Op) -> &AffineMap {
    op.property(m, "map").and_then(|map| map.as_affine_map(m)).expect("verified")
}

/// `choice` picks one of two results of the map.
fn define(name: &'static str, choice: Function) -> OpDefinition {
    OpDefinition::new(name)
        .operands(..)
        .results(1..=1)
        .traits(Traits::NO_EFFECT)
        .property(Property::required("map", |m, map| map.as_affine_map(m).is_some()))
        .speculatable_if(|m, op| map_of(m, op).results.iter().all(is_total))
        .verify(move |m, op| {
            let AffineMap { dims, symbols, results } = map_of(m, op);
            verify_indices(m, op.operands(m), *dims as usize + *symbols as usize, "operands")?;
            ensure!(!results.is_empty(), "expects a map with a result");
            ensure!(name != ApplyOp::NAME || results.len() == 1, "expects a map with one result");
            verify_index_results(m, op)
        })
        .with(Syntax::custom(parse, print))
        .fold(move |m, op| fold_map(m, op, choice))
        .with(Meaning::translate(move |t, op| {
            translate(t, op, choice);
            Ok(())
        }))
}

fn parse(p: &mut Parser, op: &mut ParsedOp) -> Parsed<()> {
    let (at, map) = (p.position(), p.attribute()?);
    let counts = map.as_affine_map(p.module()).map(|map| (map.dims as usize, map.symbols as usize));
    let counts = counts.ok_or_else(|| p.error_at(at, "expected an affine map"))?;
    let dims: Operands = p.list("(", ")", Parser::operand)?;
    let symbols = if p.at("[") { p.list("[", "]", Parser::operand)? } else { Operands::new() };
    if (dims.len(), symbols.len()) != counts {
        return Err(p.op_error(op, "expects an operand for each dimension and symbol of its map"));
    }
    p.set_property(op, "map", map);
    p.attributes(op)?;
    op.result_types.push(Type::INDEX);
    p.resolve_each(&dims, Type::INDEX, &mut op.operands)?;
    p.resolve_each(&symbols, Type::INDEX, &mut op.operands)
}

fn print(p: &mut Printer, op: Op) {
    let m = p.module();
    let (dims, symbols) = op.operands(m).split_at(map_of(m, op).dims as usize);
    p.text(" ")
        .attribute(op.property(m, "map").expect("verified"))
        .text("(")
        .values(dims)
        .text(")");
    if !symbols.is_empty() {
        p.text("[").values(symbols).text("]");
    }
    p.attributes(op, &["map"]);
}

/// What `operator` computes, where any divisor is positive.
fn operation(operator: AffineOperator) -> Operation {
    let function = match operator {
        AffineOperator::Add => Function::Add,
        AffineOperator::Mul => Function::Mul,
        AffineOperator::FloorDiv => Function::FloorDivS,
        AffineOperator::CeilDiv => Function::CeilDivS,
        AffineOperator::Mod => {
            Function::Other(|_, [a, b, _]| Some((a as i64).checked_rem_euclid(b as i64)? as u64))
        }
    };
    Operation::new(function, ScalarKind::INDEX)
}

fn divides(operator: AffineOperator) -> bool {
    !matches!(operator, AffineOperator::Add | AffineOperator::Mul)
}

/// The number or operand that an expression without an operator stands for.
fn leaf(m: &Module, op: Op, expression: &AffineExpr) -> Option<Mixed> {
    Some(match *expression {
        AffineExpr::Constant(number) => number.into(),
        AffineExpr::Dim(dim) => op.operand(m, dim as usize).into(),
        AffineExpr::Symbol(symbol) => op.operand(m, (map_of(m, op).dims + symbol) as usize).into(),
        AffineExpr::Binary(..) => return None,
    })
}

fn evaluate(m: &Module, op: Op, expression: &AffineExpr) -> Option<i64> {
    let AffineExpr::Binary(operator, sides) = expression else {
        return leaf(m, op, expression)?.as_constant(m);
    };
    let left = evaluate(m, op, &sides[0])?;
    let right = evaluate(m, op, &sides[1]).filter(|&right| right > 0 || !divides(*operator))?;
    Some(operation(*operator).apply(&[Some(left as u64), Some(right as u64)]).ok()?? as i64)
}

fn fold_map(m: &mut Module, op: Op, choice: Function) -> Option<Folded> {
    let (first, others) = map_of(m, op).results.split_first()?;
    if let Some(Mixed::Dynamic(value)) = leaf(m, op, first)
        && others.iter().all(|other| leaf(m, op, other) == Some(value.into()))
    {
        return fold::to_value(m, op, value);
    }
    let choice = Operation::new(choice, ScalarKind::INDEX);
    let chosen = others.iter().try_fold(evaluate(m, op, first)? as u64, |chosen, other| {
        choice.apply(&[Some(chosen), Some(evaluate(m, op, other)? as u64)]).ok()?
    });
    fold::to_index(m, chosen? as i64)
}

fn translate(t: &mut Translator, op: Op, choice: Function) {
    let m = t.module();
    let (results, result) = (&map_of(m, op).results, t.register(op.result(m, 0)));
    if let [only @ AffineExpr::Binary(..)] = &results[..] {
        emit(t, op, only, Some(result));
        return;
    }
    let choice = Operation::new(choice, ScalarKind::INDEX);
    let candidates: Registers = results.iter().map(|it| emit(t, op, it, None)).collect();
    t.apply(choice, result, &[candidates[0], candidates[candidates.len() - 1]]);
    for &candidate in candidates.iter().skip(1).rev().skip(1) {
        t.apply(choice, result, &[result, candidate]);
    }
}

/// Emits `expression`, with its outermost operator writing to `target` if there is one.
fn emit(t: &mut Translator, op: Op, expression: &AffineExpr, target: Option<Register>) -> Register {
    let AffineExpr::Binary(operator, sides) = expression else {
        return run::register(t, leaf(t.module(), op, expression).expect("it has no operator"));
    };
    let operands = sides.each_ref().map(|side| emit(t, op, side, None));
    if !is_safe(*operator, &sides[1]) {
        let check = |step: &mut Step| run::expect(step.int(0)? > 0, "the divisor is not positive");
        t.evaluate_on(&operands[1..], &[], check);
    }
    let target = target.unwrap_or_else(|| t.temporary(Type::INDEX));
    t.apply(operation(*operator), target, &operands);
    target
}

fn is_safe(operator: AffineOperator, right: &AffineExpr) -> bool {
    !divides(operator) || matches!(right, AffineExpr::Constant(1..))
}

/// Whether every divisor in `expression` is a positive constant.
fn is_total(expression: &AffineExpr) -> bool {
    let AffineExpr::Binary(operator, sides) = expression else { return true };
    is_safe(*operator, &sides[1]) && sides.iter().all(is_total)
}
