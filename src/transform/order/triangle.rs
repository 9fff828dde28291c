//! Two loops of a band of which the inner starts or ends at the outer one's induction variable.

use crate::analysis::{Interval, constant_difference};
use crate::ir::{Module, Value};
use crate::rewrite::Rewriter;
use crate::scf::{Bounds, ForOp};
use crate::transform::Declined;
use crate::transform::band::Band;
use crate::transform::number::{Arithmetic, Number};
use crate::transform::trips::Trips;

/// Both loops step by 1, in one type. Nothing that is computed from the offsets wraps.
#[derive(Clone, Copy)]
pub(super) struct Triangle {
    outer: ForOp,
    inner: ForOp,
    /// What the inner loop's lower and upper bound add to the outer induction variable. `None` for
    /// a bound that the band does not change.
    offsets: [Option<i128>; 2],
}

impl Triangle {
    /// The triangle whose inner loop is at `at`. Its outer loop has bounds that do not change.
    pub fn new(module: &Module, band: &Band, at: usize) -> Result<Self, Declined> {
        Self::find(module, band, at).ok_or(Declined::DependentBounds)
    }

    fn find(module: &Module, band: &Band, at: usize) -> Option<Self> {
        let around = band.needs[at].ilog2() as usize;
        let (outer, inner) = (band.loops[around], band.loops[at]);
        let (rows, columns) = (outer.bounds(module), inner.bounds(module));
        let steps_by_one = |bounds: Bounds| bounds.constant_step(module) == Some(1);
        let is_alike = rows.unsigned == columns.unsigned
            && rows.lower.ty(module) == columns.lower.ty(module)
            && steps_by_one(rows)
            && steps_by_one(columns);
        if !is_alike || band.needs[around] != 0 {
            return None;
        }
        let offset = |bound: Value| match band.is_invariant(module, bound) {
            true => Some(None),
            false => constant_difference(module, bound, outer.induction_var(module))
                .map(|offset| Some(i128::from(offset))),
        };
        let offsets = [offset(columns.lower)?, offset(columns.upper)?];

        let arithmetic = Arithmetic::new(module, band.loops[0]);
        let ty = rows.induction_type(module)?;
        let rows = Trips::of(&arithmetic, module, rows).ok()?;
        let row = Interval::new(rows.lower.range.min, rows.upper.range.max - 1);
        let is_exact = offsets.iter().flatten().all(|&offset| (row + offset.into()).fits(ty));
        let is_empty = matches!(offsets, [Some(start), Some(end)] if end <= start);
        (is_exact && !is_empty).then_some(Self { outer, inner, offsets })
    }

    /// The outer loop's trips, of which there must be one, and all that the inner makes in them.
    fn hull<'a>(
        self,
        module: &Module,
        arithmetic: &'a Arithmetic,
    ) -> Result<[Trips<'a>; 2], Declined> {
        let rows = Trips::of(arithmetic, module, self.outer.bounds(module))?;
        let Bounds { lower, upper, .. } = self.inner.bounds(module);
        let end = |bound: Value, row: Number<'a>, offset: Option<i128>| match offset {
            Some(offset) => (row + offset).within(rows.ty),
            None => arithmetic.read(module, bound, rows.ty),
        };
        let [first, last] = self.offsets;
        let (lower, upper) =
            (end(lower, rows.lower, first), end(upper, rows.upper, last.map(|by| by - 1)));
        Ok([rows, Trips::new(lower, upper, rows.step, rows.ty)])
    }

    /// Gives the loops the bounds that they need once `exchange` has swapped them.
    pub fn transpose(
        self,
        rewriter: &mut Rewriter<'_>,
        exchange: impl FnOnce(&mut Rewriter<'_>) -> Result<(), Declined>,
    ) -> Result<(), Declined> {
        let arithmetic = Arithmetic::new(rewriter, self.outer);
        let [rows, columns] = self.hull(rewriter, &arithmetic)?;
        let old = self.inner.bounds(rewriter);
        let column = columns.induction_var(self.inner.induction_var(rewriter));
        // The first row whose bound, at this offset, lies past the column.
        let past = |offset: i128| {
            let row = column + (1 - offset);
            row.range.fits(rows.ty).then_some(row).ok_or(Declined::DependentBounds)
        };
        let [start, end] = self.offsets.map(|offset| offset.map(past).transpose());
        let lower = end?.map_or(rows.lower, |row| row.max(rows.lower));
        let ends_alike =
            old.upper == self.outer.bounds(rewriter).upper && self.offsets[0] >= Some(0);
        let upper =
            start?.map_or(rows.upper, |row| if ends_alike { row } else { row.min(rows.upper) });

        let columns = columns.emit(&mut rewriter.before(self.outer));
        self.inner.set_bounds(rewriter, columns)?;
        exchange(rewriter)?;
        let rows = Trips { lower, upper, ..rows }.emit(&mut rewriter.before(self.outer));
        self.outer.set_bounds(rewriter, rows)?;
        for op in
            [old.lower, old.upper].map(|bound| bound.defining_op(rewriter)).into_iter().flatten()
        {
            if rewriter.contains(op)
                && !op.is_used(rewriter)
                && self.inner.is_ancestor(rewriter, op)
            {
                rewriter.erase(op)?;
            }
        }
        Ok(())
    }

    /// Lets `cut` divide the inner loop's trips in all of the outer's, whose bounds are defined in
    /// front of `nest`, and then confines the inner loop to its own again.
    pub fn cut<T>(
        self,
        rewriter: &mut Rewriter<'_>,
        nest: ForOp,
        cut: impl FnOnce(&mut Rewriter<'_>) -> Result<T, Declined>,
    ) -> Result<T, Declined> {
        let own = self.inner.bounds(rewriter);
        let arithmetic = Arithmetic::new(rewriter, nest);
        let [_, columns] = self.hull(rewriter, &arithmetic)?;
        let hull = columns.emit(&mut rewriter.before(nest));
        self.inner.set_bounds(rewriter, hull)?;
        let made = cut(rewriter)?;

        let (mut bounds, arithmetic) =
            (self.inner.bounds(rewriter), Arithmetic::new(rewriter, self.inner));
        let [lower, upper, own_lower, own_upper] =
            [bounds.lower, bounds.upper, own.lower, own.upper]
                .map(|bound| arithmetic.read(rewriter, bound, columns.ty));
        let b = &mut rewriter.before(self.inner);
        if self.offsets[0].is_some() {
            bounds.lower = lower.max(own_lower).emit(b);
        }
        if self.offsets[1].is_some() {
            bounds.upper = upper.min(own_upper).emit(b);
        }
        self.inner.set_bounds(rewriter, bounds)?;
        Ok(made)
    }
}
