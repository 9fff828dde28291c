//! Transforms programs, judges the outputs, and reduces what fails.

use std::slice;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use super::Campaign;
use super::finding::{Fault, Finding, Kind};
use super::judge::{judge, returned};
use super::subject::{Outcome, Subject};
use crate::ir::Module;
use crate::reduce::reduce_in_batches;

/// How many candidates of a reduction a tool gets in one call.
const CANDIDATES: usize = 32;

pub(super) struct Trial<'t> {
    pub(super) campaign: &'t Campaign,
    pub(super) subject: &'t Subject<'t>,
    /// Whether the programs are generated, and so can go to a tool together.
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
        // Candidates that bring a tool down would spoil each batch.
        let has_output = first.symptom.kind.has_output();
        let width =
            if self.subject.is_tool() && self.is_generated && has_output { CANDIDATES } else { 1 };
        let reduced = reduce_in_batches(program, width, |candidates| {
            let is_alike = |outcome| matches!(outcome, Outcome::Failed(fault) if fault.symptom == first.symptom);
            let is_cancelled = self.cancelled.load(Ordering::Relaxed);
            (!is_cancelled)
                .then(|| trial.outcomes(candidates, seed).into_iter().map(is_alike).collect())
        });
        // So that the header describes this very program, only a hang's last run is cut short.
        let trial = Trial { cancelled: &AtomicBool::new(false), ..*self };
        let last = if first.symptom.kind == Kind::Hang { self } else { &trial };
        let last = last.repeat(&reduced, seed, &first).filter(|last| last.symptom == first.symptom);
        Some(match last {
            Some(last) => finding(reduced, seed, last),
            None => finding(program.clone(), seed, first),
        })
    }
}

pub(super) fn finding(program: Module, seed: u64, fault: Fault) -> Finding {
    let (Fault { symptom, message, actual }, expected) = (fault, returned(&program));
    Finding {
        kind: symptom.kind,
        message,
        program,
        seed: Some(seed),
        command: None,
        expected,
        actual,
        symptom,
    }
}
