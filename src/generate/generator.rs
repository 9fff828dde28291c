//! The state of a program that is being built: what is in scope, and what is known of it.
//!
//! Three invariants keep every program well defined and worth running:
//! - A value whose range is recorded lies in that range wherever the record is in scope and runs.
//! - The loops around the insertion point run at most about [`MAX_TRIPS`] trips together.
//! - A result stays *pending* until it is folded into a yield, a store or the function's results.

use std::mem::{replace, take};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::array::Array;
use super::choices::Choices;
use super::program::Argument;
use super::style::Style;
use super::{Features, Options};
use crate::dialect::arith;
use crate::dialect::scf::{Bounds, InductionType};
use crate::ir::{Attribute, Block, InsertPoint, Op, Type, Value, Values};
use crate::rewrite::Builder;

pub(super) const MAX_TRIPS: i128 = 300;
/// How far back choices look, which keeps the time for a long program linear.
const HORIZON: usize = 32;

/// The least and the greatest value of an integer, read as signed.
pub(super) type Range = (i128, i128);

#[derive(Clone, Copy)]
pub(super) struct Known {
    pub(super) value: Value,
    pub(super) range: Option<Range>,
}

/// The part of the state that ends with the region that is being filled.
#[derive(Clone, Default)]
pub(super) struct Place {
    /// The number of regions around, not counting the function's.
    pub(super) depth: usize,
    /// At most how often this place runs in one call of the kernel.
    pub(super) trips: i128,
    /// The induction variables around, outermost first.
    pub(super) counters: Values,
    /// The innermost `scf.for` around.
    pub(super) innermost: Option<(Op, Bounds)>,
    pub(super) in_parallel: bool,
    pub(super) arrays: SmallVec<[Array; 4]>,
}

/// The function that is being built.
pub(super) struct Frame {
    pub(super) entry: Block,
    /// The kernel's arguments, to which more are added on demand; `None` in another function.
    pub(super) arguments: Option<Vec<Argument>>,
    constants: FxHashMap<Attribute, Value>,
    pub(super) scope: Vec<Known>,
    /// Run-time integers that are defined before every loop.
    pub(super) invariants: Vec<Known>,
    pub(super) pending: Values,
    /// The roots of the arrays that are written.
    pub(super) written: FxHashSet<Value>,
    pub(super) place: Place,
}

impl Frame {
    pub(super) fn new(entry: Block, arguments: Option<Vec<Argument>>, place: Place) -> Self {
        Self {
            entry,
            arguments,
            place,
            constants: FxHashMap::with_capacity_and_hasher(24, FxBuildHasher),
            scope: Vec::with_capacity(HORIZON),
            invariants: Vec::new(),
            pending: Values::new(),
            written: FxHashSet::default(),
        }
    }
}

pub(super) struct Generator<'g> {
    pub(super) builder: Builder<'g>,
    pub(super) choices: Choices<'g>,
    pub(super) options: &'g Options,
    /// The attribute for each loop.
    pub(super) marker: Option<(&'g str, Attribute)>,
    pub(super) style: Style,
    pub(super) frame: Frame,
    /// How many more ops the program should get.
    pub(super) fuel: isize,
    /// How many expressions wait for the one that is being built.
    pub(super) nesting: usize,
    /// The number of symbols made so far.
    pub(super) symbols: usize,
    /// How many times `@main` calls the kernel.
    pub(super) calls: usize,
    /// The integer type that most values have.
    pub(super) favourite: Type,
}

/// The last few of `items`.
pub(super) fn latest<T>(items: &[T]) -> &[T] {
    &items[items.len().saturating_sub(HORIZON)..]
}

impl<'g> Generator<'g> {
    /// The builder, for making one op.
    pub(super) fn b(&mut self) -> &mut Builder<'g> {
        self.fuel -= 1;
        &mut self.builder
    }

    pub(super) fn ty(&self, value: Value) -> Type {
        value.ty(&self.builder)
    }

    /// Whether the program should grow further.
    pub(super) fn has_fuel(&self) -> bool {
        self.fuel > 0 && !self.choices.is_exhausted()
    }

    /// Whether `features` are on, and then true `eighths` times out of eight.
    pub(super) fn uses(&mut self, features: Features, eighths: u8) -> bool {
        self.style.has(features) && self.choices.odds(eighths)
    }

    /// Runs `emit` with the builder at `point`.
    pub(super) fn at<T>(&mut self, point: InsertPoint, emit: impl FnOnce(&mut Self) -> T) -> T {
        let resume = self.builder.insertion_point();
        self.builder.set_insertion_point(point);
        let made = emit(self);
        self.builder.set_insertion_point(resume);
        made
    }

    /// Runs `emit` outside every loop and branch. It may use constants and arguments only.
    pub(super) fn hoisted<T>(&mut self, emit: impl FnOnce(&mut Self) -> T) -> T {
        let around = self.builder.insertion_block().parent_op(&self.builder);
        match self.frame.entry.ancestor_of(&self.builder, around) {
            Some(outermost) => self.at(InsertPoint::Before(outermost), emit),
            None => emit(self),
        }
    }

    /// Fills `block`, which runs at most `trips` times whenever its op runs.
    pub(super) fn region<T>(
        &mut self,
        block: Block,
        trips: i128,
        fill: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let mut inner = self.frame.place.clone();
        inner.depth += 1;
        inner.trips *= trips.max(1);
        let outer = replace(&mut self.frame.place, inner);
        let (pending, in_scope) = (take(&mut self.frame.pending), self.frame.scope.len());
        let made = self.at(InsertPoint::End(block), fill);
        self.frame.scope.truncate(in_scope);
        (self.frame.place, self.frame.pending) = (outer, pending);
        made
    }

    /// Gives a loop the attribute that the options ask for.
    pub(super) fn mark(&mut self, op: Op) {
        if let Some((name, value)) = self.marker {
            self.builder.set_attribute(op, name, Some(value)).expect("the loop is new");
        }
    }

    /// Lets later ops use `value`.
    pub(super) fn define(&mut self, value: Value, range: Option<Range>) -> Value {
        self.frame.scope.push(Known { value, range });
        value
    }

    /// Lets later ops use `results`, and sees to it that they reach the program's.
    pub(super) fn produce(&mut self, results: &[Value]) {
        for &result in results {
            self.define(result, None);
            self.frame.pending.push(result);
        }
    }

    pub(super) fn range(&self, value: Value) -> Option<Range> {
        if let Some(number) = value.as_constant_int(&self.builder) {
            return Some((number.into(), number.into()));
        }
        let records = latest(&self.frame.scope).iter().rev().chain(latest(&self.frame.invariants));
        records.filter(|known| known.value == value).find_map(|known| known.range)
    }

    /// One of the values in scope that `suits`, if there is any.
    pub(super) fn existing(&mut self, suits: impl Fn(&Self, Known) -> bool) -> Option<Known> {
        let candidates = latest(&self.frame.scope).iter().filter(|&&known| suits(self, known));
        let candidates: SmallVec<[Known; HORIZON]> = candidates.copied().collect();
        self.choices.recent(&candidates)
    }

    pub(super) fn constant(&mut self, value: Attribute) -> Value {
        if let Some(&constant) = self.frame.constants.get(&value) {
            return constant;
        }
        if self.style.local_constants > 0 && self.choices.odds(self.style.local_constants) {
            return arith::constant(self.b(), value);
        }
        let start = InsertPoint::Start(self.frame.entry);
        let constant = self.at(start, |this| arith::constant(this.b(), value));
        self.frame.constants.insert(value, constant);
        constant
    }

    /// The attribute for `number` in `ty`: wrapped, rounded, or in each element.
    pub(super) fn number_attr(&mut self, ty: Type, number: i128) -> Attribute {
        let bits = self.encoder(ty)(number);
        arith::splat_attr(&mut self.builder, ty, bits)
    }

    /// Gives the bits that stand for a number in an element of `ty`. A float is a quarter of it.
    pub(super) fn encoder(&self, ty: Type) -> fn(i128) -> u64 {
        match ty.element_or_self(&self.builder) {
            Type::F32 => |number| (number as i64 as f32 / 4.0).to_bits().into(),
            Type::F64 => |number| (number as i64 as f64 / 4.0).to_bits(),
            _ => |number| number as u64,
        }
    }

    pub(super) fn number(&mut self, ty: Type, number: i128) -> Value {
        let value = self.number_attr(ty, number);
        self.constant(value)
    }

    pub(super) fn index(&mut self, number: i128) -> Value {
        self.number(Type::INDEX, number)
    }

    pub(super) fn is_float(&self, ty: Type) -> bool {
        matches!(ty.element_or_self(&self.builder), Type::F32 | Type::F64)
    }

    /// How an element of `ty` reads as a signed integer.
    pub(super) fn signed(&self, ty: Type) -> InductionType {
        let width = ty.element_or_self(&self.builder).bit_width(&self.builder);
        InductionType { width: width.expect("values are numbers"), unsigned: false }
    }

    /// `range`, unless a value of `ty` would wrap somewhere in it.
    pub(super) fn fitting(&self, ty: Type, range: Range) -> Option<Range> {
        let signed = self.signed(ty);
        (signed.holds(range.0) && signed.holds(range.1)).then_some(range)
    }

    /// An integer type of any width, most often a usual one.
    pub(super) fn fixed_int_type(&mut self) -> Type {
        match self.choices.pick(&[32, 64, 8, 8, 16, 0]) {
            0 => self.builder.int_type(1 + self.choices.below(64) as u32),
            width => self.builder.int_type(width),
        }
    }

    pub(super) fn int_type(&mut self) -> Type {
        match self.choices.below(8) {
            0..6 => self.favourite,
            6 => Type::INDEX,
            _ => self.fixed_int_type(),
        }
    }

    pub(super) fn scalar_type(&mut self) -> Type {
        match self.uses(Features::FLOATS, 1) {
            true => self.choices.pick(&[Type::F32, Type::F64]),
            false => self.int_type(),
        }
    }

    /// The type of a scalar or of a vector.
    pub(super) fn value_type(&mut self) -> Type {
        if !self.uses(Features::VECTORS, 1) {
            return self.scalar_type();
        }
        let (lanes, element) = (self.choices.pick(&[4, 2]), self.element_type());
        self.builder.vector_type(&[lanes], element)
    }

    /// A type that memory and vectors lay out alike.
    pub(super) fn element_type(&mut self) -> Type {
        const USUAL: [Type; 6] = [Type::I8, Type::I16, Type::I32, Type::I64, Type::F32, Type::F64];
        Some(self.scalar_type()).filter(|ty| USUAL.contains(ty)).unwrap_or(Type::I64)
    }
}
