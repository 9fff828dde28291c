//! `scf.parallel` and `scf.forall`, whose iterations never race.
//!
//! A loop writes one array. Each iteration has a cell of it to itself or, where the induction
//! variables do not fit its shape, adds to it atomically. What may overlap that array is out of
//! reach, and the other arrays are only read.

use smallvec::SmallVec;

use super::Features;
use super::array::Access;
use super::bounds::Counting;
use super::expression::Binary;
use super::generator::{Generator, MAX_TRIPS};
use crate::dialect::scf::{self, Bounds, ForallOp, MixedBounds, ParallelOp};
use crate::dialect::{Mixed, MixedList, Slice, arith, tensor};
use crate::ir::{Type, Value, Values};

type Dimensions = SmallVec<[Counting; 3]>;

fn total_trips(dimensions: &[Counting]) -> i128 {
    dimensions.iter().map(|counting| counting.trips.max(1)).product()
}

impl Generator<'_> {
    fn dimensions(&mut self, rank: usize, tame: bool) -> Dimensions {
        let (outer, mut dimensions) = (self.frame.place.trips, Dimensions::new());
        while dimensions.len() < rank && self.frame.place.trips * 2 <= MAX_TRIPS {
            dimensions.push(match tame {
                true => self.tame_bounds(Type::INDEX, false),
                false => self.bounds(Type::INDEX, false),
            });
            self.frame.place.trips = outer * total_trips(&dimensions);
        }
        self.frame.place.trips = outer;
        dimensions
    }

    /// `count` parallel loops with the same bounds.
    pub(super) fn parallel_loops(&mut self, count: usize) {
        let rank = self.choices.pick(&[1, 1, 1, 2, 2, 2, 3]);
        let stores = count > 1 || self.uses(Features::MEMORY, 5);
        if stores {
            self.provide_memrefs(rank.min(2));
        }
        let tame = count > 1 && !self.choices.odds(1);
        let dimensions = self.dimensions(rank, tame);
        let bounds: SmallVec<[Bounds; 3]> = dimensions.iter().map(|each| each.bounds).collect();
        for _ in 0..count {
            let reductions =
                if stores { self.choices.pick(&[0, 0, 0, 1]) } else { 1 + self.choices.below(2) };
            let inits: Values = (0..reductions)
                .map(|_| {
                    let ty = self.int_type();
                    self.leaf(ty)
                })
                .collect();
            let op = ParallelOp::create(self.b(), &bounds, &inits);
            self.mark(*op);
            let counters = Values::from_slice(op.induction_vars(&self.builder));
            self.region(op.body(&self.builder), total_trips(&dimensions), |this| {
                this.iteration(&counters, &dimensions, stores);
                this.reduce(&inits);
            });
            self.produce(&Values::from_slice(op.results(&self.builder)));
        }
    }

    /// Ends a parallel body with reductions whose results do not depend on the order.
    fn reduce(&mut self, inits: &[Value]) {
        use arith::*;
        let mut values = Values::new();
        for &init in inits {
            self.observe_counters();
            values.push(self.digest(self.ty(init)));
        }
        let combine: Binary = self.choices.pick(&[addi, addi, addi, xori, muli, maxsi, minui]);
        scf::reduce(self.b(), &values, |b, _, lhs, rhs| combine(b, lhs, rhs));
    }

    /// The body of a parallel loop, without its terminator.
    fn iteration(&mut self, counters: &[Value], dimensions: &[Counting], stores: bool) {
        for (&counter, counting) in counters.iter().zip(dimensions) {
            self.define(counter, counting.range);
            self.frame.place.counters.push(counter);
        }
        self.frame.place.in_parallel = true;
        let target = self.array(|array| stores && !array.is_tensor && array.access == Access::Full);
        let target = target.map(|at| (at, self.frame.place.arrays[at].clone()));
        for array in &mut self.frame.place.arrays {
            let overlaps = target.as_ref().is_some_and(|(_, target)| target.overlaps(array));
            array.access = match array.access {
                Access::Atomic => Access::Atomic,
                Access::Full | Access::Read if !overlaps => Access::Read,
                _ => Access::None,
            };
        }
        if let Some((at, array)) = target {
            self.frame.place.arrays[at].access = match self.own_cell(&array.shape, counters) {
                Some(cell) => Access::Cell(cell),
                None if self.is_float(array.element) => Access::Read,
                None => Access::Atomic,
            };
            self.observe_counters();
            self.stencil();
        }
        if !self.choices.odds(self.style.fills) {
            self.statements();
        }
        if self.can_write() && !self.frame.pending.is_empty() {
            self.update();
        }
    }

    /// Subscripts into `shape` that differ between any two iterations, if there are such.
    fn own_cell(&mut self, shape: &[i128], counters: &[Value]) -> Option<Values> {
        let mut counters = Values::from_slice(counters);
        if self.choices.odds(2) && !self.choices.odds(self.style.regular) {
            counters.reverse();
        }
        let fit = counters.iter().zip(shape).all(|(&counter, &size)| self.fits(counter, size));
        (fit && counters.len() <= shape.len()).then(|| {
            let subscript = |(axis, &size)| match counters.get(axis) {
                Some(&counter) => self.fitted(counter, size),
                None => self.index(size - 1),
            };
            shape.iter().enumerate().map(subscript).collect()
        })
    }

    fn forall(&mut self, dimensions: &[Counting], outputs: &[Value]) -> (ForallOp, Values) {
        let is_static = !self.choices.odds(2);
        let mixed = |value| {
            if is_static { Mixed::Dynamic(value).folded(&self.builder) } else { value.into() }
        };
        let bounds = dimensions.iter().map(|counting| {
            let [lower, upper, step] = counting.bounds.values().map(mixed);
            MixedBounds { lower, upper, step }
        });
        let bounds: SmallVec<[_; 3]> = bounds.collect();
        let op = ForallOp::create(self.b(), &bounds, outputs);
        self.mark(*op);
        (op, Values::from_slice(op.induction_vars(&self.builder)))
    }

    pub(super) fn forall_on_memory(&mut self) {
        let rank = self.choices.pick(&[1, 1, 2]);
        self.provide_memrefs(rank);
        let dimensions = self.dimensions(rank, false);
        let (op, counters) = self.forall(&dimensions, &[]);
        self.region(op.body(&self.builder), total_trips(&dimensions), |this| {
            this.iteration(&counters, &dimensions, true);
            scf::in_parallel(this.b(), |_| {});
        });
    }

    /// A forall in which each iteration changes one element of a shared tensor.
    pub(super) fn forall_on_tensor(&mut self, at: usize) {
        let array = self.frame.place.arrays[at].clone();
        let rank = 1 + self.choices.below(array.shape.len());
        let dimensions = self.dimensions(rank, true);
        let (op, counters) = self.forall(&dimensions, &[array.value]);
        let shared = op.shared_outs(&self.builder)[0];
        self.region(op.body(&self.builder), total_trips(&dimensions), |this| {
            this.frame.place.arrays[at].access = Access::None;
            this.iteration(&counters, &dimensions, false);
            let cell = this.own_cell(&array.shape, &counters).expect("tame counters fit a tensor");
            let offsets: MixedList = cell.iter().map(|&subscript| subscript.into()).collect();
            let place = Slice::contiguous(&offsets, &MixedList::from_elem(1.into(), cell.len()));
            let origin = Values::from_elem(this.index(0), cell.len());
            let slice = tensor::extract_slice(this.b(), shared, &place);
            let old = tensor::extract(this.b(), slice, &origin);
            this.observe_counters();
            let new = this.accumulate(old);
            let slice = tensor::insert(this.b(), new, slice, &origin);
            scf::in_parallel(this.b(), |b| {
                tensor::parallel_insert_slice(b, slice, shared, &place);
            });
        });
        self.replace_contents(at, Some(op.result(&self.builder, 0)));
    }
}
