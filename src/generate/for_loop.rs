//! `scf.for`: single loops, perfect nests and siblings, and what they carry.

use smallvec::SmallVec;

use super::Features;
use super::bounds::Counting;
use super::expression::combined;
use super::generator::{Generator, MAX_TRIPS};
use crate::dialect::affine;
use crate::dialect::scf::{self, Bounds, ForOp};
use crate::ir::{AffineExpr, AffineMap, AffineOperator, Type, Value, Values};

/// What a nest is to look like.
#[derive(Clone, Copy)]
struct Plan {
    /// The number of loops.
    depth: usize,
    /// Whether the induction variables must suit subscripts.
    tame: bool,
    /// What the innermost body starts with.
    opening: fn(&mut Generator),
    /// Whether the body holds nothing else, which could keep a transformation from applying.
    bare: bool,
}

impl Plan {
    const SINGLE: Self = Self { depth: 1, tame: false, opening: |_| {}, bare: false };
}

/// The values that a loop or a branch hands on.
pub(super) struct Carried {
    /// The scalars and vectors, followed by the tensors.
    pub(super) values: Values,
    /// The position of each of those tensors among the arrays.
    tensors: SmallVec<[usize; 2]>,
}

impl Carried {
    fn scalars(&self) -> usize {
        self.values.len() - self.tensors.len()
    }
}

impl Generator<'_> {
    pub(super) fn single_loop(&mut self) {
        self.loops(Plan::SINGLE, 6);
    }

    pub(super) fn nest(&mut self) {
        let depth = self.choices.pick(&[2, 2, 2, 3]);
        self.loops(Plan { depth, ..Plan::SINGLE }, 5);
    }

    pub(super) fn memory_nest(&mut self) {
        let depth = self.choices.pick(&[2, 1, 2, 3]);
        self.provide_memrefs(depth.min(2));
        let tame = !self.choices.odds(2);
        let bare = self.choices.odds(self.style.regular / 2);
        self.loops(Plan { depth, tame, opening: |this| this.stencil(), bare }, 1);
    }

    pub(super) fn tensor_loop(&mut self) {
        let (depth, tame) = (self.choices.pick(&[1, 1, 2]), self.choices.odds(4));
        let bare = self.choices.odds(5);
        let plan = Plan { depth, tame, opening: |this| this.update_subset(), bare };
        self.with_tensor(|this, _| this.loops(plan, 1));
    }

    /// A loop around a branch that most often goes the same way in every trip.
    pub(super) fn branching_loop(&mut self) {
        let depth = self.choices.pick(&[1, 1, 1, 2]);
        self.loops(Plan { depth, opening: |this| this.if_op(6), ..Plan::SINGLE }, 6);
    }

    /// Runs `emit` with run-time bounds, and with operands that are valid only if their loop runs.
    pub(super) fn with_traps(&mut self, emit: fn(&mut Self)) {
        let usual = (self.style.traps, self.style.opaque);
        (self.style.traps, self.style.opaque) = (7, 7);
        emit(self);
        (self.style.traps, self.style.opaque) = usual;
    }

    /// A loop that starts with an op that may trap.
    pub(super) fn trapping_loop(&mut self) {
        let opening: fn(&mut Generator) = |this| {
            let value = match this.choices.below(8) {
                5 if this.style.has(Features::AFFINE) => this.affine(Type::INDEX),
                6 | 7 if this.style.has(Features::TENSORS) => return this.look_up(),
                _ => this.division(this.favourite),
            };
            this.produce(&[value]);
        };
        self.loops(Plan { opening, ..Plan::SINGLE }, 6);
    }

    /// Loops with the same bounds, one after another, on the same memory.
    pub(super) fn sibling_loops(&mut self) {
        let depth = self.choices.pick(&[1, 1, 1, 2]);
        self.provide_memrefs(depth);
        let tame = !self.choices.odds(1);
        let bare = self.choices.odds(self.style.regular / 2);
        let plan = Plan { depth, tame, opening: |this| this.stencil(), bare };
        let mut counting = self.planned_bounds(plan);
        for _ in 0..self.choices.pick(&[2, 2, 2, 3]) {
            let carried = self.carried(1);
            let results = self.for_op(counting, plan, &carried);
            self.receive(&carried, &results);
            counting.bounds.unsigned ^= tame && self.choices.odds(self.style.unsigned / 2);
        }
    }

    /// A nest that carries scalars `carries` times out of eight, and whenever it cannot store.
    fn loops(&mut self, plan: Plan, carries: u8) {
        let stores = self.choices.odds(8 - carries);
        if self.style.has(Features::MEMORY) && (stores && !self.can_write() || self.choices.odds(1))
        {
            self.provide_memrefs(1);
        }
        let counting = self.planned_bounds(plan);
        let carried = self.carried(if stores { 0 } else { 8 });
        let results = self.for_op(counting, plan, &carried);
        self.receive(&carried, &results);
    }

    fn planned_bounds(&mut self, plan: Plan) -> Counting {
        if plan.tame { self.tame_bounds(Type::INDEX, false) } else { self.any_bounds() }
    }

    /// Inits: scalars `carries` times out of eight, and the tensors that may change here.
    pub(super) fn carried(&mut self, carries: u8) -> Carried {
        let mut values = self.inits(carries);
        let mut tensors = SmallVec::new();
        for (position, array) in self.frame.place.arrays.iter().enumerate() {
            if array.is_owned_tensor() {
                values.push(array.value);
                tensors.push(position);
            }
        }
        Carried { values, tensors }
    }

    pub(super) fn inits(&mut self, carries: u8) -> Values {
        let mut inits = Values::new();
        if self.can_write() && self.choices.odds(8 - carries) {
            return inits;
        }
        for _ in 0..self.choices.pick(&[1, 1, 1, 2, 2, 3, 4]) {
            let init = match (inits.last(), self.choices.below(4)) {
                (Some(&shared), 0) => shared,
                (Some(&previous), 1 | 2) => self.leaf(self.ty(previous)),
                _ => {
                    let ty = self.value_type();
                    self.leaf(ty)
                }
            };
            inits.push(init);
        }
        inits
    }

    /// Makes the tensors among `values` the current ones, and returns the others.
    fn rebind<'v>(&mut self, carried: &Carried, values: &'v [Value]) -> &'v [Value] {
        let (scalars, tensors) = values.split_at(carried.scalars());
        for (&position, &tensor) in carried.tensors.iter().zip(tensors) {
            self.frame.place.arrays[position].value = tensor;
        }
        scalars
    }

    /// Takes the results of an op that carried values. Now and then a later one stays unused.
    pub(super) fn receive(&mut self, carried: &Carried, results: &[Value]) {
        let scalars = self.rebind(carried, results);
        let is_dropped = scalars.len() > 1 && self.choices.odds(1);
        self.produce(&scalars[..scalars.len() - usize::from(is_dropped)]);
    }

    /// Ends a region with a yield of what follows `old`, and of the current tensors.
    pub(super) fn finish(&mut self, carried: &Carried, old: &[Value]) {
        let mut yielded = self.successors(&old[..carried.scalars()]);
        yielded.extend(carried.tensors.iter().map(|&at| self.frame.place.arrays[at].value));
        scf::yield_values(self.b(), &yielded);
    }

    /// The next value of each of `old`. All that is pending goes into them, or into an array.
    pub(super) fn successors(&mut self, old: &[Value]) -> Values {
        let mut next = Values::new();
        for &value in old {
            let ty = self.ty(value);
            let alike = old.iter().chain(&next).chain(&self.frame.place.counters);
            let alike: Values = alike.copied().filter(|&other| self.ty(other) == ty).collect();
            next.push(match (self.choices.odds(self.style.odd_yields), self.choices.below(4)) {
                (false, _) => self.accumulate(value),
                (true, 0) => self.leaf(ty),
                (true, 1) => self.value(ty),
                (true, _) => self.choices.pick(&alike),
            });
        }
        let is_idle = self.builder.insertion_block().first_op(&self.builder).is_none();
        if self.can_write() && (!self.frame.pending.is_empty() || old.is_empty() && is_idle) {
            self.update();
        }
        next
    }

    fn for_op(&mut self, counting: Counting, plan: Plan, carried: &Carried) -> Values {
        let op = ForOp::create(self.b(), counting.bounds, &carried.values);
        self.mark(*op);
        let iter_args = Values::from_slice(op.iter_args(&self.builder));
        self.region(op.body(&self.builder), counting.trips, |this| {
            for &argument in this.rebind(carried, &iter_args) {
                this.define(argument, None);
            }
            this.frame.place.innermost = Some((*op, counting.bounds));
            this.count(op.induction_var(&this.builder), counting, plan.tame);
            if plan.depth > 1 && this.frame.place.trips * 2 <= MAX_TRIPS {
                let plan = Plan { depth: plan.depth - 1, ..plan };
                let ty = this.ty(counting.bounds.lower);
                let inner = match plan.tame || this.choices.odds(2) {
                    true => this.planned_bounds(plan),
                    false => this.bounds(ty, counting.bounds.unsigned),
                };
                let carried = Carried { values: iter_args, tensors: carried.tensors.clone() };
                let results = this.for_op(inner, plan, &carried);
                scf::yield_values(this.b(), &results);
                return;
            }
            if plan.bare && !plan.tame {
                this.observe_counters();
            }
            (plan.opening)(this);
            if !plan.bare {
                this.statements();
                if !plan.tame {
                    this.observe_counters();
                }
            }
            this.finish(carried, &iter_args);
        });
        Values::from_slice(op.results(&self.builder))
    }

    /// Brings an induction variable into scope: itself or, now and then, only a function of it.
    fn count(&mut self, induction_var: Value, counting: Counting, tame: bool) {
        let mut counter = self.define(induction_var, counting.range);
        match self.choices.below(8) {
            7 if !tame => {
                counter = self.moved(induction_var);
                self.frame.scope.retain(|known| known.value != induction_var);
            }
            6 if self.style.has(Features::AFFINE) => self.tile_size(induction_var, counting),
            _ => {}
        }
        self.frame.place.counters.push(counter);
    }

    /// The size of this trip's tile, as a tiled loop computes it.
    fn tile_size(&mut self, induction_var: Value, counting: Counting) {
        use AffineExpr::{Constant, Dim, Symbol};
        let Bounds { upper, step, .. } = counting.bounds;
        let is_small = counting.range.is_some_and(|(min, max)| min > -1 << 30 && max < 1 << 30);
        let step = step.as_constant_int(&self.builder).filter(|&step| step > 1);
        if let Some(step) = step.filter(|_| is_small && self.ty(upper) == Type::INDEX) {
            let negated = combined(AffineOperator::Mul, Dim(0), Constant(-1));
            let results = vec![Constant(step), combined(AffineOperator::Add, negated, Symbol(0))];
            let map = AffineMap { dims: 1, symbols: 1, results };
            let size = affine::min(self.b(), map, &[induction_var, upper]);
            self.produce(&[size]);
        }
    }

    /// Makes the results depend on most of the nearest induction variables.
    pub(super) fn observe_counters(&mut self) {
        for &counter in self.frame.place.counters.iter().rev().take(2) {
            if !self.choices.odds(2) {
                self.frame.pending.push(counter);
            }
        }
    }
}
