//! The trips of a loop as [`Number`]s, and the ways to cut them up.
//!
//! All of it rests on what a loop without undefined behaviour guarantees: its step is positive, and
//! `lower + count * step` fits its type. So every induction value fits the type, and every distance
//! between two of them fits it as an unsigned number. Each set of bounds made here keeps that
//! guarantee, and is empty where the loop is.

use super::Declined;
use super::number::{Arithmetic, Number, Operand};
use crate::analysis::{Interval, span_of};
use crate::ir::{Module, Value};
use crate::rewrite::Builder;
use crate::scf::{Bounds, InductionType};

/// The bounds of a loop that exists or may be built.
#[derive(Clone, Copy)]
#[must_use]
pub(super) struct Trips<'a> {
    pub lower: Number<'a>,
    pub upper: Number<'a>,
    pub step: Number<'a>,
    /// `upper - lower`, or 0 where that is negative.
    pub span: Number<'a>,
    /// The number of trips, which may fit the type only as an unsigned number.
    pub count: Number<'a>,
    pub ty: InductionType,
}

impl<'a> Trips<'a> {
    /// The trips of a loop that is reached whenever the anchor of `arithmetic` is.
    pub fn of(
        arithmetic: &'a Arithmetic,
        module: &Module,
        bounds: Bounds,
    ) -> Result<Self, Declined> {
        Self::guarded(arithmetic.boolean(true), module, bounds)
    }

    /// The trips of a loop that is reached only where `reached` holds. Elsewhere its step may be 0
    /// or poison, and these numbers may be poison too, but computing them is safe.
    pub fn guarded(reached: Number<'a>, module: &Module, bounds: Bounds) -> Result<Self, Declined> {
        let ty = bounds.induction_type(module).ok_or(Declined::UnsupportedWidth)?;
        let read = |value| reached.arithmetic().read(module, value, ty);
        let [lower, upper, step] = bounds.values().map(read);
        if step.range.max < 1 {
            return Err(Declined::UndefinedBounds);
        }
        let step = step.within(Interval::new(1, ty.max()));
        let step = if step.known().is_some() { step } else { reached.select(step, 1) };
        // From a constant to an argument, the ranges say all that is known.
        let may_relate = lower.known().is_none() || bounds.upper.defining_op(module).is_some();
        let span = may_relate.then(|| span_of(module, bounds)).flatten();
        let span = span.unwrap_or(upper.range - lower.range);
        let trips = Self::spanning(lower, upper, step, span, ty);
        let least = trips.span.range.ceil_div(step.range).min;
        match ty.holds(lower.range.min + least * step.range.min) {
            true => Ok(trips),
            false => Err(Declined::UndefinedBounds),
        }
    }

    /// The trips from `lower` to `upper`, of which the caller knows that they are well defined.
    pub fn new(lower: Number<'a>, upper: Number<'a>, step: Number<'a>, ty: InductionType) -> Self {
        Self::spanning(lower, upper, step, (upper - lower).range, ty)
    }

    fn spanning(
        lower: Number<'a>,
        upper: Number<'a>,
        step: Number<'a>,
        span: Interval,
        ty: InductionType,
    ) -> Self {
        let reach = if span.min >= 0 { upper } else { upper.max(lower) };
        let span = (reach - lower).within(span.greater(0.into()));
        let most = (ty.max() - lower.range.min) / step.range.min;
        Self {
            lower,
            upper,
            step,
            span,
            count: span.ceil_div(step).within(Interval::new(0, most)),
            ty,
        }
    }

    /// From 0 to `count` by 1, which is signed unless `count` may be too great for that.
    pub fn counting(count: Number<'a>) -> Self {
        let signed = count.range.union(1.into()).fits(count.read_as(false));
        let (lower, step) = (count.constant(0), count.constant(1));
        Self { lower, upper: count, step, span: count, count, ty: count.read_as(!signed) }
    }

    /// Whether there is a trip.
    pub fn runs(self) -> Number<'a> {
        match self.count.range {
            Interval { min: 0, max: 1.. } => self.lower.less_than(self.upper),
            Interval { min, .. } => self.count.arithmetic().boolean(min > 0),
        }
    }

    /// The induction value of the trip `trip`, which is from 0 to the count.
    pub fn value_at(self, trip: impl Operand<'a>) -> Number<'a> {
        (self.lower + trip.like(self.step) * self.step).within(self.ty)
    }

    /// The first value that fails the test: `lower` where there is no trip.
    pub fn end(self) -> Number<'a> {
        self.value_at(self.count)
    }

    /// `value`, the induction variable of a loop with these bounds.
    pub fn induction_var(self, value: Value) -> Number<'a> {
        let last = self.lower.range + (self.count.range - 1.into()) * self.step.range;
        let range = Interval::new(self.lower.range.min, last.max.min(self.upper.range.max - 1));
        self.lower.arithmetic().inner(value, self.lower, range)
    }

    /// `count` trips from the induction value `lower` on. There must be that many.
    pub fn run_of(self, lower: Number<'a>, count: impl Operand<'a>) -> Self {
        let count = count.like(lower);
        let span = (count * self.step).within(lower.read_as(true));
        Self { lower, upper: (lower + span).within(self.ty), span, count, ..self }
    }

    /// The first `count` trips, of which there must be that many, and the others.
    pub fn split_after(self, count: impl Operand<'a>) -> (Self, Self) {
        let head = self.run_of(self.lower, count);
        let count = (self.count - head.count).within(Interval::new(0, self.count.range.max));
        (head, Self { count, ..Self::new(head.upper, self.upper, self.step, self.ty) })
    }

    /// The trips in as many whole groups of `size` as there are, and those that are left over.
    pub fn groups(self, size: u64) -> (Groups<'a>, Self) {
        let size = i128::from(size);
        let left_over = self.count % size;
        let grouped = (self.count - left_over).within(Interval::new(0, self.count.range.max));
        let (head, rest) = self.split_after(grouped);
        let (count, stride) = (self.count / size, self.step * size);
        let counts = !stride.range.fits(self.ty);
        let outer =
            if counts { Self::counting(count) } else { Self { step: stride, count, ..head } };
        let rest = Self { count: left_over, ..rest };
        (Groups { outer, source: head, size, counts, is_whole: true }, rest)
    }

    /// All the trips in groups of `size`, of which the last may be short.
    pub fn tiles(self, size: u64) -> Groups<'a> {
        let size = i128::from(size);
        let (count, stride) = (self.count.ceil_div(size), self.step * size);
        let is_whole = (self.count % size).known() == Some(0);
        let end = (self.lower.range + count.range * stride.range).max;
        let end = end.min((self.upper.range + stride.range).max - 1);
        let counts = !stride.range.fits(self.ty) || !(is_whole || self.ty.holds(end));
        let outer =
            if counts { Self::counting(count) } else { Self { step: stride, count, ..self } };
        Groups { outer, source: self, size, counts, is_whole }
    }

    /// These bounds as values.
    pub fn emit(self, b: &mut Builder<'_>) -> Bounds {
        let [lower, upper, step] = [self.lower, self.upper, self.step].map(|part| part.emit(b));
        Bounds { lower, upper, step, unsigned: self.ty.unsigned }
    }
}

/// Runs of neighbouring trips.
#[derive(Clone, Copy)]
pub(super) struct Groups<'a> {
    /// The bounds of a loop that makes one trip for each group. It steps from one group's first
    /// induction value to the next where that cannot overflow, and else counts the groups.
    pub outer: Trips<'a>,
    source: Trips<'a>,
    size: i128,
    counts: bool,
    is_whole: bool,
}

impl<'a> Groups<'a> {
    /// The trips of the group at which the [`outer`](Self::outer) loop's variable is `at`.
    pub fn group(self, at: Number<'a>) -> Trips<'a> {
        let Self { source, size, .. } = self;
        let done = at * size;
        let lower = if self.counts { source.value_at(done) } else { at };
        if self.is_whole {
            return source.run_of(lower, size);
        } else if self.counts {
            let left = (source.count - done).within(Interval::new(1, source.count.range.max));
            return source.run_of(lower, left.min(size));
        }
        let upper = (lower + self.outer.step).within(source.ty).min(source.upper);
        let span = Interval::new(1, self.outer.step.range.max);
        Trips::spanning(lower, upper, source.step, span, source.ty)
    }
}

/// The points of a box, numbered in the order in which a nest visits them.
pub(super) struct Grid<'a> {
    /// The bounds of one loop with a trip for each point: those of the only dimension, or else a
    /// count in the type of the first if that holds it, or in `index`.
    pub flat: Trips<'a>,
    dimensions: Vec<Trips<'a>>,
}

impl<'a> Grid<'a> {
    /// The box of `dimensions`, the slowest first. No run can visit 2^63 points, so it has fewer.
    pub fn new(dimensions: &[Trips<'a>]) -> Result<Self, Declined> {
        let (first, dimensions) = (dimensions[0], dimensions.to_vec());
        if dimensions.len() == 1 {
            return Ok(Self { flat: first, dimensions });
        }
        let points = dimensions.iter().fold(Interval::from(1), |all, one| all * one.count.range);
        if !InductionType::INDEX.holds(points.min) {
            return Err(Declined::Shape("the nest makes 2^63 trips or more"));
        }
        let widest = dimensions.iter().map(|one| one.count.range).fold(points, Interval::union);
        let is_wide_enough = first.ty.width == 64 || widest.fits(first.ty);
        let one = if is_wide_enough {
            first.count.constant(1)
        } else {
            first.count.arithmetic().index(1)
        };
        let count = dimensions.iter().fold(one, |all, next| all * next.count.cast(one));
        Ok(Self {
            flat: Trips::counting(count.within(Interval::new(0, i64::MAX.into()))),
            dimensions,
        })
    }

    /// The induction values at which the [`flat`](Self::flat) loop's variable is `at`.
    pub fn point(&self, mut at: Number<'a>) -> Vec<Number<'a>> {
        if self.dimensions.len() == 1 {
            return vec![at];
        }
        let mut point = Vec::with_capacity(self.dimensions.len());
        for (index, trips) in self.dimensions.iter().enumerate().rev() {
            let count = trips.count.cast(at);
            let trip = if index == 0 { at } else { at % count };
            let trip = trip.within(Interval::new(0, count.range.max - 1));
            point.push(trips.value_at(trip.cast(trips.count)));
            at = at / count;
        }
        point.reverse();
        point
    }
}
