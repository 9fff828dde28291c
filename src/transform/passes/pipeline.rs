//! The registry of passes, and sequences of them.

use std::fmt;
use std::time::Instant;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::options::{span_until, split};
use crate::ir::{Module, Op};
use crate::rewrite::Rewriter;
use crate::transform::{Pass, PassError, PassReport, PassRun};

/// The passes that a pipeline can name. The default has the built-in ones.
#[derive(Clone, Debug)]
pub struct Passes(IndexMap<String, Pass, FxBuildHasher>);

impl Passes {
    /// No passes.
    pub fn empty() -> Self {
        Self(IndexMap::default())
    }

    /// Adds a pass, in place of any earlier one of its name.
    pub fn register(&mut self, pass: Pass) {
        self.0.insert(pass.name().into(), pass);
    }

    /// The pass called `name`.
    pub fn get(&self, name: &str) -> Option<&Pass> {
        self.0.get(name)
    }

    /// The passes in the order of their registration.
    pub fn iter(&self) -> impl Iterator<Item = &Pass> + Clone {
        self.0.values()
    }
}

/// A pipeline or an option that cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PipelineError {
    /// No pass has this name.
    #[error("there is no pass '{0}'")]
    UnknownPass(String),
    /// A pass has no option of this name.
    #[error("the pass '{pass}' has no option '{option}'; it takes {}", known.join(", "))]
    UnknownOption {
        /// The pass.
        pass: String,
        /// The name that was given.
        option: String,
        /// The options that it has.
        known: Vec<&'static str>,
    },
    /// A value does not fit its option.
    #[error("the option '{option}' of '{pass}' takes {expected}, not '{value}'")]
    BadValue {
        /// The pass.
        pass: String,
        /// The option.
        option: &'static str,
        /// The text that was given.
        value: String,
        /// What the option takes.
        expected: String,
    },
    /// The text is malformed.
    #[error("expected {expected} {}", if rest.is_empty() { "at the end".into() } else { format!("at '{rest}'") })]
    Syntax {
        /// What should have come next.
        expected: &'static str,
        /// The text from the fault on.
        rest: String,
    },
}

fn syntax(expected: &'static str, rest: &str) -> PipelineError {
    PipelineError::Syntax { expected, rest: rest.into() }
}

/// Passes with their options, to be run in order. It displays as text that [`parse`](Self::parse)
/// reads.
#[derive(Clone, Debug, Default)]
pub struct Pipeline {
    pub(super) steps: Vec<Step>,
}

#[derive(Clone, Debug)]
pub(super) struct Step {
    pub(super) pass: Pass,
    options: Vec<(&'static str, String)>,
    /// The names of the ops that lead from the module's root to the ops to run on.
    anchors: Vec<String>,
}

const ROOT: &str = "builtin.module";
const ANY: &str = "any";

impl Pipeline {
    /// No passes.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads a pipeline as `mlir-opt --pass-pipeline` does: `builtin.module(func.func(cse),dce)`.
    /// The `builtin.module(…)` around it may be left out: `scf-for-loop-unroll{factor=2},cse`.
    pub fn parse(passes: &Passes, text: &str) -> Result<Self, PipelineError> {
        let mut pipeline = Self::new();
        let mut anchors: Vec<String> = Vec::new();
        let mut rest = text.trim_start();
        while !rest.is_empty() || !anchors.is_empty() {
            let is_delimiter = |c: char| c.is_whitespace() || "(){},".contains(c);
            let (name, after) = rest.split_at(rest.find(is_delimiter).unwrap_or(rest.len()));
            rest = after.trim_start();
            if !name.is_empty()
                && let Some(inside) = rest.strip_prefix('(')
            {
                anchors.push(name.into());
                rest = inside.trim_start();
                continue;
            }
            let mut options = "";
            if let Some(inside) = rest.strip_prefix('{') {
                let end = span_until(inside, |c| c == '}').filter(|&end| end < inside.len());
                let end = end.ok_or_else(|| syntax("'}' to close the options", rest))?;
                (options, rest) = (&inside[..end], inside[end + 1..].trim_start());
            }
            if !name.is_empty() {
                let is_rooted = anchors.first().is_some_and(|outer| outer == ROOT || outer == ANY);
                let anchors = anchors[usize::from(is_rooted)..].to_vec();
                pipeline.steps.push(Step { anchors, ..Step::new(passes, name, options)? });
            } else if !rest.starts_with(')') || !options.is_empty() {
                return Err(syntax("the name of a pass", after));
            }
            while let Some(after) = rest.strip_prefix(')') {
                anchors.pop().ok_or_else(|| syntax("',' or the end", rest))?;
                rest = after.trim_start();
            }
            match rest.strip_prefix(',') {
                Some(after) => rest = after.trim_start(),
                None if rest.is_empty() && anchors.is_empty() => {}
                None => return Err(syntax("',' or ')'", rest)),
            }
        }
        Ok(pipeline)
    }

    /// Appends the pass `name`, with options such as `factor=2 only=hot`.
    pub fn push(
        &mut self,
        passes: &Passes,
        name: &str,
        options: &str,
    ) -> Result<(), PipelineError> {
        self.steps.push(Step::new(passes, name, options)?);
        Ok(())
    }

    /// Appends the passes of `other`.
    pub fn append(&mut self, other: Pipeline) {
        self.steps.extend(other.steps);
    }

    /// The passes in order.
    pub fn passes(&self) -> impl ExactSizeIterator<Item = &Pass> {
        self.steps.iter().map(|step| &step.pass)
    }

    /// Runs each pass on `module`, which must be valid, and returns their reports.
    pub fn run(&self, module: &mut Module) -> Result<Vec<PassReport>, PassError> {
        self.run_observed(module, |_, _| Ok(()))
    }

    /// [`run`](Self::run), with a call of `after_pass` after each pass. Its error ends the run.
    pub fn run_observed<E: From<PassError>>(
        &self,
        module: &mut Module,
        mut after_pass: impl FnMut(&Module, &PassReport) -> Result<(), E>,
    ) -> Result<Vec<PassReport>, E> {
        let reports = self.steps.iter().map(|step| {
            let report = step.run_on(module, &step.roots(module))?;
            after_pass(module, &report).map(|()| report)
        });
        reports.collect()
    }
}

impl Pass {
    /// Runs this pass with its default options on `module`, which must be valid. For other options,
    /// use a [`Pipeline`].
    pub fn run(&self, module: &mut Module) -> Result<PassReport, PassError> {
        let step = Step { pass: self.clone(), options: Vec::new(), anchors: Vec::new() };
        step.run_on(module, &[module.root()])
    }
}

impl Step {
    fn new(passes: &Passes, name: &str, text: &str) -> Result<Self, PipelineError> {
        let pass = passes.get(name).ok_or_else(|| PipelineError::UnknownPass(name.into()))?;
        let pairs = split(text).ok_or_else(|| syntax("matching quotes and braces", text))?;
        let options = pairs.into_iter().map(|(key, value)| {
            let known = pass.options().iter();
            let info = known.clone().find(|info| info.name == key || info.alias == Some(key));
            let info = info.ok_or_else(|| PipelineError::UnknownOption {
                pass: name.into(),
                option: key.into(),
                known: known.map(|info| info.name).collect(),
            })?;
            (info.validate)(value).map_err(|expected| PipelineError::BadValue {
                pass: name.into(),
                option: info.name,
                value: value.into(),
                expected,
            })?;
            Ok((info.name, value.into()))
        });
        let options = options.collect::<Result<_, _>>()?;
        Ok(Self { pass: pass.clone(), options, anchors: Vec::new() })
    }

    /// The ops that the pass runs on, in source order.
    pub(super) fn roots(&self, module: &Module) -> Vec<Op> {
        match self.anchors.is_empty() {
            true => vec![module.root()],
            false => self.roots_among(module, module.body().ops(module).collect()),
        }
    }

    /// The ops that the pass runs on if it is to keep to these top-level ops.
    pub(super) fn roots_among(&self, module: &Module, mut ops: Vec<Op>) -> Vec<Op> {
        for (depth, anchor) in self.anchors.iter().enumerate() {
            if depth > 0 {
                ops = ops.iter().flat_map(|op| op.children(module)).collect();
            }
            ops.retain(|op| anchor == ANY || op.name(module) == anchor);
        }
        ops
    }

    pub(super) fn empty_report(&self) -> PassReport {
        PassReport { pass: self.pass.name().into(), ..PassReport::default() }
    }

    pub(super) fn run_on(
        &self,
        module: &mut Module,
        roots: &[Op],
    ) -> Result<PassReport, PassError> {
        let start = Instant::now();
        let report = self.empty_report();
        let rewriter = Rewriter::new(module);
        let mut run = PassRun { rewriter, roots, options: &self.options, report };
        (self.pass.body)(&mut run).map_err(|PassError { location, message }| {
            PassError::new(
                location,
                format_args!("the pass '{}' failed: {message}", run.report.pass),
            )
        })?;
        Ok(PassReport { time: start.elapsed(), ..run.report })
    }
}

impl fmt::Display for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let option = |(name, value): &(&str, String)| match value.as_str() {
            "" => name.to_string(),
            _ if value.contains('"') => format!("{name}='{value}'"),
            _ if value.contains(|c: char| c.is_whitespace() || "'{}".contains(c)) => {
                format!("{name}=\"{value}\"")
            }
            _ => format!("{name}={value}"),
        };
        let steps = self.steps.iter().map(|Step { pass, options, anchors }| {
            let mut text = pass.name().to_owned();
            if !options.is_empty() {
                text +=
                    &format!("{{{}}}", options.iter().map(option).collect::<Vec<_>>().join(" "));
            }
            anchors.iter().rfold(text, |inner, anchor| format!("{anchor}({inner})"))
        });
        write!(f, "{ROOT}({})", steps.collect::<Vec<_>>().join(","))
    }
}
