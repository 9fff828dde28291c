//! What the workers of a campaign have seen together, and what they conclude from it.

use std::collections::BTreeSet;
use std::ops::Range;
use std::time::Duration;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::finding::{Fault, Finding, Kind, Symptom, ingredients};
use super::subject::Outcome;
use crate::generate::scramble;
use crate::ir::Module;

/// How many different reasons for inconclusive or unreadable outputs are kept.
const MAX_REASONS: usize = 64;

/// How a campaign went, or is going.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// The seeds that it drew from.
    pub seeds: Range<u64>,
    /// How long it ran.
    pub elapsed: Duration,
    /// The programs that the transformation got.
    pub programs: u64,
    /// The ops in them.
    pub ops: u64,
    /// Those that it changed, or failed on.
    pub transformed: u64,
    /// Those of the transformed programs that agreed or failed.
    pub conclusive: u64,
    /// Those of the transformed programs whose output could not be read.
    pub unreadable: u64,
    /// Those that it failed on, before duplicates are merged.
    pub failed: u64,
    /// Why outputs could not be read or checked, and how often.
    pub reasons: IndexMap<String, u64>,
    /// The distinct failures, reduced. While a campaign runs, a better one of the same
    /// [name](Finding::name) may take the place of one.
    pub findings: Vec<Finding>,
}

impl Report {
    /// Panics with the first finding, or if no program was changed and checked.
    #[track_caller]
    pub fn assert_clean(&self) {
        if let Some(finding) = self.findings.first() {
            panic!("{} of {} programs failed, such as:\n{finding}", self.failed, self.programs);
        }
        let (programs, reasons) = (self.programs, &self.reasons);
        assert!(
            self.conclusive > 0,
            "none of {programs} programs was changed and checked {reasons:?}"
        );
    }
}

/// What it takes to recognise the like of a finding.
struct Known {
    ingredients: BTreeSet<String>,
    /// How many failures it has explained.
    sightings: u64,
}

/// How the programs of one shape have fared.
#[derive(Clone, Copy, Default)]
struct Yield {
    cost: f64,
    checked: f64,
}

impl Yield {
    /// Starts high, so that each shape is tried for a while.
    fn rate(self) -> f64 {
        (self.checked + 8.0) / (self.cost + 8.0)
    }
}

#[derive(Default)]
pub(super) struct Ledger {
    pub(super) report: Report,
    /// One for each finding of the report.
    known: Vec<Known>,
    being_reduced: FxHashSet<Symptom>,
    yields: FxHashMap<usize, Yield>,
}

impl Ledger {
    /// Whether the program of `seed` is worth a try: always if its `shape` is the most fruitful one,
    /// and one time in sixteen if it is barren.
    pub(super) fn favours(&self, shape: usize, seed: u64) -> bool {
        let best = self.yields.values().map(|each| each.rate()).fold(0.0, f64::max);
        let rate = self.yields.get(&shape).copied().unwrap_or_default().rate();
        rate * 16.0 >= best * (scramble(!seed, 0) % 16) as f64
    }

    pub(super) fn count(&mut self, ops: usize, shape: usize, outcome: &Outcome) {
        let (report, fared) = (&mut self.report, self.yields.entry(shape).or_default());
        match outcome {
            Outcome::Cancelled => return,
            Outcome::Unchanged => {}
            Outcome::Agreed => fared.checked += 1.0,
            Outcome::Failed(fault) => {
                report.failed += 1;
                // A program that brings a tool down costs a whole call, and hides other faults.
                match fault.symptom.kind.has_output() {
                    true => fared.checked += 1.0,
                    false => fared.cost += 8.0,
                }
            }
            Outcome::Inconclusive(reason) | Outcome::Unreadable(reason) => {
                if report.reasons.len() < MAX_REASONS || report.reasons.contains_key(reason) {
                    *report.reasons.entry(reason.clone()).or_default() += 1;
                }
            }
        }
        fared.cost += 1.0;
        report.programs += 1;
        report.ops += ops as u64;
        report.transformed += u64::from(!matches!(outcome, Outcome::Unchanged));
        report.conclusive += u64::from(matches!(outcome, Outcome::Agreed | Outcome::Failed(_)));
        report.unreadable += u64::from(matches!(outcome, Outcome::Unreadable(_)));
    }

    /// The position of the finding that a failure of `program` may be another case of.
    fn explanation(&self, symptom: &Symptom, program: &Module) -> Option<usize> {
        let ingredients = ingredients(symptom.kind, program);
        self.report.findings.iter().zip(&self.known).position(|(finding, known)| {
            finding.symptom == *symptom && known.ingredients.is_subset(&ingredients)
        })
    }

    /// Whether a failure is worth reducing. If so, [`settle`](Self::settle) must follow. A wrong
    /// result that has a finding's ingredients may still have another cause, so ever fewer of those
    /// are reduced, but never none.
    pub(super) fn claim(&mut self, fault: &Fault, program: &Module, is_late: bool) -> bool {
        let (symptom, findings) = (&fault.symptom, &self.report.findings);
        let is_vague = symptom.kind == Kind::Different;
        if is_late && findings.iter().any(|finding| finding.symptom == *symptom) {
            return false;
        }
        match self.explanation(symptom, program) {
            Some(at) if findings[at].is_visible || !fault.is_visible => {
                self.known[at].sightings += 1;
                is_vague && self.known[at].sightings.is_power_of_two()
            }
            _ => self.being_reduced.insert(symptom.clone()) || is_vague && !is_late,
        }
    }

    /// Ends a claim, with the finding if the failure could be repeated.
    pub(super) fn settle(&mut self, symptom: &Symptom, finding: Option<Finding>) {
        self.being_reduced.remove(symptom);
        let Some(finding) = finding else { return };
        let ingredients = ingredients(finding.kind, &finding.program);
        let Some(at) = self.explanation(&finding.symptom, &finding.program) else {
            self.known.push(Known { ingredients, sightings: 0 });
            return self.report.findings.push(finding);
        };
        let cost = |finding: &Finding| (!finding.is_visible, finding.program.ops().count());
        let earlier = &mut self.report.findings[at];
        if self.known[at].ingredients == ingredients && cost(&finding) < cost(earlier) {
            *earlier = finding;
        }
    }
}
