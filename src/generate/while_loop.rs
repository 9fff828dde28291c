//! `scf.while`. Each has a counter that ends it; a plain one is an `scf.for` in disguise.

use super::Features;
use super::bounds::{Counting, less_than};
use super::expression::Binary;
use super::generator::Generator;
use crate::dialect::arith::{self, CmpIPredicate};
use crate::dialect::scf::{self, Bounds, WhileOp};
use crate::ir::{Block, Type, Types, Value, Values};

/// How a counter goes from `bounds.lower` until `predicate` fails against `bounds.upper`.
struct Counter {
    counting: Counting,
    predicate: CmpIPredicate,
    advance: Binary,
}

impl Generator<'_> {
    fn while_counter(&mut self) -> Counter {
        let kind = self.choices.below(8);
        let mut counting = match kind {
            5 => self.tame_bounds(self.favourite, false),
            6 => self.wrapping_bounds(),
            _ => self.any_bounds(),
        };
        let bounds = counting.bounds;
        if kind == 5 {
            counting.bounds = Bounds { lower: bounds.upper, upper: bounds.lower, ..bounds };
            counting.range = counting.range.map(|(min, max)| (min, max + 1));
            return Counter { counting, predicate: CmpIPredicate::Sgt, advance: arith::subi };
        }
        // Unlike an `scf.for`, a while loop that does not run may have any step.
        if let Some(step) = bounds.step.as_constant_int(&self.builder).filter(|_| kind == 7) {
            counting.bounds.step =
                self.if_not_empty(bounds, self.ty(bounds.step), [step.into(), 0]);
        }
        Counter { counting, predicate: less_than(bounds), advance: arith::addi }
    }

    /// A counter that steps down until it wraps around to above its upper bound.
    fn wrapping_bounds(&mut self) -> Counting {
        let numbers = [
            self.choices.between(-9, 9),
            self.choices.between(1, 60),
            -self.choices.between(30, 64),
        ];
        let [lower, upper, step] = numbers.map(|number| self.number(Type::I8, number));
        Counting { bounds: Bounds::new(lower, upper, step), range: None, trips: 5 }
    }

    pub(super) fn while_loop(&mut self, is_plain: bool) {
        let Counter { counting, predicate, advance } = self.while_counter();
        let mut inits = self.inits(6);
        let (carried, slot) = (inits.len(), self.choices.below(inits.len() + 1));
        inits.insert(slot, counting.bounds.lower);
        // The loop's results come in another order than its inits, and one may come twice.
        let mut order: Vec<usize> = (0..=carried).collect();
        if !is_plain || self.choices.odds(1) {
            order.rotate_left(self.choices.below(carried + 1));
        }
        if !is_plain && self.choices.odds(4) {
            order.push(self.choices.below(carried + 1));
        }
        let types: Types = order.iter().map(|&at| self.ty(inits[at])).collect();
        let op = WhileOp::create(self.b(), &inits, &types);
        self.mark(*op);

        self.loop_block(op.before_block(&self.builder), counting.trips + 1, |this, mut values| {
            let (counter, limit) = (values.remove(slot), counting.bounds.upper);
            let goes_on = match this.choices.odds(2) {
                true => arith::cmpi(this.b(), predicate.swapped(), limit, counter),
                false => arith::cmpi(this.b(), predicate, counter, limit),
            };
            if !is_plain {
                values = this.before_statements(goes_on, &values);
            }
            values.insert(slot, counter);
            let forwarded: Values = order.iter().map(|&at| values[at]).collect();
            scf::condition(this.b(), goes_on, &forwarded);
        });
        self.loop_block(op.after_block(&self.builder), counting.trips, |this, arguments| {
            let mut values = inits.clone();
            order
                .iter()
                .zip(&arguments)
                .take(carried + 1)
                .for_each(|(&at, &value)| values[at] = value);
            this.frame.pending.extend_from_slice(&arguments[carried + 1..]);
            let counter = this.define(values.remove(slot), counting.range);
            this.frame.place.counters.push(counter);
            this.statements();
            this.observe_counters();
            let mut yielded = this.successors(&values);
            yielded.insert(slot, advance(this.b(), counter, counting.bounds.step));
            scf::yield_values(this.b(), &yielded);
        });
        self.produce(&Values::from_slice(op.results(&self.builder)));
    }

    fn loop_block(&mut self, block: Block, trips: i128, fill: impl FnOnce(&mut Self, Values)) {
        let arguments = Values::from_slice(block.arguments(&self.builder));
        self.region(block, trips, |this| {
            this.freeze_tensors();
            for &argument in &arguments {
                this.define(argument, None);
            }
            fill(this, arguments);
        });
    }

    /// Work that comes before the test takes effect, often under that same test.
    fn before_statements(&mut self, goes_on: Value, values: &[Value]) -> Values {
        if !self.uses(Features::BRANCHES, 4) {
            self.statements();
            return self.successors(values);
        }
        let types: Types = self.builder.types_of(values).collect();
        let op = scf::IfOp::create(self.b(), goes_on, &types, true);
        for arm in 0..2 {
            self.region(op.body(&self.builder, arm), 1, |this| {
                let yielded = if arm == 0 {
                    this.successors(values)
                } else {
                    types.iter().map(|&ty| this.leaf(ty)).collect()
                };
                scf::yield_values(this.b(), &yielded);
            });
        }
        Values::from_slice(op.results(&self.builder))
    }
}
