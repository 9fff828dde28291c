//! The transformation under test.

use std::sync::Arc;

use super::finding::{Fault, Kind};
use super::panics;
use super::tool::{Tool, ToolError};
use super::trial::Trial;
use super::unchanged::is_untouched;
use crate::check::ShellCommand;
use crate::ir::Module;

/// How one program fared.
#[derive(Clone, Debug)]
pub(super) enum Outcome {
    Unchanged,
    Agreed,
    Inconclusive(String),
    Unreadable(String),
    Failed(Fault),
    Cancelled,
}

impl Outcome {
    /// Whether a tool's batch that has such a program must be taken apart.
    pub(super) fn spoils_batch(&self) -> bool {
        match self {
            Self::Failed(fault) => !fault.symptom.kind.has_output(),
            outcome => matches!(outcome, Self::Unreadable(_)),
        }
    }
}

/// The valid output for one program, or why there is none to check.
pub(super) type Output = Result<Module, Outcome>;

pub(super) type Function<'s> = dyn Fn(&mut Module, u64) + Send + Sync + 's;

/// A transformation to test: a closure or a command.
#[derive(Clone)]
pub struct Subject<'s>(pub(super) Transformer<'s>);

#[derive(Clone)]
pub(super) enum Transformer<'s> {
    Closure(Arc<Function<'s>>),
    Tool(Tool),
}

impl<'s> Subject<'s> {
    /// A closure that transforms a module in place. A panic in it is a finding.
    pub fn closure(transform: impl Fn(&mut Module) + Send + Sync + 's) -> Self {
        Self::seeded(move |module, _| transform(module))
    }

    /// A closure that also gets the program's seed, from which it can draw its own options.
    pub fn seeded(transform: impl Fn(&mut Module, u64) + Send + Sync + 's) -> Self {
        Self(Transformer::Closure(Arc::new(transform)))
    }

    /// A command that reads MLIR on standard input and prints MLIR. It is tried on an empty module.
    pub fn tool(command: ShellCommand) -> Result<Self, ToolError> {
        Tool::new(command).map(|tool| Self(Transformer::Tool(tool)))
    }

    pub(super) fn is_tool(&self) -> bool {
        matches!(self.0, Transformer::Tool(_))
    }

    pub(super) fn hurried(&self) -> Self {
        match &self.0 {
            Transformer::Tool(tool) => Self(Transformer::Tool(tool.hurried())),
            Transformer::Closure(_) => self.clone(),
        }
    }

    /// The output for each of `programs`. A closure gets `seed` for each.
    pub(super) fn transform(&self, programs: &[Module], seed: u64, trial: &Trial) -> Vec<Output> {
        match &self.0 {
            Transformer::Tool(tool) => tool.transform(programs, trial),
            Transformer::Closure(transform) => programs
                .iter()
                .map(|program| {
                    let mut output = program.clone();
                    panics::catch(|| transform(&mut output, seed))
                        .map_err(|message| Outcome::Failed(Fault::new(Kind::Crash, message)))?;
                    match is_untouched(program, &output) {
                        true => Err(Outcome::Unchanged),
                        false => verified(output),
                    }
                })
                .collect(),
        }
    }
}

pub(super) fn verified(output: Module) -> Output {
    match output.verify() {
        Ok(()) => Ok(output),
        Err(error) => Err(Outcome::Failed(Fault::new(Kind::Invalid, error.to_string()))),
    }
}

impl std::fmt::Debug for Subject<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Subject").finish_non_exhaustive()
    }
}
