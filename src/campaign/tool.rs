//! A command as the transformation: calling it on many programs, and reading how it failed.

use std::time::{Duration, Instant};

use super::batch;
use super::finding::{Fault, Kind};
use super::judge::is_native;
use super::subject::{Outcome, Output, verified};
use super::trial::Trial;
use crate::check::{CommandError, ShellCommand};
use crate::ir::{Context, Module};
use crate::text::Source;

const EMPTY: &str = "module {\n}\n";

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

    /// The output for each of `programs`, which must be generated ones if there are several.
    pub(super) fn transform(&self, programs: &[Module], trial: &Trial) -> Vec<Output> {
        if let [program] = programs {
            return vec![self.call(program, trial)];
        }
        let together = self.call(&batch::join(programs), trial);
        let part = match together.map(|output| batch::split(&output, programs.len())) {
            Ok(Some(outputs)) => return outputs.into_iter().map(Ok).collect(),
            Err(Outcome::Cancelled) => {
                return programs.iter().map(|_| Err(Outcome::Cancelled)).collect();
            }
            // Halving would wait out the time limit again at each level.
            Err(Outcome::Failed(fault)) if fault.symptom.kind == Kind::Hang => 1,
            _ => programs.len().div_ceil(2),
        };
        programs.chunks(part).flat_map(|part| self.transform(part, trial)).collect()
    }

    /// Whether even an empty module now takes a good part of the time limit.
    fn is_starved(&self, trial: &Trial) -> bool {
        let probe =
            ShellCommand { time_limit: self.command.time_limit / 4, ..self.command.clone() };
        probe.run_until(EMPTY, trial.cancelled).is_err()
    }

    fn call(&self, input: &Module, trial: &Trial) -> Output {
        let fault = match self.command.run_until(&input.to_string(), trial.cancelled) {
            Ok(text) => return read_or_lower(&text, input, trial),
            Err(CommandError::Cancelled) => return Err(Outcome::Cancelled),
            Err(error @ CommandError::Io(_)) => {
                return Err(Outcome::Unreadable(format!("the tool {error}")));
            }
            Err(CommandError::TimedOut(_)) if self.is_starved(trial) => {
                let reason = "the machine is too busy for the time limit (see `--timeout`)";
                return Err(Outcome::Unreadable(reason.into()));
            }
            Err(CommandError::TimedOut(_)) => {
                Fault::new(Kind::Hang, "the tool does not end in time")
            }
            Err(CommandError::TooMuchOutput(_)) => {
                Fault::new(Kind::Hang, "the tool prints without end")
            }
            Err(CommandError::Failed { status, stderr }) => match diagnostic(&stderr) {
                Some(message) if status.code().is_some_and(|code| code < 100) => {
                    Fault::new(Kind::Invalid, message)
                }
                _ => Fault::new(Kind::Crash, format!("{status}{}", cause_of_crash(&stderr))),
            },
        };
        Err(Outcome::Failed(fault))
    }
}

/// The module in `text`. If the tool has brought in ops that are not native, they are lowered
/// here, for a whole batch at once.
fn read_or_lower(text: &str, input: &Module, trial: &Trial) -> Output {
    let output = read(text, input.context());
    let needs_lowering = match &output {
        Ok(output) => is_native(input) && !is_native(output),
        Err(outcome) => matches!(outcome, Outcome::Unreadable(_)),
    };
    let Some(lower) = trial.campaign.check.lower.as_ref().filter(|_| needs_lowering) else {
        return output;
    };
    match lower.run_until(text, trial.cancelled) {
        Ok(lowered) => Source::new("<lowered>", &lowered)
            .parse(input.context())
            .map_err(|error| Outcome::Unreadable(error.message)),
        Err(CommandError::Cancelled) => Err(Outcome::Cancelled),
        Err(_) => Err(Outcome::Unreadable("the command that lowers failed".into())),
    }
}

fn read(text: &str, context: &Context) -> Output {
    let output = Source::new("<output>", text).parse_unverified(context).map_err(|error| {
        // Other errors may be syntax that only this parser lacks.
        let is_misuse = error.message.contains('%')
            && ["is not defined", "but is used as"]
                .iter()
                .any(|words| error.message.contains(words));
        match is_misuse {
            true => Outcome::Failed(Fault::new(Kind::Invalid, error.message)),
            false => Outcome::Unreadable(error.message),
        }
    })?;
    if output.body().first_op(&output).is_none() {
        return Err(Outcome::Unreadable("the tool printed no op".into()));
    }
    verified(output)
}

/// The message of the first error in MLIR's form, `place: error: message`.
fn diagnostic(stderr: &str) -> Option<&str> {
    stderr.lines().find_map(|line| Some(line.split_once(": error: ")?.1))
}

/// What best tells one crash from another: its message, or else the top of its stack.
fn cause_of_crash(stderr: &str) -> String {
    const MARKERS: [&str; 4] = ["Assertion", "UNREACHABLE", "ERROR: ", "panicked at"];
    let message = stderr.lines().find(|line| MARKERS.iter().any(|marker| line.contains(marker)));
    let functions = stderr.lines().filter_map(|line| {
        let (_, function) = line.split_once(" 0x")?.1.split_once(' ')?;
        function
            .split(['(', '<'])
            .next()
            .filter(|name| name.contains("::") && !name.contains("::sys::"))
    });
    let stack = functions.take(3).collect::<Vec<_>>().join(" from ");
    let last = stderr.lines().rfind(|line| !line.trim().is_empty());
    match message.or((!stack.is_empty()).then_some(&stack)).or(last) {
        Some(cause) => format!(": {:.300}", cause.trim()),
        None => String::new(),
    }
}
