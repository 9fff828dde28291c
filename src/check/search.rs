//! Choosing the inputs of one function.
//!
//! The search first looks for sizes with which the function returns. It then goes through a list
//! of variations on that input: other values, overlapping buffers, empty and longer loops, and
//! what the hints suggest. Last, it changes at random the inputs that have reached new code.

use std::ops::ControlFlow;

use rustc_hash::FxHashSet;

use super::budget::Budget;
use super::choice::{Chooser, Scale};
use super::difference::Difference;
use super::hints::Hints;
use super::input::Input;
use super::pairing::Pair;
use super::tally::Tally;
use super::trial::{Bench, Doubt, Outcome, Trial};
use super::{FunctionReport, Remedy, Side, explain, shrink};
use crate::interp::{Fault, Limit, Stop, hash};

/// Ends with a difference, or with none once the budget is spent.
type Flow<T = ()> = ControlFlow<Option<(Input, Difference)>, T>;

struct Search<'a, 'm> {
    bench: &'a mut Bench<'m>,
    pair: &'a Pair,
    tally: Tally<'m>,
    budget: Budget<'m>,
    /// The inputs on which another seed changes nothing.
    tried: FxHashSet<u64>,
    /// The inputs that reached new code.
    pool: Vec<Input>,
    /// Whether the function uses what unknown ops return.
    has_answers: bool,
    /// Whether a run of the first program has been loose.
    is_loose: bool,
}

/// How the first program ended.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Ending {
    Returned,
    Undefined,
    Other,
}

pub(super) fn search(bench: &mut Bench<'_>, pair: &Pair) -> FunctionReport {
    let (modules, fuel) = (bench.modules, bench.options.fuel);
    let least = bench.costs.least_steps(modules[0], pair.ops[0]);
    if least > fuel {
        let reason = format!("before, it takes at least {least} steps, and the limit is {fuel}");
        return FunctionReport::unchecked(&pair.names[0], Remedy::Fuel.of(reason));
    }
    let budget = Budget::new(bench.options, least);
    let mut search = Search {
        bench,
        pair,
        tally: Tally::new(modules),
        budget,
        tried: FxHashSet::default(),
        pool: Vec::new(),
        has_answers: false,
        is_loose: false,
    };
    let flow =
        if pair.parameters.is_empty() { search.vary_seed() } else { search.vary_arguments() };
    let found = flow.break_value().flatten().map(|found| {
        search.tally.inputs += 1;
        let (input, difference) = shrink::shrink(search.bench, pair, found);
        explain::counterexample(modules, pair, input, &difference)
    });
    search.tally.report(pair, found)
}

fn is_starved(trial: &Trial) -> bool {
    matches!(
        trial.outcome,
        Outcome::Doubt(Doubt::Stopped(
            Side::Before,
            Stop { fault: Fault::Limit(Limit::Fuel | Limit::Elements), .. }
        ))
    )
}

impl Search<'_, '_> {
    /// A function without arguments runs once, unless unknown ops tell it what to do.
    fn vary_seed(&mut self) -> Flow {
        let module = self.bench.modules[0];
        self.has_answers =
            self.pair.ops[0].walk(module).any(|op| op.is_opaque(module) && op.is_used(module));
        loop {
            self.attempt(Input { arguments: Vec::new(), seed: 0 })?;
            if !self.has_answers || self.budget.attempts >= self.bench.options.inputs {
                return Flow::Continue(());
            }
        }
    }

    fn vary_arguments(&mut self) -> Flow {
        let hints = Hints::new(self.bench.modules, self.pair, &mut self.bench.symbols);
        let mut chooser = Chooser::new(&self.pair.parameters, hints, self.bench.options);
        let scale = self.calibrate(&mut chooser)?;
        for variation in chooser.variations(scale) {
            if self.budget.admits_planned() {
                self.attempt(chooser.vary(scale, variation))?;
            }
        }
        let usual = self.bench.options.inputs;
        loop {
            for _ in 0..usual.div_ceil(2) {
                let mut input = chooser.random(scale, &self.pool);
                if self.tally.doubts_rounding() && self.budget.attempts.is_multiple_of(2) {
                    chooser.make_exact(&mut input);
                }
                self.attempt(input)?;
            }
            if self.budget.attempts >= usual && !self.tally.wants_more() {
                return Flow::Continue(());
            }
        }
    }

    /// Finds sizes with which the first program returns.
    fn calibrate(&mut self, chooser: &mut Chooser<'_>) -> Flow<Scale> {
        for count in Scale::COUNTS {
            for scale in chooser.scales(count) {
                match self.attempt(chooser.typical(scale))? {
                    Ending::Returned => return Flow::Continue(scale),
                    Ending::Undefined => {}
                    Ending::Other => break,
                }
            }
        }
        Flow::Continue(Scale::new(Scale::COUNTS[0]))
    }

    fn attempt(&mut self, mut input: Input) -> Flow<Ending> {
        if self.budget.is_spent() {
            return Flow::Break(None);
        }
        input.seed = self.bench.options.seed.wrapping_add(self.budget.attempts as u64);
        // The first input may be one that the user replays.
        let is_modest = self.budget.attempts == 0 || input.is_modest();
        self.budget.attempts += 1;
        let key = hash(&input.arguments);
        if self.tried.contains(&key) {
            return Flow::Continue(Ending::Undefined);
        }
        let trial = self.judge(&input, is_modest);
        self.has_answers |= trial.has_answers;
        self.is_loose |= !trial.looseness[0].is_empty();
        if !self.has_answers && input.ignores_seed() {
            self.tried.insert(key);
        }
        let ending = match trial.outcome {
            Outcome::Differs(difference) => return Flow::Break(Some((input, difference))),
            Outcome::Doubt(ref doubt) if doubt.is_undefined() => Ending::Undefined,
            Outcome::Doubt(Doubt::Stopped(Side::Before, _) | Doubt::Unmade(_)) => Ending::Other,
            _ => Ending::Returned,
        };
        if ending == Ending::Returned && self.tally.is_new(&trial) {
            self.budget.expect(trial.steps);
            self.pool.push(input);
        }
        self.tally.add(trial, is_modest);
        Flow::Continue(ending)
    }

    fn judge(&mut self, input: &Input, is_modest: bool) -> Trial {
        let watch_rounding = self.is_loose && input.is_whole(&self.pair.parameters);
        let trial = self.bench.judge(self.pair, input, self.budget.fuel(), watch_rounding);
        self.budget.spend(trial.work);
        let reserve = is_starved(&trial).then(|| self.budget.starve(is_modest)).flatten();
        let Some(fuel) = reserve.filter(|_| self.tally.is_new(&trial)) else { return trial };
        let trial = self.bench.judge(self.pair, input, fuel, watch_rounding);
        match is_starved(&trial) {
            true => self.budget.starve_again(is_modest),
            false => self.budget.spend(trial.work),
        }
        trial
    }
}
