//! Subscripts `row * length + column`, whose length is known only at run time.
//!
//! With the column from 0 to below the length, the number determines the row and the column. What
//! remains to be shown is that the subscript is that number, and not just congruent to it.

use super::{Form, Forms, signed_type};
use crate::analysis::Interval;
use crate::analysis::linear::{Linear, Variable};

/// A subscript that equals `row * length + column` wherever it is in bounds.
#[derive(Debug)]
pub(in crate::analysis) struct Flattened {
    pub row: Linear,
    /// It is invariant.
    pub length: Linear,
    /// It lies from 0 to below the length.
    pub column: Linear,
}

impl Forms<'_> {
    /// `subscript` taken apart. It `is_steady` if it is used at every point of a box of loops.
    pub(in crate::analysis) fn unflatten(
        &mut self,
        subscript: &Form,
        is_steady: bool,
    ) -> Option<Flattened> {
        let terms = subscript.linear.terms.iter().filter(|&&(_, by)| by == 1);
        terms.into_iter().find_map(|&(product, _)| self.around(product, subscript, is_steady))
    }

    /// `subscript` with its variable `product` as `row * length`.
    fn around(
        &mut self,
        product: Variable,
        subscript: &Form,
        is_steady: bool,
    ) -> Option<Flattened> {
        let (module, info) = (self.module, &self.variables[product as usize]);
        let value = info.value.filter(|_| info.level > 0)?;
        let op = value.defining_op(module)?;
        // The variable must read the product as signed, like its factors.
        let ty = signed_type(module, value).filter(|ty| ty.holds(info.max))?;
        if !matches!(op.name(module), "arith.muli" | "index.mul") {
            return None;
        }
        let [left, right] = [0, 1].map(|at| {
            self.fuel = super::FUEL;
            self.exact(op.operand(module, at).into(), false)
        });
        let (mut row, mut length) = (left?, right?);
        if self.varying(&length.linear).next().is_some() {
            std::mem::swap(&mut row, &mut length);
        }
        let column = subscript.linear.plus(&Linear::variable(product), -1)?;
        // A product that does not wrap and a column add up to less than 2^64.
        let is_exact = ty.never_wraps(module, op)
            || (Interval::new(row.min, row.max) * Interval::new(length.min, length.max)).fits(ty)
            || is_steady && ty.width == 64 && self.advances_row_by_row(&row.linear, &column);
        let room = length.linear.plus(&column, -1)?.offset(-1);
        let is_flattened = is_exact
            && self.varying(&length.linear).next().is_none()
            && self.is_never_negative(&column)
            && self.is_never_negative(&room);
        is_flattened.then_some(Flattened { row: row.linear, length: length.linear, column })
    }

    /// Whether each column is visited in every row from 0 or 1 on. The first of those subscripts is
    /// below 2^64. Each that is in bounds is below 2^63, so the next, a length on, does not wrap.
    fn advances_row_by_row(&self, row: &Linear, column: &Linear) -> bool {
        let step = |of: Variable| self.variables[of as usize].progression.as_ref().map(|it| it.1);
        matches!(self.start(row).and_then(|start| start.as_constant()), Some(0 | 1))
            && self.varying(row).all(|(of, by)| by == 1 && step(of) == Some(1))
            && self
                .varying(column)
                .all(|(of, _)| step(of).is_some() && !row.variables().any(|it| it == of))
    }

    fn is_never_negative(&self, linear: &Linear) -> bool {
        self.range(linear, |variable| variable).is_some_and(|form| self.tightened(form).min >= 0)
    }
}
