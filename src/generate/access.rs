//! Loads and stores of single elements, always in bounds.

use super::Features;
use super::array::{Access, Array};
use super::expression::combined;
use super::generator::Generator;
use crate::dialect::memref::{self, AtomicKind};
use crate::dialect::{affine, arith, tensor};
use crate::ir::{AffineExpr, AffineMap, AffineOperator, Type, Value, Values};

/// A subscript so far out of bounds that compiled code traps on it too.
const FAR: i128 = 1 << 44;

impl Generator<'_> {
    pub(super) fn can_read(&self) -> bool {
        self.frame.place.arrays.iter().any(Array::is_readable)
    }

    pub(super) fn can_write(&self) -> bool {
        self.frame.place.arrays.iter().any(Array::is_writable)
    }

    /// Whether `value` takes no more than `size` consecutive values.
    pub(super) fn fits(&self, value: Value, size: i128) -> bool {
        self.range(value).is_some_and(|(min, max)| max - min < size && min.abs() < 1 << 30)
    }

    /// A one-to-one function of `value`, which [`fits`](Self::fits), that lies below `size`.
    pub(super) fn fitted(&mut self, mut value: Value, size: i128) -> Value {
        let (mut min, mut max) = self.range(value).expect("a value that fits has a range");
        if self.ty(value) != Type::INDEX {
            value = arith::index_cast(self.b(), value, Type::INDEX);
            self.define(value, Some((min, max)));
        }
        if min >= 0 && max < size && self.choices.odds(self.style.regular) {
            return value;
        }
        match self.choices.below(16) {
            13 | 14 => {
                let last = self.choices.between(max, min + size - 1);
                let last = self.index(last);
                return self.difference(last, value);
            }
            15 if 2 * (max - min) < size => {
                let two = self.index(2);
                (value, min, max) = (self.product(value, two), 2 * min, 2 * max);
            }
            _ => {}
        }
        let offset = self.choices.pick(&[0, 0, 0, 0, 1, -1, 1, 2]).clamp(-min, size - 1 - max);
        if offset == 0 {
            value
        } else if self.uses(Features::AFFINE, 1) {
            let sum = combined(
                AffineOperator::Add,
                AffineExpr::Dim(0),
                AffineExpr::Constant(offset as i64),
            );
            affine::apply(self.b(), AffineMap { dims: 1, symbols: 0, results: vec![sum] }, &[value])
        } else {
            let offset = self.index(offset);
            self.sum(value, offset)
        }
    }

    /// An index below `size`, most often a function of `usual`.
    pub(super) fn subscript(&mut self, size: i128, usual: Option<Value>) -> Value {
        let number = self.choices.below(size as usize) as i128;
        let is_regular = self.choices.odds(self.style.regular);
        let source = match if is_regular { 0 } else { self.choices.below(16) } {
            0..10 => usual.unwrap_or_else(|| self.counter()),
            10 | 11 => self.counter(),
            12 => match self.frame.place.counters[..] {
                [.., outer, inner] if self.ty(outer) == self.ty(inner) => self.sum(outer, inner),
                _ => self.index(number),
            },
            13 => self.leaf(self.favourite),
            _ => return self.fixed_subscript(size),
        };
        if source.as_constant_int(&self.builder).is_some() {
            return self.index(number);
        }
        if self.fits(source, size) {
            return self.fitted(source, size);
        }
        let (source, size) = (self.convert(source, Type::INDEX), self.index(size));
        arith::remui(self.b(), source, size)
    }

    /// An index below `size` that the innermost loop does not change.
    pub(super) fn fixed_subscript(&mut self, size: i128) -> Value {
        let number = self.choices.below(size as usize) as i128;
        if let Some(subscript) = self.valid_if_loop_runs(Type::INDEX, number, FAR) {
            return subscript;
        }
        match (&self.frame.place.counters[..], self.choices.below(4)) {
            (&[.., outer, _], 1 | 2) if self.fits(outer, size) => self.fitted(outer, size),
            (_, 3) if self.style.opaque > 0 => self.run_time_index((0, size - 1)),
            _ => self.index(number),
        }
    }

    /// Subscripts for the array at `at`. Its last axis mostly follows the innermost loop.
    fn subscripts(&mut self, at: usize, is_fixed: bool) -> Values {
        let Array { shape, access, .. } = self.frame.place.arrays[at].clone();
        if let Access::Cell(cell) = access {
            return cell;
        }
        let subscript = |(axis, &size)| {
            let usual = self.frame.place.counters.iter().rev().nth(shape.len() - 1 - axis).copied();
            if is_fixed { self.fixed_subscript(size) } else { self.subscript(size, usual) }
        };
        shape.iter().enumerate().map(subscript).collect()
    }

    pub(super) fn load(&mut self, at: usize, subscripts: &[Value]) -> Value {
        let Array { value, is_tensor, .. } = self.frame.place.arrays[at];
        [memref::load, tensor::extract][usize::from(is_tensor)](self.b(), value, subscripts)
    }

    /// An element of some array, as a value of type `ty`.
    pub(super) fn loaded(&mut self, ty: Type) -> Value {
        let at = self.array(Array::is_readable).expect("the rule needs a readable array");
        let is_fixed = self.choices.odds(1 + self.style.traps / 2);
        let subscripts = self.subscripts(at, is_fixed);
        let element = self.load(at, &subscripts);
        self.convert(element, ty)
    }

    /// Reads an element that the innermost loop does not choose, from a tensor that never changes.
    pub(super) fn look_up(&mut self) {
        let at = self.constant_tensor();
        self.frame.place.arrays[at].access = Access::Read;
        let subscripts = self.subscripts(at, true);
        let element = self.load(at, &subscripts);
        self.produce(&[element]);
    }

    /// Stores what is pending in a cell, folded into the cell's old value if it `accumulates`.
    pub(super) fn store(&mut self, at: usize, subscripts: &[Value], accumulates: bool) {
        let element = self.frame.place.arrays[at].element;
        let is_atomic = self.frame.place.arrays[at].access == Access::Atomic;
        let new = if accumulates && !is_atomic {
            let old = self.load(at, subscripts);
            self.accumulate(old)
        } else {
            self.digest(element)
        };
        let Array { value, is_tensor, .. } = self.frame.place.arrays[at];
        let changed = is_tensor.then(|| tensor::insert(self.b(), new, value, subscripts));
        if is_atomic {
            memref::atomic_rmw(self.b(), AtomicKind::AddI, new, value, subscripts);
        } else if !is_tensor {
            memref::store(self.b(), new, value, subscripts);
        }
        self.replace_contents(at, changed);
    }

    fn store_somewhere(&mut self, is_fixed: bool, accumulates: bool) {
        if let Some(at) = self.array(Array::is_writable) {
            let subscripts = self.subscripts(at, is_fixed);
            self.store(at, &subscripts, accumulates);
        }
    }

    /// Overwrites a cell with a new value, and leaves what is pending to a place that keeps it.
    pub(super) fn write(&mut self) {
        let pending = std::mem::take(&mut self.frame.pending);
        self.store_somewhere(false, false);
        self.frame.pending = pending;
    }

    /// Folds what is pending into a cell, which often stays the same throughout the loop.
    pub(super) fn update(&mut self) {
        let is_fixed = self.choices.odds(3) && !self.choices.odds(self.style.regular / 2);
        self.store_somewhere(is_fixed, true);
    }

    /// Stores a function of nearby elements, or of none.
    pub(super) fn stencil(&mut self) {
        if self.choices.odds(self.style.fills) {
            return self.store_somewhere(false, false);
        }
        for _ in 0..self.choices.pick(&[1, 1, 2, 0]) {
            if let Some(at) = self.array(Array::is_readable) {
                let subscripts = self.subscripts(at, false);
                let element = self.load(at, &subscripts);
                self.produce(&[element]);
            }
        }
        if self.choices.odds(3) { self.update() } else { self.store_somewhere(false, false) }
    }
}
