//! A command as the transformation: calling it on many programs, and reading how it failed.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::batch;
use super::finding::{Fault, Kind};
use super::judge::is_native;
use super::stderr::{self, Error};
use super::subject::{Outcome, Output, verified};
use super::trial::Trial;
use crate::check::{CommandError, ShellCommand};
use crate::ir::{Context, Module};
use crate::text::{PrintOptions, Source};

const EMPTY: &str = "module {\n}\n";
/// So many programs take a tool no longer than its start.
const SHORT_BATCH: usize = 64;

/// Why a command cannot be tested at all.
#[derive(Debug, thiserror::Error)]
#[error("on an empty module, the tool {0}")]
pub struct ToolError(#[source] CommandError);

/// A command that is known to start.
#[derive(Clone)]
pub(super) struct Tool {
    command: ShellCommand,
    /// How long it takes on an empty module.
    start_up: Duration,
}

impl Tool {
    pub(super) fn new(mut command: ShellCommand) -> Result<Self, ToolError> {
        if cfg!(unix) {
            // LLVM's tools take several times as long to crash if they look up source lines.
            command.line.insert_str(0, "export LLVM_DISABLE_SYMBOLIZATION=1; ");
        }
        let started = Instant::now();
        command.run(EMPTY).map_err(ToolError)?;
        Ok(Self { command, start_up: started.elapsed() })
    }

    /// This tool with a time limit that is short enough to wait for at each step of a reduction.
    pub(super) fn hurried(&self) -> Self {
        let time_limit =
            self.command.time_limit.min(self.start_up * 5 + Duration::from_millis(200));
        Self { command: ShellCommand { time_limit, ..self.command.clone() }, ..*self }
    }

    /// The output for each of `programs`.
    pub(super) fn transform(&self, programs: &[Module], trial: &Trial) -> Vec<Output> {
        let admits = |program| trial.is_generated || programs.len() > 1 && batch::admits(program);
        let admitted: Vec<bool> = programs.iter().map(admits).collect();
        let cases = || programs.iter().zip(&admitted);
        let batch: Vec<&Module> = cases().filter(|case| *case.1).map(|case| case.0).collect();
        let mut outputs = self.transform_each(&batch, trial).into_iter();
        let output = |(program, &is_admitted)| match is_admitted {
            true => outputs.next(),
            false => self.transform_each(&[program], trial).pop(),
        };
        cases().filter_map(output).collect()
    }

    fn transform_each(&self, programs: &[&Module], trial: &Trial) -> Vec<Output> {
        let together = match programs {
            [] => return Vec::new(),
            [program] => return vec![self.call(program, trial).map_err(|failure| failure.outcome)],
            _ => self.call(&batch::join(programs), trial),
        };
        let part = match together.map(|output| batch::split(&output, programs.len())) {
            Ok(Some(outputs)) => return outputs.into_iter().map(Ok).collect(),
            Err(Failure { outcome: Outcome::Cancelled, .. }) => {
                return programs.iter().map(|_| Err(Outcome::Cancelled)).collect();
            }
            Err(Failure { culprits, .. }) if culprits.keys().any(|&at| at < programs.len()) => {
                return self.transform_others(programs, culprits, trial);
            }
            // Halving would wait out the time limit again at each of many levels.
            Err(Failure { outcome: Outcome::Failed(fault), .. })
                if fault.symptom.kind == Kind::Hang =>
            {
                if programs.len() < SHORT_BATCH {
                    1
                } else {
                    programs.len().isqrt()
                }
            }
            _ => programs.len().div_ceil(2),
        };
        programs.chunks(part).flat_map(|part| self.transform_each(part, trial)).collect()
    }

    /// The output for each of `programs`, of which the `culprits` need no further call.
    fn transform_others(
        &self,
        programs: &[&Module],
        mut culprits: Culprits,
        trial: &Trial,
    ) -> Vec<Output> {
        let others = (0..programs.len()).filter(|at| !culprits.contains_key(at));
        let others: Vec<&Module> = others.map(|at| programs[at]).collect();
        // A tool may name one culprit in each call, which must not get a long batch each time.
        let parts = others.chunks(others.len().div_ceil(2).max(SHORT_BATCH));
        let mut outputs = parts.flat_map(|part| self.transform_each(part, trial));
        (0..programs.len())
            .filter_map(|at| culprits.remove(&at).map(Err).or_else(|| outputs.next()))
            .collect()
    }

    /// Whether even an empty module now takes a good part of the time limit.
    fn is_starved(&self, trial: &Trial) -> bool {
        let probe =
            ShellCommand { time_limit: self.command.time_limit / 4, ..self.command.clone() };
        probe.run_until(EMPTY, trial.cancelled).is_err()
    }

    fn call(&self, input: &Module, trial: &Trial) -> Result<Module, Failure> {
        if trial.cancelled.load(Ordering::Relaxed) {
            return Err(Outcome::Cancelled.into());
        }
        let options = PrintOptions { assume_verified: true, ..PrintOptions::default() };
        let text = input.display(options).to_string();
        let failed = |kind, message: &str| Outcome::Failed(Fault::new(kind, message));
        let outcome = match self.command.run_until(&text, trial.cancelled) {
            Ok(output) => return read_or_lower(&output, input, trial),
            Err(CommandError::Cancelled) => Outcome::Cancelled,
            Err(error @ CommandError::Io(_)) => Outcome::Unreadable(format!("the tool {error}")),
            Err(CommandError::TimedOut(_)) if self.is_starved(trial) => Outcome::Unreadable(
                "the machine is too busy for the time limit (see `--timeout`)".into(),
            ),
            Err(CommandError::TimedOut(_)) => failed(Kind::Hang, "the tool does not end in time"),
            Err(CommandError::TooMuchOutput(_)) => {
                failed(Kind::Hang, "the tool prints without end")
            }
            Err(CommandError::Failed { status, stderr }) => {
                let errors = stderr::errors(&stderr);
                match errors.first().filter(|_| status.code().is_some_and(|code| code < 100)) {
                    Some(first) => return Err(Failure::of_errors(first, &errors, &text)),
                    None => failed(Kind::Crash, &format!("{status}{}", stderr::cause(&stderr))),
                }
            }
        };
        Err(outcome.into())
    }
}

/// How some programs of a batch have fared, by their positions.
type Culprits = FxHashMap<usize, Outcome>;

/// Why a call gave no module.
struct Failure {
    outcome: Outcome,
    /// The programs that are known to be at fault, if the input is a batch.
    culprits: Culprits,
}

impl From<Outcome> for Failure {
    fn from(outcome: Outcome) -> Self {
        Self { outcome, culprits: Culprits::default() }
    }
}

impl Failure {
    /// An error is held against a program if it quotes the line of `input` that it names. In a
    /// pipe of several commands, it may be about another text.
    fn of_errors(first: &Error, all: &[Error], input: &str) -> Self {
        let lines: Vec<&str> = input.lines().collect();
        let culprit = |error: &Error| {
            let above = lines.get(..error.line?).filter(|above| above.last() == Some(&error.quote));
            Some((batch::last_owner(above?)?, error.outcome()))
        };
        Self { outcome: first.outcome(), culprits: all.iter().rev().filter_map(culprit).collect() }
    }
}

/// The module in `text`. If the tool has brought in ops that are not native, they are lowered
/// here, for a whole batch at once.
fn read_or_lower(text: &str, input: &Module, trial: &Trial) -> Result<Module, Failure> {
    let output = read(text, input.context());
    let needs_lowering = || match &output {
        Ok(output) => is_native(input) && !is_native(output),
        Err(failure) => matches!(failure.outcome, Outcome::Unreadable(_)),
    };
    let Some(lower) = trial.campaign.check.lower.as_ref().filter(|_| needs_lowering()) else {
        return output;
    };
    let lowered = match lower.run_until(text, trial.cancelled) {
        Ok(lowered) => Source::new("<lowered>", &lowered)
            .parse(input.context())
            .map_err(|error| Outcome::Unreadable(error.message)),
        Err(CommandError::Cancelled) => Err(Outcome::Cancelled),
        Err(_) => Err(Outcome::Unreadable("the command that lowers failed".into())),
    };
    Ok(lowered?)
}

fn read(text: &str, context: &Context) -> Result<Module, Failure> {
    let output = Source::new("<output>", text).parse_unverified(context).map_err(|error| {
        // Other errors may be syntax that only this parser lacks.
        let is_misuse = error.message.contains('%')
            && ["is not defined", "but is used as"]
                .iter()
                .any(|words| error.message.contains(words));
        let outcome = match is_misuse {
            true => Outcome::Failed(Fault::new(Kind::Invalid, error.message)),
            false => Outcome::Unreadable(error.message),
        };
        let above: Vec<&str> = text.lines().take(error.line as usize).collect();
        let culprits = batch::last_owner(&above).map(|at| (at, outcome.clone()));
        Failure { outcome, culprits: culprits.into_iter().collect() }
    })?;
    if output.body().first_op(&output).is_none() {
        return Err(Outcome::Unreadable("the tool printed no op".into()).into());
    }
    Ok(verified(output)?)
}
