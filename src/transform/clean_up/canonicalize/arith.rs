//! The integer identities that need a new op. Those that need none are the ops' folders.
//!
//! A new op drops an overflow flag unless it is known to hold, so it is never poison where the old
//! ones were not.

use super::{as_bool, require};
use crate::arith::{self, CmpIOp, OverflowFlags, SelectOp};
use crate::ir::{Module, Op, Type, Value, sign_extend};
use crate::rewrite::PatternError::NoMatch;
use crate::rewrite::{Builder, Pattern, PatternResult, Rewriter};

const ADD: &str = "arith.addi";
const SUB: &str = "arith.subi";
const XOR: &str = "arith.xori";
const SIGN_EXTEND: &str = "arith.extsi";
const ZERO_EXTEND: &str = "arith.extui";
const TRUNCATE: &str = "arith.trunci";

pub(super) fn patterns() -> impl Iterator<Item = Pattern> {
    let combine = |name, merge: fn(i64, i64) -> i64| {
        Pattern::on(name, "combine-constants", move |rewriter, op| combine(rewriter, op, merge))
    };
    let casts = [SIGN_EXTEND, ZERO_EXTEND, TRUNCATE];
    let others = [
        Pattern::on(ADD, "combine-offsets", combine_offsets),
        Pattern::on(SUB, "combine-offsets", combine_offsets),
        combine("arith.muli", i64::wrapping_mul),
        combine("arith.andi", |a, b| a & b),
        combine("arith.ori", |a, b| a | b),
        combine(XOR, |a, b| a ^ b),
        Pattern::on(XOR, "negated-comparison", negated_comparison),
        Pattern::new("comparison-constant-right", comparison_constant_right),
        Pattern::new("select-negated", select_negated),
        Pattern::new("select-nested", select_nested),
        Pattern::new("select-to-condition", select_to_condition),
    ];
    casts.map(|name| Pattern::on(name, "combine-casts", combine_casts)).into_iter().chain(others)
}

/// The `i1` of which `value` is the negation.
pub(super) fn negated(module: &Module, value: Value) -> Option<Value> {
    value.defining_op(module).filter(|op| op.name(module) == XOR)?;
    let op = producer(module, value)?;
    let is_not = value.ty(module) == Type::I1 && as_bool(module, op.operand(module, 1))?;
    is_not.then(|| op.operand(module, 0))
}

/// The op that defines `value`, unless it uses a later value, as it may in a graph region. Looking
/// through such ops could go round in a circle.
fn producer(module: &Module, value: Value) -> Option<Op> {
    let op = value.defining_op(module)?;
    let mut sources = op.operands(module).iter().filter_map(|operand| operand.defining_op(module));
    sources.all(|source| source != op && !op.is_before_in_block(module, source)).then_some(op)
}

fn replace(
    rewriter: &mut Rewriter<'_>,
    op: Op,
    build: impl FnOnce(&mut Builder<'_>, Type) -> Value,
) -> PatternResult {
    let ty = op.result(rewriter, 0).ty(rewriter);
    let value = build(&mut rewriter.before(op), ty);
    Ok(rewriter.replace_op(op, &[value])?)
}

/// `op` as `sign * value + offset`.
fn as_offset(module: &Module, op: Op) -> Option<(i64, Value, i64)> {
    let &[lhs, rhs] = op.operands(module) else { return None };
    match (op.name(module), rhs.as_constant_int(module)) {
        (ADD, Some(offset)) => Some((1, lhs, offset)),
        (SUB, Some(offset)) => Some((1, lhs, offset.wrapping_neg())),
        (SUB, None) => Some((-1, rhs, lhs.as_constant_int(module)?)),
        _ => None,
    }
}

/// `(x + 1) + 2` is `x + 3`, and so on for subtractions.
fn combine_offsets(rewriter: &mut Rewriter<'_>, op: Op) -> PatternResult {
    let (outer_sign, middle, outer_offset) = as_offset(rewriter, op).ok_or(NoMatch)?;
    let inner = producer(rewriter, middle).ok_or(NoMatch)?;
    let (inner_sign, value, inner_offset) = as_offset(rewriter, inner).ok_or(NoMatch)?;
    let sum = i128::from(outer_sign) * i128::from(inner_offset) + i128::from(outer_offset);
    let width = value.ty(rewriter).int_or_index_width(rewriter).ok_or(NoMatch)?;
    let mut flags = OverflowFlags::empty();
    if [op, inner].iter().all(|op| op.name(rewriter) == ADD) {
        flags = arith::overflow_flags(rewriter, op) & arith::overflow_flags(rewriter, inner);
    }
    if i128::from(sign_extend(sum as i64, width)) != sum {
        flags.remove(OverflowFlags::NSW);
    }
    let ty = value.ty(rewriter);
    let b = &mut rewriter.before(op);
    let offset = arith::constant_int(b, ty, sum as i64);
    let new = match outer_sign * inner_sign {
        1 => arith::addi(b, value, offset),
        _ => arith::subi(b, offset, value),
    };
    if let Some(new) = new.defining_op(rewriter).filter(|_| !flags.is_empty()) {
        arith::set_overflow_flags(rewriter, new, flags)?;
    }
    Ok(rewriter.replace_op(op, &[new])?)
}

/// `(x * 2) * 3` is `x * 6`, for an associative op that `merge` evaluates.
fn combine(rewriter: &mut Rewriter<'_>, op: Op, merge: fn(i64, i64) -> i64) -> PatternResult {
    let constant = |op: Op| op.operand(rewriter, 1).as_constant_int(rewriter).ok_or(NoMatch);
    let second = constant(op)?;
    let inner = producer(rewriter, op.operand(rewriter, 0)).ok_or(NoMatch)?;
    require(inner.op_name(rewriter) == op.op_name(rewriter))?;
    let (value, merged) = (inner.operand(rewriter, 0), merge(constant(inner)?, second));
    let name = op.name(rewriter).to_owned();
    replace(rewriter, op, |b, ty| {
        let merged = arith::constant_int(b, ty, merged);
        b.op(&name).operands(&[value, merged]).value(ty)
    })
}

/// Two extensions or truncations in a row are one, unless the first drops bits that the second
/// makes up, or copies a sign that the second does not.
fn combine_casts(rewriter: &mut Rewriter<'_>, op: Op) -> PatternResult {
    let module: &Module = rewriter;
    let inner = producer(module, op.operand(module, 0)).ok_or(NoMatch)?;
    let first =
        [SIGN_EXTEND, ZERO_EXTEND, TRUNCATE].into_iter().find(|&name| name == inner.name(module));
    let first = first.ok_or(NoMatch)?;
    let second = op.name(module);
    require(
        second == TRUNCATE || second == first || (first, second) == (ZERO_EXTEND, SIGN_EXTEND),
    )?;
    let value = inner.operand(module, 0);
    let width = |value: Value| value.ty(module).element_or_self(module).int_width(module);
    let (from, to) = (width(value), width(op.result(module, 0)));
    replace(rewriter, op, |b, ty| match from.cmp(&to) {
        std::cmp::Ordering::Less => b.op(first).operands(&[value]).value(ty),
        std::cmp::Ordering::Equal => value,
        std::cmp::Ordering::Greater => arith::trunci(b, value, ty),
    })
}

fn negated_comparison(rewriter: &mut Rewriter<'_>, op: Op) -> PatternResult {
    let value = negated(rewriter, op.result(rewriter, 0)).ok_or(NoMatch)?;
    let test: CmpIOp = value.defined_by(rewriter).ok_or(NoMatch)?;
    let (predicate, lhs, rhs) = (test.predicate(rewriter), test.lhs(rewriter), test.rhs(rewriter));
    replace(rewriter, op, |b, _| arith::cmpi(b, predicate.inverted(), lhs, rhs))
}

fn comparison_constant_right(rewriter: &mut Rewriter<'_>, op: CmpIOp) -> PatternResult {
    let (lhs, rhs) = (op.lhs(rewriter), op.rhs(rewriter));
    require(lhs.as_constant(rewriter).is_some() && rhs.as_constant(rewriter).is_none())?;
    let predicate = op.predicate(rewriter).swapped();
    let predicate = rewriter.int_attr(Type::I64, predicate as i64);
    rewriter.set_property(op, "predicate", predicate)?;
    Ok(rewriter.set_operands(op, &[rhs, lhs])?)
}

fn select_negated(rewriter: &mut Rewriter<'_>, op: SelectOp) -> PatternResult {
    let condition = negated(rewriter, op.condition(rewriter)).ok_or(NoMatch)?;
    let operands = [condition, op.false_value(rewriter), op.true_value(rewriter)];
    Ok(rewriter.set_operands(op, &operands)?)
}

/// Inside either value, a `select` on the same condition has made its choice.
fn select_nested(rewriter: &mut Rewriter<'_>, op: SelectOp) -> PatternResult {
    for side in [1, 2] {
        let inner = producer(rewriter, op.operand(rewriter, side));
        if let Some(inner) = inner.and_then(|inner| inner.downcast::<SelectOp>(rewriter))
            && inner.condition(rewriter) == op.condition(rewriter)
        {
            let value = inner.operand(rewriter, side);
            rewriter.set_operand(op, side, value)?;
        }
    }
    Ok(())
}

/// A choice between 1 and 0 is the condition, or its negation, as a number.
fn select_to_condition(rewriter: &mut Rewriter<'_>, op: SelectOp) -> PatternResult {
    let width = op.result(rewriter, 0).ty(rewriter).int_width(rewriter).ok_or(NoMatch)?;
    let one = Some(sign_extend(1, width));
    let values = [1, 2].map(|side| op.operand(rewriter, side).as_constant_int(rewriter));
    let is_negated = values == [Some(0), one] && width == 1;
    require(width > 0 && (is_negated || values == [one, Some(0)]))?;
    let condition = op.condition(rewriter);
    replace(rewriter, *op, |b, ty| match width {
        2.. => arith::extui(b, condition, ty),
        _ if is_negated => {
            let all_ones = arith::constant_bool(b, true);
            arith::xori(b, condition, all_ones)
        }
        _ => condition,
    })
}
