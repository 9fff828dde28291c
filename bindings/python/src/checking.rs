//! Comparing two modules.

use std::collections::HashMap;

use loopwright::check::{self, Counterexample, FunctionReport, ShellCommand, Verdict};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::module::Module;

/// The fields of `loopwright.CheckOptions`.
#[derive(FromPyObject)]
pub struct CheckOptions {
    entries: Vec<String>,
    arguments: HashMap<usize, String>,
    assume_no_alias: bool,
    seed: u64,
    fuel: Option<u64>,
    inputs: Option<usize>,
    float_tolerance: Option<f64>,
    observe_allocs: bool,
    lower: Option<String>,
}

impl CheckOptions {
    /// These options, with `options` as their defaults.
    pub fn over(self, mut options: check::Options) -> PyResult<check::Options> {
        options.entries = self.entries.iter().map(|entry| entry.as_str().into()).collect();
        for (position, text) in self.arguments {
            let argument = text
                .parse()
                .map_err(|error| PyValueError::new_err(format!("argument {position}: {error}")))?;
            options.arguments.insert(position, argument);
        }
        (options.assume_no_alias, options.seed) = (self.assume_no_alias, self.seed);
        (options.fuel, options.inputs) =
            (self.fuel.unwrap_or(options.fuel), self.inputs.unwrap_or(options.inputs));
        (options.float_tolerance, options.observe_allocations) =
            (self.float_tolerance, self.observe_allocs);
        options.lower = self.lower.map(ShellCommand::new);
        Ok(options)
    }
}

/// A counterexample's text, function, arguments as they are shown and as they replay, seed and
/// difference.
type Found = (String, String, Vec<String>, Vec<String>, u64, String);

/// A function's name, text, why it is unchecked, counterexample, inputs, conclusive inputs, and
/// what was not reached.
type Checked = (String, String, Option<String>, Option<Found>, usize, usize, Vec<String>);

/// Runs the functions of two modules side by side.
#[pyfunction]
pub fn compare(
    py: Python<'_>,
    before: Module,
    after: Module,
    options: CheckOptions,
) -> PyResult<Vec<Checked>> {
    let (options, before) = (options.over(check::Options::default())?, before.snapshot(py)?);
    let report = after.0.read_valid(py, |after| {
        py.detach(|| check::compare(&before, after, &options))
            .map_err(|error| PyValueError::new_err(error.to_string()))
    })?;
    let found = |example: Box<Counterexample>| -> Found {
        let replay = example.arguments.iter().map(ToString::to_string).collect();
        (
            example.to_string(),
            example.function,
            example.shown_arguments,
            replay,
            example.seed,
            example.difference,
        )
    };
    let convert = |function: FunctionReport| -> Checked {
        let (text, unreached) =
            (function.to_string(), function.unreached.into_iter().map(|it| it.place).collect());
        let (reason, example) = match function.verdict {
            Verdict::Passed => (None, None),
            Verdict::Unchecked(reason) => (Some(reason), None),
            Verdict::Differs(example) => (None, Some(found(example))),
        };
        (function.name, text, reason, example, function.inputs, function.conclusive, unreached)
    };
    Ok(report.functions.into_iter().map(convert).collect())
}
