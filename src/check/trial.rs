//! Running both programs on one input, and judging the two runs.

use std::collections::BTreeSet;

use super::cost::Costs;
use super::difference::{Comparison, Difference, Mismatch, Place, pair_allocations};
use super::input::{Call, Input};
use super::pairing::{Globals, Pair};
use super::{Options, Side};
use crate::interp::{
    self, Datum, Fault, Global, Interpreter, Limit, Looseness, Run, ScalarKind, Stop,
};
use crate::ir::{Block, Module, SymbolTables};

/// The second program may take this many times the steps of the first, and [`GRACE`] more.
const SLOWDOWN: u64 = 100;
const GRACE: u64 = 1_000_000;

/// Making and comparing this many cells of arguments takes about as long as a step.
const CELLS_PER_STEP: u64 = 2;

/// An element takes about as long as a step, so this keeps a run's time in line with its fuel.
const ELEMENTS_PER_STEP: u64 = 3;

/// About how long a run took, in steps.
fn work(run: &Run) -> u64 {
    run.steps + ELEMENTS_PER_STEP * run.element_steps
}

/// What one input showed.
pub(super) enum Outcome {
    Agrees,
    Differs(Difference),
    Doubt(Doubt),
}

/// Why an input showed nothing.
pub(super) enum Doubt {
    /// The input cannot be made.
    Unmade(Fault),
    /// A run did not return, and that is not held against the second program.
    Stopped(Side, Stop),
    /// The runs differ, but other runs of the first program may too.
    Loose(Looseness, Difference),
    /// Nothing but poison was seen.
    Unobserved,
    /// Nothing was seen other than allocations, and those cannot be paired.
    Unpaired,
}

pub(super) struct Trial {
    pub(super) outcome: Outcome,
    /// The blocks that ran on each side.
    pub(super) blocks: [Vec<Block>; 2],
    pub(super) looseness: [Looseness; 2],
    /// The steps of the first run.
    pub(super) steps: u64,
    /// The cost of the whole trial, in steps.
    pub(super) work: u64,
    /// Whether neither run rounded. That is only looked for on request.
    pub(super) is_exact: bool,
    /// Whether events gave results, which another seed changes.
    pub(super) has_answers: bool,
}

/// Two modules, and interpreters that keep their translated code from one trial to the next.
pub(super) struct Bench<'m> {
    pub(super) modules: [&'m Module; 2],
    pub(super) options: &'m Options,
    pub(super) symbols: [SymbolTables; 2],
    pub(super) costs: Costs,
    globals: &'m Globals,
    interpreters: Vec<(interp::Options, [Interpreter<'m>; 2])>,
}

impl<'m> Bench<'m> {
    pub(super) fn new(
        modules: [&'m Module; 2],
        globals: &'m Globals,
        options: &'m Options,
    ) -> Self {
        let (symbols, costs, interpreters) = Default::default();
        Self { modules, options, symbols, costs, globals, interpreters }
    }

    /// Judges `input`. With `watch_rounding` the runs are slower, and tell whether they are exact.
    pub(super) fn judge(
        &mut self,
        pair: &Pair,
        input: &Input,
        fuel: u64,
        watch_rounding: bool,
    ) -> Trial {
        let watched = interp::Options {
            detect_races: true,
            record_blocks: true,
            observe_allocations: self.options.observe_allocations,
            watch_rounding,
            ..Default::default()
        };
        let mut trial = self.attempt(pair, input, fuel, watched);
        if let Outcome::Doubt(Doubt::Unpaired) = trial.outcome {
            // The buffers were filled differently, so only runs without that can be compared.
            let work = trial.work;
            let unfilled = interp::Options { observe_allocations: false, ..watched };
            trial = self.attempt(pair, input, fuel, unfilled);
            trial.work += work;
            if let Outcome::Doubt(doubt @ Doubt::Unobserved) = &mut trial.outcome {
                *doubt = Doubt::Unpaired;
            }
        }
        match trial.outcome {
            Outcome::Doubt(Doubt::Loose(looseness, _))
                if !watch_rounding && !looseness.contains(Looseness::ORDER) =>
            {
                let again = self.judge(pair, input, fuel, true);
                Trial { work: trial.work + again.work, ..again }
            }
            _ => trial,
        }
    }

    fn attempt(
        &mut self,
        pair: &Pair,
        input: &Input,
        fuel: u64,
        watched: interp::Options,
    ) -> Trial {
        let mut trial = Trial {
            outcome: Outcome::Agrees,
            blocks: Default::default(),
            looseness: Default::default(),
            steps: 0,
            work: 1,
            is_exact: false,
            has_answers: false,
        };
        let Call { arguments, memory, cells } = match input.call(self.modules[0], &pair.parameters)
        {
            Ok(call) => call,
            Err(fault) => return Trial { outcome: Outcome::Doubt(Doubt::Unmade(fault)), ..trial },
        };
        let place = self.interpreters.iter().position(|(options, _)| *options == watched);
        let place = place.unwrap_or_else(|| {
            self.interpreters.push((watched, self.modules.map(|it| Interpreter::new(it, watched))));
            self.interpreters.len() - 1
        });
        let [first, second] = &mut self.interpreters[place].1;
        (first.seed, second.seed, first.limits.fuel) = (input.seed, input.seed, fuel);
        first.limits.elements_per_step = ELEMENTS_PER_STEP;
        second.limits.elements_per_step = ELEMENTS_PER_STEP;

        let mut before = first.run(pair.ops[0], &arguments[0], memory.clone());
        trial.steps = before.steps + before.element_steps;
        trial.work += work(&before) + cells as u64 / CELLS_PER_STEP;
        trial.blocks[0] = std::mem::take(&mut before.blocks);
        trial.has_answers = before.events.iter().any(|it| it.op.is_used(self.modules[0]));
        if let Err(stop) = before.outcome {
            return Trial { outcome: Outcome::Doubt(Doubt::Stopped(Side::Before, stop)), ..trial };
        }

        second.limits.fuel = trial.steps.saturating_mul(SLOWDOWN).saturating_add(GRACE);
        // Endless recursion is to run out of fuel, as an endless loop does.
        second.limits.call_depth = usize::MAX;
        let mut after = second.run(pair.ops[1], &arguments[1], memory);
        trial.work += work(&after);
        trial.blocks[1] = std::mem::take(&mut after.blocks);
        trial.looseness = [before.looseness, after.looseness];
        let is_exact = |(parameter, argument): (&super::input::Parameter, &Datum)| {
            argument.as_scalar().flatten().is_none_or(|bits| parameter.kind.is_exact(bits))
        };
        trial.is_exact = !before.may_have_rounded
            && !after.may_have_rounded
            && pair.parameters.iter().zip(&arguments[0]).all(is_exact);

        let Some(allocations) = pair_allocations(self.modules, [&before, &after]) else {
            return Trial { outcome: Outcome::Doubt(Doubt::Unpaired), ..trial };
        };
        let looseness = before.looseness;
        let mut comparison = Comparison {
            modules: self.modules,
            tolerance: self.options.float_tolerance,
            ignores_zero_sign: looseness.contains(Looseness::FAST_MATH),
            has_observed: false,
        };
        let compared = (|| {
            comparison.events([&before, &after])?;
            comparison.results_and_arguments(pair, &arguments[0], [&before, &after])?;
            self.compare_globals(place, &mut comparison, [&mut before, &mut after])?;
            comparison.allocations(&allocations, [&before, &after])
        })();
        let is_firm =
            looseness.is_empty() || (trial.is_exact && !looseness.contains(Looseness::ORDER));
        trial.outcome = match compared {
            Ok(()) if comparison.has_observed => Outcome::Agrees,
            Ok(()) => Outcome::Doubt(Doubt::Unobserved),
            Err(Difference::Stopped(stop))
                if !matches!(stop.fault, Fault::Undefined(_) | Fault::Limit(Limit::Fuel)) =>
            {
                Outcome::Doubt(Doubt::Stopped(Side::After, stop))
            }
            Err(difference) if is_firm => Outcome::Differs(difference),
            Err(difference) => Outcome::Doubt(Doubt::Loose(looseness, difference)),
        };
        trial
    }

    /// Compares the globals that either run used.
    fn compare_globals(
        &self,
        interpreters: usize,
        comparison: &mut Comparison<'_>,
        mut runs: [&mut Run; 2],
    ) -> Result<(), Difference> {
        let used = runs.iter().zip(&self.globals.places);
        let used =
            used.flat_map(|(run, places)| run.globals.iter().filter_map(|(op, _)| places.get(op)));
        for place in used.copied().collect::<BTreeSet<_>>() {
            let global = &self.globals.pairs[place];
            let missing =
                || Difference::Value(Place::Global(global.name.clone()), Mismatch::Missing);
            let ops = [global.before, global.after.ok_or_else(missing)?];
            let [Some((old_kind, old)), Some((new_kind, new))] = [0, 1].map(|side| {
                let (module, interpreter) =
                    (self.modules[side], &self.interpreters[interpreters].1[side]);
                let kind = ScalarKind::of(module, Global::of(module, ops[side])?.ty);
                Some((kind, interpreter.global(runs[side], ops[side]).ok()?))
            }) else {
                continue;
            };
            let memories = [&runs[0].memory, &runs[1].memory];
            comparison.global(global, [old_kind, new_kind], [&old, &new], memories)?;
        }
        Ok(())
    }
}
