//! Bounds on which a loop ends soon and never overflows, whatever the arguments are.
//!
//! Three numbers are drawn first. Each then stays a constant, or becomes a run-time value that is
//! confined to a window around it. `@main` passes the drawn numbers on its first call.

use super::Features;
use super::choices::Choices;
use super::generator::{Generator, Known, MAX_TRIPS, Range, latest};
use crate::dialect::arith::{self, CmpIPredicate};
use crate::dialect::scf::{Bounds, ConstantBounds, InductionType};
use crate::ir::{InsertPoint, Type, Value};

/// The greatest upper bound of a tame loop. Arrays are a little larger, to leave room for stencils.
pub(super) const TAME: i128 = 6;

/// Bounds, and what follows from them.
#[derive(Clone, Copy)]
pub(super) struct Counting {
    pub(super) bounds: Bounds,
    /// The range of the induction variable.
    pub(super) range: Option<Range>,
    /// At most how many trips there are.
    pub(super) trips: i128,
}

impl Generator<'_> {
    /// Bounds for an `scf.for`.
    pub(super) fn any_bounds(&mut self) -> Counting {
        let ty =
            if self.choices.odds(self.style.narrow) { self.fixed_int_type() } else { Type::INDEX };
        // A signed `i1` has no positive step.
        let ty =
            if ty == Type::I1 && !self.style.has(Features::UNSIGNED_LOOPS) { Type::I8 } else { ty };
        let unsigned = self.choices.odds(self.style.unsigned) || ty == Type::I1;
        self.bounds(ty, unsigned)
    }

    pub(super) fn bounds(&mut self, ty: Type, unsigned: bool) -> Counting {
        if self.choices.odds(self.style.wild) || self.signed(ty).width < 5 {
            self.wild_bounds(ty, InductionType { unsigned, ..self.signed(ty) })
        } else {
            self.tame_bounds(ty, unsigned)
        }
    }

    /// Bounds from zero to [`TAME`], which suit subscripts.
    pub(super) fn tame_bounds(&mut self, ty: Type, unsigned: bool) -> Counting {
        let limit = (MAX_TRIPS / self.frame.place.trips).clamp(2, TAME);
        let outer = self.frame.place.counters.last().copied().filter(|&outer| {
            self.ty(outer) == ty
                && self.range(outer).is_some_and(|(min, max)| min >= 0 && max <= limit)
        });
        let triangle =
            outer.filter(|_| self.choices.odds(1)).map(|outer| (outer, self.choices.odds(4)));
        let (first, end) =
            (self.choices.pick(&[0, 0, 0, 0, 1, 1, 2]), limit - self.choices.between(0, 2));
        let stride = self.choices.pick(&[1, 1, 1, 1, 1, 2, 3]);
        let lower = match triangle {
            Some((outer, true)) => outer,
            _ => self.tame_bound(ty, first, (0, 3), self.style.opaque / 3),
        };
        let upper = match triangle {
            Some((outer, false)) => outer,
            _ => self.tame_bound(ty, end, (0, limit), self.style.opaque),
        };
        let step = self.tame_bound(ty, stride, (1, 3), self.style.opaque / 4);
        let min = self.range(lower).map_or(0, |range| range.0);
        let max = self.range(upper).map_or(limit, |range| range.1);
        let range = Some((min, min.max(max - 1)));
        Counting { bounds: Bounds { lower, upper, step, unsigned }, range, trips: max - min }
    }

    fn tame_bound(&mut self, ty: Type, number: i128, window: Range, opaque: u8) -> Value {
        if !self.choices.odds(opaque) {
            return self.number(ty, number);
        }
        let is_twin = |known: &&Known| known.range == Some(window) && self.ty(known.value) == ty;
        match latest(&self.frame.invariants).iter().rfind(is_twin).copied() {
            Some(twin) if self.choices.odds(4) => twin.value,
            _ if self.choices.odds(1) && window.0 == 0 => {
                let (computed, count) = (self.leaf(ty), self.number(ty, window.1 + 1));
                let bound = arith::remui(self.b(), computed, count);
                self.define(bound, Some(window))
            }
            _ => self.run_time(ty, self.signed(ty), window, number),
        }
    }

    fn wild_bounds(&mut self, ty: Type, reading: InductionType) -> Counting {
        let limit = (MAX_TRIPS / self.frame.place.trips - 2).clamp(1, 20);
        let drawn = draw_numbers(&mut self.choices, reading, limit);
        let ConstantBounds { lower, upper, step, .. } = drawn;
        let (min, max) = (reading.min(), reading.max());
        let opaque = self.style.opaque;
        let [open_lower, open_upper, open_step] =
            [opaque * 3 / 4, opaque, opaque / 2].map(|odds| self.choices.odds(odds));
        if open_lower && upper > lower && self.choices.odds(2) {
            return self.sliding_bounds(ty, drawn);
        }
        let (low, high) = (lower.min(upper), lower.max(upper));
        let window = |open, number, (from, to): Range| match open {
            true => (from.max(min), to.min(max)),
            false => (number, number),
        };
        let lowers = window(open_lower, lower, (lower - step, high + 2 * step));
        let steps = window(open_step, step, (step, step + 2));
        // The greatest upper bound at which the last step cannot overflow.
        let top = match open_lower || open_step {
            true => max - steps.1 + 1,
            false => max - (max - lower) % step,
        };
        let uppers = window(open_upper, upper, (low - 3 * step, high + step));
        let uppers = (uppers.0.min(top), uppers.1.min(top));
        let bounds = Bounds {
            lower: self.run_time(ty, reading, lowers, lower),
            upper: self.run_time(ty, reading, uppers, upper.min(top)),
            step: self.run_time(ty, reading, steps, step),
            unsigned: reading.unsigned,
        };
        let range = self.fitting(ty, (lowers.0, lowers.0.max(uppers.1 - 1)));
        Counting { bounds, range, trips: (uppers.1 - lowers.0 + step - 1) / step }
    }

    /// A run-time lower bound, and an upper bound at a constant distance from it.
    fn sliding_bounds(&mut self, ty: Type, drawn: ConstantBounds) -> Counting {
        let (reading, span) = (drawn.ty, drawn.upper - drawn.lower);
        let trips = (span + drawn.step - 1) / drawn.step;
        let last = reading.max() - trips * drawn.step;
        let lowers = ((drawn.lower - 9).max(reading.min()), (drawn.lower + 9).min(last));
        let lower = self.run_time(ty, reading, lowers, drawn.lower);
        let distance = self.number(ty, span);
        let upper = arith::addi(self.b(), lower, distance);
        if reading.holds(span) && self.choices.odds(6) {
            self.promise_no_wrap(upper, reading);
        }
        let step = self.number(ty, drawn.step);
        let range = self.fitting(ty, (lowers.0, lowers.1 + span - 1));
        Counting { bounds: Bounds { lower, upper, step, unsigned: reading.unsigned }, range, trips }
    }

    pub(super) fn run_time_index(&mut self, window: Range) -> Value {
        let first = self.choices.between(window.0, window.1);
        self.run_time(Type::INDEX, self.signed(Type::INDEX), window, first)
    }

    /// An argument, confined to `window`, that is `first` on the first call.
    fn run_time(&mut self, ty: Type, reading: InductionType, window: Range, first: i128) -> Value {
        let (min, max) = window;
        if min == max {
            return self.number(ty, min);
        }
        let argument = self.argument(ty, |this, call| match call {
            0 => first,
            // The ends of the window are where a loop has no trips, or comes closest to overflow.
            _ if this.choices.odds(3) => this.choices.pick(&[min, min, max]),
            _ => this.choices.between(min, max),
        });
        let value = self.hoisted(|this| match this.choices.below(4) {
            // No analysis of ranges sees through this one.
            0 | 1 => {
                let (start, span) = (this.number(ty, min), this.number(ty, max - min));
                let offset =
                    if min == 0 { argument } else { arith::subi(this.b(), argument, start) };
                let is_inside = arith::cmpi(this.b(), CmpIPredicate::Ule, offset, span);
                let otherwise = this.number(ty, first);
                arith::select(this.b(), is_inside, argument, otherwise)
            }
            2 if min == 0 && max < reading.max() => {
                let count = this.number(ty, max + 1);
                arith::remui(this.b(), argument, count)
            }
            _ => {
                let (min, max) = (this.number(ty, min), this.number(ty, max));
                let raised = [arith::maxsi, arith::maxui][usize::from(reading.unsigned)](
                    this.b(),
                    argument,
                    min,
                );
                [arith::minsi, arith::minui][usize::from(reading.unsigned)](this.b(), raised, max)
            }
        });
        self.frame.invariants.push(Known { value, range: self.fitting(ty, window) });
        value
    }

    /// Sometimes, a value from outside the innermost loop that is `valid` if that loop runs, and
    /// otherwise `invalid`: the op that uses it must not be hoisted.
    pub(super) fn valid_if_loop_runs(
        &mut self,
        ty: Type,
        valid: i128,
        invalid: i128,
    ) -> Option<Value> {
        let (op, bounds) = self.frame.place.innermost?;
        let is_wanted = self.choices.odds(self.style.traps);
        is_wanted.then(|| {
            self.at(InsertPoint::Before(op), |this| this.if_not_empty(bounds, ty, [valid, invalid]))
        })
    }

    /// The first of `numbers` if a loop over `bounds` has trips, and otherwise the second.
    pub(super) fn if_not_empty(&mut self, bounds: Bounds, ty: Type, numbers: [i128; 2]) -> Value {
        let [then, otherwise] = numbers.map(|number| self.number(ty, number));
        let runs = arith::cmpi(self.b(), less_than(bounds), bounds.lower, bounds.upper);
        arith::select(self.b(), runs, then, otherwise)
    }
}

/// The test on which a loop over `bounds` goes on.
pub(super) fn less_than(bounds: Bounds) -> CmpIPredicate {
    if bounds.unsigned { CmpIPredicate::Ult } else { CmpIPredicate::Slt }
}

/// Well-defined bounds with at most `limit` trips, often at an edge of `ty`.
pub(super) fn draw_numbers(
    choices: &mut Choices,
    ty: InductionType,
    limit: i128,
) -> ConstantBounds {
    let (min, max) = (ty.min(), ty.max());
    let trips = match choices.below(8) {
        0..5 => choices.between(2, 7),
        5 => choices.between(1, 20),
        6 => 1,
        _ => 0,
    };
    let step = match choices.below(8) {
        0..3 => 1,
        3..6 => choices.between(2, 7),
        // The span comes close to the size of the whole type.
        6 => (max - min) / choices.between(trips + 1, trips + 3),
        _ => choices.between(1, max),
    };
    let step = step.clamp(1, max);
    let trips = trips.min(limit).min((max - min) / step);
    let last = max - trips * step;
    let lower = match choices.below(8) {
        0 | 1 => 0,
        2 => choices.between(1, 9),
        3 => -choices.between(1, 9),
        4 => last - choices.between(0, 2),
        5 => min + choices.between(0, 2),
        // The top bit changes on the way.
        6 => (min + max + 1) / 2 - choices.between(0, trips * step),
        _ => choices.between(min, last),
    };
    let lower = lower.clamp(min, last);
    let upper = match (trips, choices.below(4)) {
        (0, 0) => lower,
        (0, 1) => choices.between(min, lower),
        (0, _) => (lower - choices.between(1, 9)).max(min),
        (_, 0) => lower + trips * step,
        _ => lower + trips * step - choices.between(0, step - 1),
    };
    ConstantBounds { lower, upper, step, ty }
}
