//! Conversions, and the folding of many values into one, so that each of them is observed.

use std::mem::take;

use super::expression::Binary;
use super::generator::Generator;
use crate::dialect::arith::{self, CmpFPredicate};
use crate::dialect::vector::{self, CombiningKind};
use crate::ir::{Type, Value};

impl Generator<'_> {
    /// The number of elements of a vector type.
    pub(super) fn lanes(&self, ty: Type) -> usize {
        ty.shape(&self.builder).map_or(1, |shape| shape.iter().product::<i64>() as usize)
    }

    /// A value of type `ty` that depends on as much of `value` as it can hold.
    pub(super) fn convert(&mut self, value: Value, ty: Type) -> Value {
        let from = self.ty(value);
        let element = ty.element_or_self(&self.builder);
        if from.shape(&self.builder) == ty.shape(&self.builder) {
            self.convert_elements(value, element)
        } else if from.is_vector(&self.builder) {
            let scalar = self.weighted_sum(value);
            self.convert(scalar, ty)
        } else {
            let scalar = self.convert_elements(value, element);
            vector::broadcast(self.b(), scalar, ty)
        }
    }

    fn convert_elements(&mut self, value: Value, to: Type) -> Value {
        let shaped = self.ty(value);
        let from = shaped.element_or_self(&self.builder);
        if from == to {
            return value;
        }
        let ty = self.builder.with_element(shaped, to);
        let widens = self.signed(from).width < self.signed(to).width;
        let emit = match (self.is_float(from), self.is_float(to)) {
            (true, true) if widens => arith::extf,
            (true, true) => arith::truncf,
            (true, false) => {
                let bits = self.float_bits(value);
                return self.convert_elements(bits, to);
            }
            (false, true) if from == Type::INDEX => {
                let fixed = self.convert_elements(value, Type::I32);
                return self.convert_elements(fixed, to);
            }
            (false, true) => arith::sitofp,
            _ => return self.convert_integers(value, ty, [from, to]),
        };
        emit(self.b(), value, ty)
    }

    fn convert_integers(&mut self, value: Value, ty: Type, [from, to]: [Type; 2]) -> Value {
        let zero_extends = self.choices.odds(2);
        let emit = match from == Type::INDEX || to == Type::INDEX {
            true if zero_extends => arith::index_castui,
            true => arith::index_cast,
            false if self.signed(from).width > self.signed(to).width => arith::trunci,
            false if zero_extends => arith::extui,
            false => arith::extsi,
        };
        let range = self.range(value).filter(|range| !zero_extends || range.0 >= 0);
        let converted = emit(self.b(), value, ty);
        self.define(converted, range.and_then(|range| self.fitting(to, range)))
    }

    /// The bits of a float, with the high ones copied low, where truncation keeps them. The bits of
    /// a NaN differ between machines, so it counts as zero.
    fn float_bits(&mut self, value: Value) -> Value {
        let ty = self.ty(value);
        let width = self.signed(ty).width;
        let element = self.builder.int_type(width);
        let integer = self.builder.with_element(ty, element);
        let (zero, shift) = (self.number(ty, 0), self.number(integer, (width * 5 / 8).into()));
        let is_number = arith::cmpf(self.b(), CmpFPredicate::Ord, value, value);
        let number = arith::select(self.b(), is_number, value, zero);
        let bits = arith::bitcast(self.b(), number, integer);
        let high = arith::shrui(self.b(), bits, shift);
        arith::xori(self.b(), bits, high)
    }

    /// An integer that depends on each lane of a vector, and on its position.
    pub(super) fn weighted_sum(&mut self, mut value: Value) -> Value {
        if self.is_float(self.ty(value)) {
            value = self.float_bits(value);
        }
        let ty = self.ty(value);
        let weights: Vec<u64> = (0..self.lanes(ty) as u64).map(|lane| 2 * lane + 1).collect();
        let weights = self.builder.dense_attr(ty, &weights);
        let weights = self.constant(weights);
        let weighted = arith::muli(self.b(), value, weights);
        vector::reduction(self.b(), CombiningKind::Add, weighted, None)
    }

    /// Combines two values of one type, in a way that depends on their order.
    pub(super) fn mix(&mut self, old: Value, new: Value) -> Value {
        let ty = self.ty(old);
        let factor = self.number(ty, 3);
        let (scale, add): (Binary, Binary) =
            if self.is_float(ty) { (arith::mulf, arith::addf) } else { (arith::muli, arith::addi) };
        let scaled = scale(self.b(), old, factor);
        add(self.b(), scaled, new)
    }

    /// All that is pending, as one value of type `ty`; any value if nothing is.
    pub(super) fn digest(&mut self, ty: Type) -> Value {
        let mut digest = None;
        for value in take(&mut self.frame.pending) {
            let value = self.convert(value, ty);
            digest = Some(digest.map_or(value, |digest| self.mix(digest, value)));
        }
        digest.unwrap_or_else(|| self.value(ty))
    }

    /// `old` with what is pending, or with something new, folded into it.
    pub(super) fn accumulate(&mut self, old: Value) -> Value {
        use arith::*;
        let ty = self.ty(old);
        if !self.frame.pending.is_empty() && self.choices.odds(3) {
            let more = self.value(ty);
            self.frame.pending.push(more);
        }
        let new = self.digest(ty);
        let reduce: Binary = match self.choices.below(8) {
            0..3 => return self.mix(old, new),
            _ if self.is_float(ty) => addf,
            3..7 => addi,
            _ => self.choices.pick(&[xori, subi, maxsi, muli]),
        };
        reduce(self.b(), old, new)
    }
}
