//! Compares a valid output with its input.

use rustc_hash::FxHashSet;

use super::finding::{Fault, Kind, Symptom, generalize};
use super::subject::Outcome;
use crate::check::{self, Counterexample, Verdict};
use crate::dialect::func::FuncOp;
use crate::dialect::scf::ForOp;
use crate::interp::{self, ScalarKind, Stop};
use crate::ir::{Module, Op, Traits, Value};
use crate::reduce::run_main;
use crate::text::PrintOptions;

fn text(module: &Module) -> String {
    module.display(PrintOptions { assume_verified: true, ..PrintOptions::default() }).to_string()
}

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
    if before.ops().count() == after.ops().count() && text(before) == text(after) {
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
    let (kind, detail) = match &found.stop {
        // A race shows in a sequential runner only if it changes the results.
        Some(_) if actual.is_some() && actual != returned(before) => {
            (Kind::Different, "race".into())
        }
        Some(stop @ Stop { fault: interp::Fault::Undefined(_), .. }) => {
            let can_trap = after.is_some_and(|after| can_trap(after, stop.op));
            (Kind::Undefined, format!("{} {can_trap}", generalize(&stop.to_string())))
        }
        Some(_) => (Kind::Different, "endless".into()),
        None => {
            let words = ["result", "global", "argument", "event", "poison"];
            let words = words.into_iter().filter(|word| found.difference.contains(word));
            (Kind::Different, words.collect::<Vec<_>>().join(" "))
        }
    };
    let message = found.to_string().replacen(" differs:", "", 1);
    Fault { symptom: Symptom { kind, detail: format!("{detail} {is_main}") }, message, actual }
}

/// Whether undefined behaviour in `op` is likely to show in compiled code too, which a compiler
/// folds where it can, and drops where it is dead. A reduction keeps this as it is.
fn can_trap(module: &Module, op: Op) -> bool {
    let (Some(&first), Some(&last)) = (op.operands(module).first(), op.operands(module).last())
    else {
        return false;
    };
    let is_dead = |op: ForOp| op.bounds(module).is_empty(module) == Some(true);
    (first.as_constant_int(module) != Some(0) && is_run_time(module, last))
        && (is_live(module, op) && !module.find().any(is_dead))
}

/// Whether `value` is computed from some argument of a function.
fn is_run_time(module: &Module, value: Value) -> bool {
    let (mut pending, mut seen) = (vec![value], FxHashSet::default());
    while let Some(value) = pending.pop() {
        let source = value
            .defining_op(module)
            .unwrap_or_else(|| value.parent_block(module).parent_op(module));
        if source.is::<FuncOp>(module) {
            return true;
        }
        pending.extend(source.operands(module).iter().filter(|&&operand| seen.insert(operand)));
    }
    false
}

/// Whether the results of `op` reach an effect, or the end of the function.
fn is_live(module: &Module, op: Op) -> bool {
    let (mut pending, mut seen) = (vec![op], FxHashSet::default());
    while let Some(op) = pending.pop() {
        let is_exit = op.has_traits(module, Traits::TERMINATOR);
        let carrier = op.parent_op(module).filter(|_| is_exit).unwrap_or(op);
        if carrier.results(module).is_empty() {
            return true;
        }
        let users = carrier.results(module).iter().flat_map(|result| result.users(module));
        pending.extend(users.filter(|&user| seen.insert(user)));
    }
    false
}

/// What `@main()` returns, if it does, with parallel iterations run one after another.
pub(super) fn returned(module: &Module) -> Option<String> {
    let results = run_main(module, 1_000_000, false)?.outcome.ok()?;
    let types = FuncOp::named(module, "main")?.return_types(module);
    let shown = results
        .iter()
        .zip(types)
        .map(|(result, &ty)| result.display(ScalarKind::of(module, ty)).to_string());
    Some(shown.collect::<Vec<_>>().join(", "))
}
