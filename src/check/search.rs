//! Choosing the inputs of one function.
//!
//! The search first looks for sizes with which the function returns. It then goes through a list
//! of variations on that input: other values, overlapping buffers, empty and longer loops, and
//! what the hints suggest. Last, it changes at random the inputs that have reached new code.
//! Its budget is counted in steps, never in time, so that it always goes the same way.

use std::ops::ControlFlow;

use rustc_hash::FxHashSet;

use super::choice::{Chooser, Scale};
use super::difference::Difference;
use super::hints::Hints;
use super::input::Input;
use super::pairing::Pair;
use super::tally::Tally;
use super::trial::{Bench, Doubt, Outcome, Trial};
use super::{FunctionReport, Side, Verdict, explain, shrink};
use crate::interp::{Fault, Limit, Stop, hash};

/// How many times the usual number of inputs a function may get.
const STRETCH: usize = 8;

/// The steps that a function may use up for each input that it is to get.
const WORK_PER_INPUT: u64 = 400_000;

/// The fuel of a run before any has been seen to need more.
const FIRST_FUEL: u64 = 40_000;

/// The fuel beyond the usual need never falls below this, however many runs exhaust it.
const LEAST_SLACK: u64 = 2_000;

/// Ends with a difference, or with none once the budget is spent.
type Flow<T = ()> = ControlFlow<Option<(Input, Difference)>, T>;

struct Search<'a, 'm> {
    bench: &'a mut Bench<'m>,
    pair: &'a Pair,
    tally: Tally<'m>,
    attempts: usize,
    work: u64,
    /// Most runs get fuel for a few times the steps of the longest one so far, and some slack. An
    /// input with a huge bound then costs little.
    usual_steps: u64,
    slack: u64,
    /// The fuel for a second try at a run that ran out in new code: if its input is modest, and if
    /// not. Each falls quickly when it is spent in vain.
    reserves: [u64; 2],
    /// The inputs on which another seed changes nothing.
    tried: FxHashSet<u64>,
    /// The inputs that reached new code.
    pool: Vec<Input>,
    has_answers: bool,
    has_floats_loose: bool,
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
    let mut search = Search {
        bench,
        pair,
        tally: Tally::new(modules),
        attempts: 0,
        work: 0,
        usual_steps: 0,
        slack: if pair.parameters.is_empty() { fuel } else { FIRST_FUEL },
        reserves: [fuel, fuel / 32],
        tried: FxHashSet::default(),
        pool: Vec::new(),
        has_answers: false,
        has_floats_loose: false,
    };
    let flow =
        if pair.parameters.is_empty() { search.vary_seed() } else { search.vary_arguments() };
    let verdict = flow.break_value().flatten().map(|found| {
        search.tally.inputs += 1;
        let (input, difference) = shrink::shrink(search.bench, pair, found);
        Verdict::Differs(Box::new(explain::counterexample(modules, pair, input, &difference)))
    });
    search.tally.report(pair, verdict)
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
        let input = || Input { arguments: Vec::new(), seed: 0 };
        self.attempt(input())?;
        let module = self.bench.modules[0];
        let is_told = self.has_answers
            || self.pair.ops[0].walk(module).any(|op| op.is_opaque(module) && op.is_used(module));
        (self.has_answers, self.slack) = (is_told, FIRST_FUEL);
        self.tried.clear();
        while is_told && self.attempts < self.bench.options.inputs {
            self.attempt(input())?;
        }
        Flow::Continue(())
    }

    fn vary_arguments(&mut self) -> Flow {
        let hints = Hints::new(self.bench.modules, self.pair, &mut self.bench.symbols);
        let mut chooser = Chooser::new(&self.pair.parameters, hints, self.bench.options);
        let scale = self.calibrate(&mut chooser)?;
        let usual = self.bench.options.inputs;
        for variation in chooser.variations(scale) {
            // The variations are the likeliest inputs to show something, so they may overrun.
            if self.attempts >= usual.saturating_mul(STRETCH / 2) {
                break;
            }
            let input = chooser.vary(scale, variation);
            self.attempt(input)?;
        }
        let planned = self.attempts.max(usual / 2);
        loop {
            for _ in 0..usual.div_ceil(2) {
                let mut input = chooser.random(scale, &self.pool);
                if self.tally.doubts_rounding() && self.attempts.is_multiple_of(2) {
                    chooser.make_exact(&mut input);
                }
                self.attempt(input)?;
            }
            if self.attempts >= planned + usual / 2 && !self.tally.wants_more() {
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
        let options = self.bench.options;
        let budget = WORK_PER_INPUT.saturating_mul(options.inputs as u64);
        // A few inputs are tried however long each takes.
        let is_spent =
            self.work > budget && (self.attempts >= 4 || self.work > budget.max(options.fuel));
        if is_spent || self.attempts >= options.inputs.saturating_mul(STRETCH) {
            return Flow::Break(None);
        }
        input.seed = options.seed.wrapping_add(self.attempts as u64);
        self.attempts += 1;
        let key = hash(&input.arguments);
        if self.tried.contains(&key) {
            return Flow::Continue(Ending::Undefined);
        }
        let trial = self.judge(&input);
        self.has_answers |= trial.has_answers;
        self.has_floats_loose |= !trial.looseness[0].is_empty();
        if !self.has_answers && input.ignores_seed() {
            self.tried.insert(key);
        }
        let ending = match trial.outcome {
            Outcome::Differs(difference) => return Flow::Break(Some((input, difference))),
            Outcome::Doubt(ref doubt) if doubt.is_undefined() => Ending::Undefined,
            Outcome::Doubt(Doubt::Stopped(Side::Before, _) | Doubt::Unmade(_)) => Ending::Other,
            _ => Ending::Returned,
        };
        if ending == Ending::Returned && (self.pool.is_empty() || self.tally.is_new(&trial)) {
            self.usual_steps = self.usual_steps.max(trial.steps);
            if self.pool.len() < options.inputs {
                self.pool.push(input);
            }
        }
        self.tally.add(trial);
        Flow::Continue(ending)
    }

    fn judge(&mut self, input: &Input) -> Trial {
        let watch_rounding = self.has_floats_loose && input.is_whole(&self.pair.parameters);
        let fuel = self.usual_steps.saturating_mul(4).saturating_add(self.slack);
        let fuel = fuel.min(self.bench.options.fuel);
        let trial = self.bench.judge(self.pair, input, fuel, watch_rounding);
        self.work += trial.work;
        if !is_starved(&trial) {
            return trial;
        }
        self.slack = LEAST_SLACK.max(self.slack / 2);
        let reserve = &mut self.reserves[usize::from(self.attempts > 1 && !input.is_modest())];
        if *reserve <= fuel || !self.tally.is_new(&trial) {
            *reserve /= if *reserve == fuel { 8 } else { 1 };
            return trial;
        }
        let trial = self.bench.judge(self.pair, input, *reserve, watch_rounding);
        match is_starved(&trial) {
            true => *reserve /= 8,
            false => self.work += trial.work,
        }
        trial
    }
}
