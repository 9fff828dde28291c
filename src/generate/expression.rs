//! Values of a wanted type, built on demand so that none is dead.

use smallvec::SmallVec;

use super::Features;
use super::generator::{Generator, Range};
use crate::dialect::arith::{self, CmpFPredicate, CmpIPredicate, OverflowFlags};
use crate::dialect::scf::InductionType;
use crate::dialect::{affine, vector};
use crate::ir::{AffineExpr, AffineMap, AffineOperator, Type, Value};
use crate::rewrite::Builder;

pub(super) type Binary = fn(&mut Builder, Value, Value) -> Value;

struct Rule {
    weight: usize,
    needs: Features,
    possible: fn(&Generator, Type) -> bool,
    emit: fn(&mut Generator, Type) -> Value,
}

const fn rule(
    weight: usize,
    needs: Features,
    possible: fn(&Generator, Type) -> bool,
    emit: fn(&mut Generator, Type) -> Value,
) -> Rule {
    Rule { weight, needs, possible, emit }
}

const ALWAYS: Features = Features::empty();

#[rustfmt::skip]
const RULES: [Rule; 13] = [
    rule(8, ALWAYS, |_, _| true, |g, ty| g.binary(ty)),
    rule(3, ALWAYS, |_, _| true, |g, ty| g.converted(ty)),
    rule(1, ALWAYS, |_, _| true, |g, ty| g.selection(ty)),
    rule(2, ALWAYS, is_wide_int, |g, ty| g.division(ty)),
    rule(1, ALWAYS, is_wide_int, |g, ty| g.shift(ty)),
    rule(3, ALWAYS, |g, _| !g.frame.place.counters.is_empty(), |g, ty| g.counted(ty)),
    rule(1, ALWAYS, |g, ty| !ty.is_vector(&g.builder), |g, ty| g.tested(ty)),
    rule(12, ALWAYS, |g, _| g.can_read(), |g, ty| g.loaded(ty)),
    rule(1, Features::AFFINE, |_, _| true, |g, ty| g.affine(ty)),
    rule(1, Features::CALLS, |g, _| g.can_call(), |g, ty| g.called(ty)),
    rule(2, Features::VECTORS, |g, ty| ty.is_vector(&g.builder), |g, ty| g.with_lane(ty)),
    rule(6, Features::VECTORS, |g, ty| ty.is_vector(&g.builder) && g.can_read(), |g, ty| {
        g.loaded_vector(ty)
    }),
    rule(2, ALWAYS, |g, _| g.style.traps > 0 && g.frame.place.innermost.is_some(), |g, ty| {
        let quotient = g.division(Type::INDEX);
        g.convert(quotient, ty)
    }),
];

fn is_wide_int(generator: &Generator, ty: Type) -> bool {
    !generator.is_float(ty) && generator.signed(ty).width >= 8
}

impl Generator<'_> {
    /// A value of type `ty`, old or new.
    pub(super) fn value(&mut self, ty: Type) -> Value {
        let eagerness = [6, 3, 1, 0][self.nesting] >> u8::from(!self.has_fuel());
        if !self.choices.odds(eagerness) {
            return self.leaf(ty);
        }
        let weights: [usize; RULES.len()] = std::array::from_fn(|number| {
            let Rule { weight, needs, possible, .. } = RULES[number];
            let is_possible = self.style.has(needs) && possible(self, ty);
            weight * usize::from(is_possible) * self.style.liking(100 + number)
        });
        let number = self.choices.weighted(&weights).unwrap_or(0);
        self.nesting += 1;
        let value = (RULES[number].emit)(self, ty);
        self.nesting -= 1;
        self.define(value, None)
    }

    /// A value of type `ty` that takes at most one new op.
    pub(super) fn leaf(&mut self, ty: Type) -> Value {
        if self.choices.odds(6) {
            if let Some(known) = self.existing(|this, known| this.ty(known.value) == ty) {
                return known.value;
            }
            if self.choices.odds(3) {
                return self.invariant(ty);
            }
        }
        let number = self.notable_number(ty);
        self.number(ty, number)
    }

    /// A number that is small, or at an edge of `ty`.
    pub(super) fn notable_number(&mut self, ty: Type) -> i128 {
        let signed = self.signed(ty);
        match self.choices.below(16) {
            0..10 => self.choices.between(1, 9),
            10 => 0,
            11 | 12 => -self.choices.between(1, 9),
            13 => signed.max() - self.choices.between(0, 9),
            14 => signed.min() + self.choices.between(0, 9),
            _ => self.choices.between(signed.min(), signed.max()),
        }
    }

    pub(super) fn condition(&mut self) -> Value {
        if self.uses(Features::FLOATS, 1) {
            let (lhs, rhs) = (self.value(Type::F32), self.leaf(Type::F32));
            let predicate = self.choices.pick(CmpFPredicate::ALL);
            return arith::cmpf(self.b(), predicate, lhs, rhs);
        }
        let lhs = match self.choices.below(4) {
            0 | 1 if !self.frame.place.counters.is_empty() => self.counter(),
            2 => self.invariant(self.favourite),
            _ => self.value(self.favourite),
        };
        let rhs = match self.range(lhs).filter(|_| self.choices.odds(6)) {
            Some((min, max)) => {
                let number = self.choices.between(min, max);
                self.number(self.ty(lhs), number)
            }
            None => self.leaf(self.ty(lhs)),
        };
        let predicate = self.choices.pick(CmpIPredicate::ALL);
        arith::cmpi(self.b(), predicate, lhs, rhs)
    }

    /// One of the induction variables around, or zero.
    pub(super) fn counter(&mut self) -> Value {
        self.choices.recent(&self.frame.place.counters).unwrap_or_else(|| self.index(0))
    }

    fn binary(&mut self, ty: Type) -> Value {
        use arith::*;
        // The minimum and maximum of floats are left out: lowerings disagree on the sign of zero.
        let emit: Binary = match self.is_float(ty) {
            true => self.choices.pick(&[addf, mulf, subf, addf, mulf, divf]),
            false if self.choices.odds(2) => {
                self.choices.pick(&[andi, ori, minsi, maxsi, minui, maxui])
            }
            false => self.choices.pick(&[addi, muli, subi, xori, addi, muli]),
        };
        let (lhs, rhs) = (self.value(ty), self.value(ty));
        emit(self.b(), lhs, rhs)
    }

    fn converted(&mut self, ty: Type) -> Value {
        let source = match self.existing(|this, known| this.ty(known.value) != ty) {
            Some(known) if !self.choices.odds(2) => known.value,
            _ => {
                let other = self.value_type();
                self.value(other)
            }
        };
        self.convert(source, ty)
    }

    fn selection(&mut self, ty: Type) -> Value {
        let (condition, first, second) = (self.condition(), self.value(ty), self.leaf(ty));
        arith::select(self.b(), condition, first, second)
    }

    fn tested(&mut self, ty: Type) -> Value {
        let condition = self.condition();
        self.convert(condition, ty)
    }

    /// A divisor that is positive wherever it is used.
    fn divisor(&mut self, ty: Type) -> Value {
        let number = self.choices.between(1, 9);
        if let Some(divisor) = self.valid_if_loop_runs(ty, number, 0) {
            return divisor;
        }
        let is_positive = |range: Range| range.0 > 0;
        self.existing(|this, known| {
            this.ty(known.value) == ty && known.range.is_some_and(is_positive)
        })
        .map_or_else(|| self.number(ty, number), |known| known.value)
    }

    pub(super) fn division(&mut self, ty: Type) -> Value {
        use arith::*;
        let emit: Binary =
            self.choices.pick(&[remsi, divsi, remui, divui, ceildivsi, floordivsi, ceildivui]);
        let dividend = if self.choices.odds(4) { self.invariant(ty) } else { self.value(ty) };
        let divisor = self.divisor(ty);
        emit(self.b(), dividend, divisor)
    }

    fn shift(&mut self, ty: Type) -> Value {
        let emit: Binary = self.choices.pick(&[arith::shli, arith::shrsi, arith::shrui]);
        let amount = self.choices.below(self.signed(ty).width as usize);
        let (value, amount) = (self.value(ty), self.number(ty, amount as i128));
        emit(self.b(), value, amount)
    }

    fn counted(&mut self, ty: Type) -> Value {
        let counter = self.counter();
        let moved = self.moved(counter);
        self.convert(moved, ty)
    }

    /// `counter` plus or times something that no loop changes.
    pub(super) fn moved(&mut self, counter: Value) -> Value {
        let ty = self.ty(counter);
        let number = self.notable_number(ty);
        let by = if self.choices.odds(3) { self.invariant(ty) } else { self.number(ty, number) };
        if self.choices.odds(4) { self.sum(counter, by) } else { self.product(counter, by) }
    }

    pub(super) fn sum(&mut self, lhs: Value, rhs: Value) -> Value {
        self.monotone(arith::addi, |x, y| x + y, lhs, rhs)
    }

    pub(super) fn difference(&mut self, lhs: Value, rhs: Value) -> Value {
        self.monotone(arith::subi, |x, y| x - y, lhs, rhs)
    }

    pub(super) fn product(&mut self, lhs: Value, rhs: Value) -> Value {
        self.monotone(arith::muli, |x, y| x * y, lhs, rhs)
    }

    /// An op whose extremes lie at the extremes of its operands, with its range if that is known.
    fn monotone(
        &mut self,
        emit: Binary,
        exact: fn(i128, i128) -> i128,
        lhs: Value,
        rhs: Value,
    ) -> Value {
        let range = self.range(lhs).zip(self.range(rhs)).and_then(|((a, b), (c, d))| {
            let mut corners = [exact(a, c), exact(a, d), exact(b, c), exact(b, d)];
            corners.sort_unstable();
            self.fitting(self.ty(lhs), (corners[0], corners[3]))
        });
        let value = emit(self.b(), lhs, rhs);
        if range.is_some() && self.choices.odds(1) {
            self.promise_no_wrap(value, self.signed(self.ty(lhs)));
        }
        self.define(value, range)
    }

    /// Flags the op that defines `value` as not wrapping where it is read as `reading`.
    pub(super) fn promise_no_wrap(&mut self, value: Value, reading: InductionType) {
        let flags = if reading.unsigned { OverflowFlags::NUW } else { OverflowFlags::NSW };
        let op = value.defining_op(&self.builder).expect("the value is a result");
        arith::set_overflow_flags(&mut self.builder, op, flags).expect("the op is new");
    }

    /// An affine op on a small index, since what overflow does to those is not specified.
    pub(super) fn affine(&mut self, ty: Type) -> Value {
        use AffineExpr::{Constant, Dim, Symbol};
        use AffineOperator::{Add, CeilDiv, FloorDiv, Mod, Mul};
        let is_small = |range: Range| range.0.abs().max(range.1.abs()) < 1 << 20;
        let small = self.existing(|this, known| {
            this.ty(known.value) == Type::INDEX && known.range.is_some_and(is_small)
        });
        let operand = match small.filter(|_| !self.choices.odds(3)) {
            Some(known) => known.value,
            None => self.run_time_index((-9, 20)),
        };
        let number = Constant(self.choices.between(2, 5) as i64);
        let map = |symbols, results: &[AffineExpr]| AffineMap {
            dims: 1,
            symbols,
            results: results.into(),
        };
        let operands: SmallVec<[_; 2]> = [operand, self.divisor(Type::INDEX)].into();
        let value = match self.choices.below(4) {
            0 => {
                let operator = self.choices.pick(&[Add, Mul, Mod, FloorDiv, CeilDiv]);
                affine::apply(self.b(), map(0, &[combined(operator, Dim(0), number)]), &[operand])
            }
            1 => {
                let operator = self.choices.pick(&[Mod, FloorDiv]);
                affine::apply(self.b(), map(1, &[combined(operator, Dim(0), Symbol(0))]), &operands)
            }
            2 => affine::min(self.b(), map(1, &[Dim(0), Symbol(0)]), &operands),
            _ => affine::max(self.b(), map(0, &[Dim(0), number]), &[operand]),
        };
        self.convert(value, ty)
    }

    fn with_lane(&mut self, ty: Type) -> Value {
        let element = ty.element_or_self(&self.builder);
        let (scalar, into) = (self.value(element), self.leaf(ty));
        let lane = self.choices.below(self.lanes(ty)) as i64;
        vector::insert(self.b(), scalar, into, &[lane.into()])
    }
}

pub(super) fn combined(operator: AffineOperator, lhs: AffineExpr, rhs: AffineExpr) -> AffineExpr {
    AffineExpr::Binary(operator, Box::new([lhs, rhs]))
}
