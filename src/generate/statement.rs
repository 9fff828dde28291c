//! The table of statements: when each is possible, and how to emit it.

use super::Features;
use super::choices::Choices;
use super::generator::{Generator, MAX_TRIPS};
use crate::dialect::vector;

/// The deepest that statements nest.
const MAX_DEPTH: usize = 4;

pub(super) struct Rule {
    weight: usize,
    /// How often a program is built around this statement.
    focus: usize,
    pub(super) needs: Features,
    possible: fn(&Generator) -> bool,
    pub(super) emit: fn(&mut Generator),
}

const fn rule(
    [weight, focus]: [usize; 2],
    needs: Features,
    possible: fn(&Generator) -> bool,
    emit: fn(&mut Generator),
) -> Rule {
    Rule { weight, focus, needs, possible, emit }
}

const ALWAYS: Features = Features::empty();
const PARALLEL_MEMORY: Features = Features::PARALLEL_LOOPS.union(Features::MEMORY);

#[rustfmt::skip]
pub(super) const RULES: [Rule; 28] = [
    rule([6, 8], ALWAYS, can_loop, |g| g.single_loop()),
    rule([1, 4], ALWAYS, can_loop, |g| g.nest()),
    rule([1, 5], Features::MEMORY, can_loop, |g| g.memory_nest()),
    rule([1, 4], Features::MEMORY, can_loop, |g| g.sibling_loops()),
    rule([1, 4], Features::TENSORS, can_loop, |g| g.tensor_loop()),
    rule([0, 3], Features::BRANCHES, can_loop, |g| g.branching_loop()),
    rule([0, 2], ALWAYS, can_loop, |g| g.with_traps(Generator::trapping_loop)),
    rule([0, 1], Features::TENSORS, can_loop, |g| g.with_traps(Generator::tensor_loop)),
    rule([1, 2], Features::WHILE_LOOPS, can_loop, |g| g.while_loop(true)),
    rule([1, 2], Features::WHILE_LOOPS, can_loop, |g| g.while_loop(false)),
    rule([1, 3], Features::PARALLEL_LOOPS, can_loop, |g| g.parallel_loops(1)),
    rule([0, 4], PARALLEL_MEMORY, can_loop, |g| g.parallel_loops(2)),
    rule([1, 1], PARALLEL_MEMORY, can_loop, |g| g.forall_on_memory()),
    rule([1, 1], Features::PARALLEL_LOOPS.union(Features::TENSORS), can_loop, |g| {
        g.with_tensor(Generator::forall_on_tensor);
    }),
    rule([5, 1], Features::BRANCHES, can_nest, |g| g.if_op(1)),
    rule([1, 0], Features::BRANCHES, can_nest, |g| g.index_switch()),
    rule([1, 0], Features::BRANCHES, can_nest, |g| g.execute_region()),
    rule([6, 0], ALWAYS, |_| true, |g| g.computation()),
    rule([10, 0], ALWAYS, |g| g.can_write(), |g| g.write()),
    rule([8, 0], ALWAYS, |g| g.can_write(), |g| g.update()),
    rule([2, 0], Features::MEMORY, |g| g.can_read() && g.has_room_for_array(), |g| g.view()),
    rule([1, 0], Features::MEMORY, |g| g.has_room_for_array(), |g| g.scratch()),
    rule([1, 0], Features::MEMORY, |g| g.can_write(), |g| g.copy()),
    rule([8, 0], Features::TENSORS, |g| g.owns_tensor(), |g| g.update_slice()),
    rule([1, 0], Features::TENSORS, |g| g.has_room_for_array(), |g| g.look_up()),
    rule([3, 0], Features::VECTORS, |g| g.can_write(), |g| g.update_vector()),
    rule([2, 0], Features::CALLS, |g| g.can_call(), |g| g.call()),
    rule([2, 0], Features::PRINTS, |g| !g.frame.place.in_parallel, |g| {
        let value = g.value(g.favourite);
        vector::print(g.b(), value);
    }),
];

pub(super) fn can_nest(generator: &Generator) -> bool {
    generator.frame.place.depth < MAX_DEPTH && generator.has_fuel()
}

fn can_loop(generator: &Generator) -> bool {
    can_nest(generator) && generator.frame.place.trips * 3 <= MAX_TRIPS
}

/// The number of the rule that a program is built around. It is the program's first choice.
pub(super) fn draw_focus(choices: &mut Choices, allowed: Features) -> usize {
    let weights =
        RULES.each_ref().map(|rule| rule.focus * usize::from(allowed.contains(rule.needs)));
    choices.weighted(&weights).unwrap_or(0)
}

impl Generator<'_> {
    pub(super) fn statement(&mut self) {
        let weights: [usize; RULES.len()] = std::array::from_fn(|number| {
            let Rule { weight, focus, needs, possible, .. } = RULES[number];
            // At the top of the kernel, loops matter most.
            let weight = weight + if self.frame.place.depth == 0 { 2 * focus } else { 0 };
            weight
                * usize::from(self.style.has(needs) && possible(self))
                * self.style.liking(number)
        });
        match self.choices.weighted(&weights) {
            Some(number) => (RULES[number].emit)(self),
            None => self.computation(),
        }
    }

    /// A few statements, or none.
    pub(super) fn statements(&mut self) {
        let mut odds = 5;
        while self.has_fuel() && self.choices.odds(odds) {
            self.statement();
            odds = if self.fuel > 40 { 5 } else { 3 };
        }
    }

    fn computation(&mut self) {
        let ty = self.value_type();
        let value = self.value(ty);
        self.frame.pending.push(value);
    }
}
