//! Transforms programs, judges the outputs, and reduces what fails.

use std::slice;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use super::finding::{Fault, Finding, Kind};
use super::judge::judge;
use super::subject::{Outcome, Subject};
use super::{Campaign, batch};
use crate::ir::Module;
use crate::reduce::reduce_in_batches;

/// The most candidates of a reduction that a tool gets in one call, and about the most ops in them.
const CANDIDATES: usize = 32;
const CANDIDATE_OPS: usize = 5_000;

pub(super) struct Trial<'t> {
    pub(super) campaign: &'t Campaign,
    pub(super) subject: &'t Subject<'t>,
    /// Whether the programs are generated, so that `@main()` shows all that they do.
    pub(super) is_generated: bool,
    pub(super) cancelled: &'t AtomicBool,
    /// Since when a closure has been running, for another thread to watch.
    pub(super) busy_since: &'t Mutex<Option<Instant>>,
}

impl Trial<'_> {
    pub(super) fn outcomes(&self, programs: &[Module], seed: u64) -> Vec<Outcome> {
        let note = |since| *self.busy_since.lock().expect("nothing panics under this lock") = since;
        note((!self.subject.is_tool()).then(Instant::now));
        let outputs = self.subject.transform(programs, seed, self);
        note(None);
        let outcome = |(program, output): (_, Result<Module, _>)| match output {
            Ok(_) if programs.len() > 1 && self.cancelled.load(Ordering::Relaxed) => {
                Outcome::Cancelled
            }
            Ok(output) => judge(&self.campaign.check, self.is_generated, [program, &output]),
            Err(outcome) => outcome,
        };
        programs.iter().zip(outputs).map(outcome).collect()
    }

    /// The fault of `program` on its own. If there is no time left to ask, it is still `known`.
    fn repeat(&self, program: &Module, seed: u64, known: &Fault) -> Option<Fault> {
        match self.outcomes(slice::from_ref(program), seed).pop()? {
            Outcome::Failed(fault) => Some(fault),
            // One timeout may be the machine's fault.
            Outcome::Cancelled if known.symptom.kind != Kind::Hang => Some(known.clone()),
            _ => None,
        }
    }

    /// Reduces `program`, which has failed; `None` if it fails only in company, or not always.
    pub(super) fn investigate(
        &self,
        program: &Module,
        seed: u64,
        fault: &Fault,
    ) -> Option<Finding> {
        let first = self.repeat(program, seed, fault)?;
        let hurried =
            if first.symptom.kind == Kind::Hang { &self.subject.hurried() } else { self.subject };
        let trial = Trial { subject: hurried, ..*self };
        let repeats = |outcome| matches!(outcome, Outcome::Failed(it) if it.repeats(&first));
        // A failure may depend on what a batch changes, such as the names of symbols.
        let width = CANDIDATES.min(CANDIDATE_OPS / program.ops().count());
        let can_batch = (self.subject.is_tool() && width > 1)
            && (self.is_generated || batch::admits(program))
            && first.symptom.kind != Kind::Hang
            && self.outcomes(&[program.clone(), program.clone()], seed).into_iter().all(repeats);
        let mut misses = 0;
        let reduced = reduce_in_batches(program, if can_batch { width } else { 1 }, |all| {
            // A candidate that brings the tool down spoils its batch, so batches grow only while
            // such candidates are rare.
            let is_fatal = first.symptom.kind == Kind::Crash;
            let candidates = if is_fatal { &all[..all.len().min(1 + misses / 3)] } else { all };
            (!self.cancelled.load(Ordering::Relaxed)).then(|| {
                let outcomes = trial.outcomes(candidates, seed);
                let verdicts: Vec<bool> = outcomes.into_iter().map(repeats).collect();
                misses = if verdicts.contains(&true) { 0 } else { misses + verdicts.len() };
                verdicts
            })
        });
        // So that the header describes this very program, only a hang's last run is cut short.
        let trial = Trial { cancelled: &AtomicBool::new(false), ..*self };
        let last = if first.symptom.kind == Kind::Hang { self } else { &trial };
        Some(match last.repeat(&reduced, seed, &first).filter(|last| last.repeats(&first)) {
            Some(last) => Finding::new(reduced, seed, last),
            None => Finding::new(program.clone(), seed, first),
        })
    }
}
