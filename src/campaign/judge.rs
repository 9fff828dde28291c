//! Compares a valid output with its input.

use super::finding::{Fault, Kind, Symptom, generalize, returned};
use super::subject::Outcome;
use super::unchanged::print_alike;
use super::visibility::can_trap;
use crate::check::{self, Counterexample, Verdict};
use crate::dialect::func::FuncOp;
use crate::interp::{self, Stop};
use crate::ir::Module;

pub(super) fn is_native(module: &Module) -> bool {
    module.ops().all(|op| !op.is_opaque(module))
}

/// `@main()` goes first, since any runner can confirm a difference in it. In a generated program
/// it is all that counts.
pub(super) fn judge(
    options: &check::Options,
    is_generated: bool,
    modules: [&Module; 2],
) -> Outcome {
    let [before, after] = modules;
    if print_alike(before, after) {
        return Outcome::Unchanged;
    }
    let lower = options.lower.clone().filter(|_| !modules.into_iter().all(is_native));
    let options = &check::Options { lower, ..options.clone() };
    if is_generated || options.entries.is_empty() && FuncOp::named(before, "main").is_some() {
        let main = check::Options { entries: vec!["main".into()], ..options.clone() };
        match compare(&main, modules) {
            Outcome::Failed(fault) if is_generated && fault.symptom.detail.contains("global") => {
                return Outcome::Inconclusive("a global differs, but no result does".into());
            }
            outcome if is_generated || matches!(outcome, Outcome::Failed(_)) => return outcome,
            _ => {}
        }
    }
    compare(options, modules)
}

fn compare(options: &check::Options, [before, after]: [&Module; 2]) -> Outcome {
    let report = match check::compare(before, after, options) {
        Ok(report) => report,
        Err(error) => return Outcome::Unreadable(first_line(&error.to_string())),
    };
    if let Some(found) = report.counterexample() {
        return Outcome::Failed(fault(found, before, options.lower.is_none().then_some(after)));
    }
    let mut verdicts = report.functions.iter().map(|function| &function.verdict);
    if verdicts.clone().any(|verdict| *verdict == Verdict::Passed) {
        return Outcome::Agreed;
    }
    Outcome::Inconclusive(match verdicts.next() {
        Some(Verdict::Unchecked(reason)) => first_line(reason),
        _ => "there is no function to check".into(),
    })
}

/// The start of a reason, without the place that it names, so that reasons can be counted.
fn first_line(reason: &str) -> String {
    let line = reason.lines().next().unwrap_or_default();
    match line.split_once("' at ").and_then(|(op, rest)| Some((op, rest.split_once(' ')?.1))) {
        Some((op, rest)) => format!("{op}' {rest}"),
        None => line.into(),
    }
}

/// `after` is the module that ran, if that is at hand.
fn fault(found: &Counterexample, before: &Module, after: Option<&Module>) -> Fault {
    let is_main = found.function == "@main" && found.arguments.is_empty();
    let actual = after.filter(|_| is_main).and_then(returned);
    let (kind, detail, is_visible) = match &found.stop {
        // A race shows in a sequential runner only if it changes the results.
        Some(_) if actual.is_some() => match actual == returned(before) {
            true => (Kind::Undefined, "race".into(), false),
            false => (Kind::Different, "race".into(), true),
        },
        Some(stop @ Stop { fault: interp::Fault::Undefined(_), .. }) => {
            let can_trap = after.is_some_and(|after| can_trap(after, stop));
            (Kind::Undefined, generalize(&format!("{} {}", stop.name, stop.fault)), can_trap)
        }
        // Compiled code gets through a few billion needless trips.
        Some(_) => (Kind::Different, "endless".into(), false),
        None => {
            let words = ["result", "global", "argument", "event", "poison"];
            let words = words.into_iter().filter(|word| found.difference.contains(word));
            let is_visible = !found.difference.contains("poison");
            (Kind::Different, words.collect::<Vec<_>>().join(" "), is_visible)
        }
    };
    let symptom = Symptom { kind, detail, needs_call: !is_main };
    let message = found.to_string().replacen(" differs:", "", 1);
    Fault { symptom, message, actual, is_visible }
}
