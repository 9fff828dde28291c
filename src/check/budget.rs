//! How many inputs a function gets, and how much fuel each run.
//!
//! Everything is counted in steps, never in time, so that a search always goes the same way.

use super::Options;

/// How many times the usual number of inputs a function may get.
const STRETCH: usize = 8;

/// This many inputs are tried however long each takes, while the fuel of one run lasts.
const FEW: usize = 4;

/// The steps that a function may use up for each input that it is to get.
const WORK_PER_INPUT: u64 = 400_000;

/// The fuel beyond the usual need: at first, and however many runs have exhausted it.
const FIRST_SLACK: u64 = 40_000;
const LEAST_SLACK: u64 = 2_000;

pub(super) struct Budget<'a> {
    options: &'a Options,
    /// The inputs so far, repeated ones included.
    pub(super) attempts: usize,
    work: u64,
    /// Most runs get fuel for a few times the steps of the longest one so far, and some slack. An
    /// input with a huge bound then costs little.
    usual_steps: u64,
    slack: u64,
    /// The fuel for a second try at a run that ran out: if its input is not modest, and if it is.
    /// Each falls quickly when it is spent in vain.
    reserves: [u64; 2],
}

impl<'a> Budget<'a> {
    pub(super) fn new(options: &'a Options, least_steps: u64) -> Self {
        let reserves = [options.fuel / 32, options.fuel];
        Self {
            options,
            attempts: 0,
            work: 0,
            usual_steps: least_steps,
            slack: FIRST_SLACK,
            reserves,
        }
    }

    pub(super) fn is_spent(&self) -> bool {
        let Options { inputs, fuel, .. } = *self.options;
        let usual = WORK_PER_INPUT.saturating_mul(inputs as u64);
        let most = if self.attempts < FEW { usual.max(fuel) } else { usual };
        self.work > most || self.attempts >= inputs.saturating_mul(STRETCH)
    }

    /// Planned inputs are the likeliest to show something, so they may take half of all.
    pub(super) fn admits_planned(&self) -> bool {
        self.attempts < self.options.inputs.saturating_mul(STRETCH / 2)
    }

    /// The fuel for the first try at an input.
    pub(super) fn fuel(&self) -> u64 {
        self.usual_steps.saturating_mul(4).saturating_add(self.slack).min(self.options.fuel)
    }

    pub(super) fn spend(&mut self, work: u64) {
        self.work = self.work.saturating_add(work);
    }

    /// Notes that a worthwhile run took this many steps.
    pub(super) fn expect(&mut self, steps: u64) {
        self.usual_steps = self.usual_steps.max(steps);
    }

    /// Notes that a first try ran out, and gives the fuel for a second, if that is more.
    pub(super) fn starve(&mut self, is_modest: bool) -> Option<u64> {
        let fuel = self.fuel();
        self.slack = LEAST_SLACK.max(self.slack / 2);
        Some(self.reserves[usize::from(is_modest)]).filter(|&reserve| reserve > fuel)
    }

    /// Notes that a second try ran out too.
    pub(super) fn starve_again(&mut self, is_modest: bool) {
        self.reserves[usize::from(is_modest)] /= 8;
    }
}
