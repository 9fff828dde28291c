//! Affine expressions, maps and sets.

use std::fmt::{Result, Write};

use super::attribute::TOO_DEEP;
use crate::ir::AffineExpr::{self, Binary, Constant, Dim, Symbol};
use crate::ir::{AffineMap, AffineOperator};
use crate::text::MAX_NESTING;

/// Prints the variables, `link`, and the results, each followed by its `suffix`.
pub(super) fn map(
    out: &mut dyn Write,
    map: &AffineMap,
    link: &str,
    suffix: impl Fn(usize) -> &'static str,
) -> Result {
    let comma = |index| if index > 0 { ", " } else { "" };
    out.write_str("(")?;
    (0..map.dims as usize).try_for_each(|index| write!(out, "{}d{index}", comma(index)))?;
    out.write_str(if map.symbols > 0 { ")[" } else { ")" })?;
    (0..map.symbols as usize).try_for_each(|index| write!(out, "{}s{index}", comma(index)))?;
    write!(out, "{}{link}(", if map.symbols > 0 { "]" } else { "" })?;
    for (index, result) in map.results.iter().enumerate() {
        out.write_str(comma(index))?;
        expression(out, result, false, 0)?;
        out.write_str(suffix(index))?;
    }
    out.write_str(")")
}

/// `is_tight` asks for parentheses around any operator.
pub(super) fn expression(
    out: &mut dyn Write,
    expr: &AffineExpr,
    is_tight: bool,
    depth: usize,
) -> Result {
    let (operator, [left, right]) = match expr {
        Constant(value) => return write!(out, "{value}"),
        Dim(index) => return write!(out, "d{index}"),
        Symbol(index) => return write!(out, "s{index}"),
        Binary(..) if depth > MAX_NESTING => return out.write_str(TOO_DEEP),
        Binary(operator, operands) => (*operator, &**operands),
    };
    let operand = |out: &mut dyn Write, expr, is_tight| expression(out, expr, is_tight, depth + 1);
    let is_sum = operator == AffineOperator::Add;
    let is_negation = operator == AffineOperator::Mul && *right == Constant(-1);
    out.write_str(if is_tight { "(" } else { "" })?;
    out.write_str(if is_negation { "-" } else { "" })?;
    operand(out, left, !is_sum)?;
    match (right, right.as_scaled()) {
        _ if is_negation => {}
        (_, Some((term, -1))) if is_sum => {
            out.write_str(" - ")?;
            operand(out, term, matches!(term, Binary(AffineOperator::Add, _)))?;
        }
        (_, Some((term, factor @ -0x7fff_ffff_ffff_ffff..0))) if is_sum => {
            out.write_str(" - ")?;
            operand(out, term, true)?;
            write!(out, " * {}", -factor)?;
        }
        (Constant(value @ -0x7fff_ffff_ffff_ffff..0), _) if is_sum => write!(out, " - {}", -value)?,
        _ => {
            write!(out, " {} ", operator.spelling())?;
            operand(out, right, !is_sum)?;
        }
    }
    out.write_str(if is_tight { ")" } else { "" })
}
