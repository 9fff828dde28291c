//! Ops that evaluate an affine map.

use crate::dialect::shaped::rules::{verify_index_results, verify_indices};
use crate::dialect::shaped::{ensure, view};
use crate::ir::{
    AffineExpr, AffineMap, AffineOperator, Module, Op, OpDefinition, OpView, Property, Traits,
    Type, Value,
};
use crate::rewrite::Builder;

pub(super) fn definitions() -> [OpDefinition; 3] {
    [define(ApplyOp::NAME), define(MinOp::NAME), define(MaxOp::NAME)]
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

fn define(name: &'static str) -> OpDefinition {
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
}

/// Whether every divisor in `expression` is a positive constant.
fn is_total(expression: &AffineExpr) -> bool {
    let AffineExpr::Binary(operator, sides) = expression else { return true };
    let divides = !matches!(operator, AffineOperator::Add | AffineOperator::Mul);
    (!divides || matches!(sides[1], AffineExpr::Constant(1..))) && sides.iter().all(is_total)
}
