//! What `fuzz` and `reduce` share: the flags that name a transformation, and Ctrl-C.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use clap::{ArgMatches, Args};
use signal_hook::consts::{SIGINT, SIGTERM};

use super::{Failure, Registered, pass_flags};
use crate::campaign::{Campaign, Subject};
use crate::check::ShellCommand;
use crate::transform::Pipeline;

/// The most bytes that a child may write.
const OUTPUT_LIMIT: usize = 64 << 20;

#[derive(Args)]
#[group(id = "subject")]
pub(super) struct SubjectFlags {
    /// Test this shell command, which reads MLIR on standard input and prints MLIR
    #[arg(long, value_name = "CMD")]
    tool: Option<String>,
    /// Pipe programs with unknown ops through this shell command before running them
    #[arg(long, value_name = "CMD")]
    lower: Option<String>,
    /// How long one call of the command or the passes may take
    #[arg(long, value_name = "SECONDS", default_value = "5", value_parser = seconds)]
    timeout: Duration,
}

/// A transformation, and the command that a reader of a finding would type for it.
pub(super) struct Named {
    pub(super) subject: Subject<'static>,
    pub(super) command: String,
}

pub(super) fn seconds(text: &str) -> Result<Duration, String> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration
        .filter(|duration| !duration.is_zero())
        .ok_or_else(|| "expected a positive number".into())
}

/// `text` as one word for a POSIX shell.
pub(super) fn quoted(text: &str) -> String {
    shlex::try_quote(text).expect("no argument or path holds a NUL").into()
}

impl Named {
    pub(super) fn of_pipeline(program: &str, pipeline: Pipeline) -> Self {
        let command = format!("{program} opt --pass-pipeline={}", quoted(&pipeline.to_string()));
        // A pass that reports an error must still leave a valid and equal module.
        Self { subject: Subject::closure(move |module| drop(pipeline.run(module))), command }
    }
}

impl SubjectFlags {
    pub(super) fn command(&self, line: String) -> ShellCommand {
        ShellCommand { line, time_limit: self.timeout, output_limit: OUTPUT_LIMIT }
    }

    /// A campaign within these flags' limits, which Ctrl-C stops.
    pub(super) fn campaign(&self) -> Result<Campaign, Failure> {
        let mut campaign =
            Campaign { time_limit: self.timeout, stop: interruption()?, ..Campaign::default() };
        campaign.check.lower = self.lower.clone().map(|line| self.command(line));
        if let Some(Err(error)) =
            campaign.check.lower.as_ref().map(|lower| lower.run("module {\n}\n"))
        {
            return Err(format!("on an empty module, the command that lowers {error}").into());
        }
        Ok(campaign)
    }

    /// The passes or the tool, or `None` if the flag `other` is given instead.
    pub(super) fn subject(
        &self,
        registered: Registered<'_>,
        matches: &ArgMatches,
        (other, is_given): (&str, bool),
    ) -> Result<Option<Named>, Failure> {
        let pipeline = pass_flags::pipeline(registered.passes, matches)?;
        let passes = pipeline.passes().len();
        match (passes, &self.tool, is_given) {
            (0, None, true) => Ok(None),
            (1.., None, false) => Ok(Some(Named::of_pipeline(registered.program, pipeline))),
            (0, Some(line), false) => {
                let subject =
                    Subject::tool(self.command(line.clone())).map_err(|error| error.to_string())?;
                Ok(Some(Named { subject, command: line.clone() }))
            }
            _ => Err(format!("expected exactly one of: passes, --tool, {other}").into()),
        }
    }
}

/// A flag that the first Ctrl-C sets. The second one ends the process.
fn interruption() -> Result<Arc<AtomicBool>, Failure> {
    let stop = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_default(signal, stop.clone())
            .and_then(|_| signal_hook::flag::register(signal, stop.clone()))
            .map_err(|error| format!("cannot catch Ctrl-C: {error}"))?;
    }
    Ok(stop)
}
