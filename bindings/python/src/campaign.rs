//! Generating, fuzzing and reducing.

use std::num::NonZeroUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use loopwright::campaign::{Campaign, Finding, Subject};
use loopwright::check::ShellCommand;
use loopwright::generate::Options;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::checking::CheckOptions;
use crate::context::Context;
use crate::module::{Module, pipeline};

fn options(
    size: Option<usize>,
    loop_attribute: Option<String>,
    context: &Context,
) -> PyResult<Options> {
    let mut options = Options::default();
    (options.size, options.loop_attribute) = (size.unwrap_or(options.size), loop_attribute);
    options.context = context.ops();
    options
        .validate()
        .map_err(|error| PyValueError::new_err(format!("loop_attr: {}", error.message)))?;
    Ok(options)
}

/// The random program of `seed`: valid, well defined, and with a `@main()` that returns scalars.
///
/// `size` is about how many ops it has, and `loop_attr` is `NAME` or `NAME=VALUE` for each loop.
#[pyfunction]
#[pyo3(signature = (seed=0, *, size=None, loop_attr=None, context=None))]
pub fn generate(
    py: Python<'_>,
    seed: u64,
    size: Option<usize>,
    loop_attr: Option<String>,
    context: Option<Context>,
) -> PyResult<Module> {
    let context = Context::or_current(context);
    let options = options(size, loop_attr, &context)?;
    Ok(Module::new(py.detach(|| options.program_from_seed(seed)), context))
}

/// The smallest valid program that edits to `module` reach while `is_interesting(program)` holds.
#[pyfunction]
pub fn reduce(py: Python<'_>, module: Module, is_interesting: Py<PyAny>) -> PyResult<Module> {
    let (start, context) = (module.snapshot(py)?, &module.0.context);
    let test = |program: &loopwright::Module| {
        Python::attach(|py| {
            is_interesting
                .bind(py)
                .call1((Module::new(program.clone(), context.clone()),))?
                .is_truthy()
        })
    };
    if !test(&start)? {
        return Err(PyValueError::new_err("the module is not interesting to begin with"));
    }
    let mut raised = None;
    let smallest = py.detach(|| {
        loopwright::reduce::reduce_in_batches(&start, 1, |programs| {
            programs
                .iter()
                .map(test)
                .collect::<PyResult<_>>()
                .map_err(|error| raised = Some(error))
                .ok()
        })
    });
    raised.map_or_else(|| Ok(Module::new(smallest, context.clone())), Err)
}

/// The fields of `loopwright.fuzzing.Job`.
#[derive(FromPyObject)]
pub struct Job {
    transform: Option<Py<PyAny>>,
    passes: Option<String>,
    tool: Option<String>,
    seed: u64,
    count: Option<u64>,
    seconds: Option<f64>,
    jobs: Option<NonZeroUsize>,
    size: Option<usize>,
    loop_attr: Option<String>,
    corpus: Vec<Module>,
    check: CheckOptions,
}

/// Hands each program to a Python function. An exception in it is a crash of the transformation.
fn python_subject(transform: Py<PyAny>, context: Context) -> Subject<'static> {
    Subject::closure(move |program| {
        let module = Module::new(std::mem::take(program), context.clone());
        let outcome = Python::attach(|py| {
            let outcome = transform.call1(py, (module.clone(),));
            let copy = outcome.and_then(|_| module.0.read(py, |module| Ok((**module).clone())));
            copy.map_err(|error| error.to_string())
        });
        *program = outcome.unwrap_or_else(|message| panic!("{message}"));
    })
}

/// A finding's name, kind, message, seed, and file.
type Found = (String, String, String, Option<u64>, String);

/// The numbers of programs that were tried, transformed, conclusive, unreadable and failed.
type Counts = (u64, u64, u64, u64, u64);

/// Runs a campaign in this process.
#[pyfunction]
pub fn fuzz(py: Python<'_>, job: Job) -> PyResult<(Counts, Vec<Found>)> {
    let context = Context::or_current(None);
    let invalid = |error: &dyn ToString| PyValueError::new_err(error.to_string());
    let (command, subject) = match (job.transform, job.passes, job.tool) {
        (Some(transform), None, None) => (None, python_subject(transform, context.clone())),
        (None, Some(passes), None) => {
            let pipeline = pipeline(&passes)?;
            (
                Some(passes),
                Subject::closure(move |module| {
                    _ = pipeline.run(module).unwrap_or_else(|error| panic!("{error}"))
                }),
            )
        }
        (None, None, Some(tool)) => {
            let subject = py
                .detach(|| Subject::tool(ShellCommand::new(&tool)))
                .map_err(|error| invalid(&error))?;
            (Some(tool), subject)
        }
        _ => return Err(invalid(&"give exactly one of a function, `passes` and `tool`")),
    };
    let defaults = Campaign::default();
    let campaign = Campaign {
        programs: options(job.size, job.loop_attr, &context)?,
        corpus: job.corpus.iter().map(|module| module.snapshot(py)).collect::<PyResult<_>>()?,
        check: job.check.over(defaults.check.clone())?,
        first_seed: job.seed,
        count: job.count,
        duration: job
            .seconds
            .map(Duration::try_from_secs_f64)
            .transpose()
            .map_err(|error| invalid(&error))?,
        jobs: job.jobs.unwrap_or(defaults.jobs),
        ..defaults
    };
    let mut interrupt = None;
    let report = py.detach(|| {
        campaign.run_observed(subject, |_| {
            if let Err(error) = Python::attach(|py| py.check_signals()) {
                interrupt = Some(error);
                campaign.stop.store(true, Relaxed);
            }
        })
    });
    interrupt.map_or(Ok(()), Err)?;
    let convert = |mut finding: Finding| -> Found {
        finding.command = command.clone();
        let (name, text) = (finding.name(), finding.to_string());
        (name, finding.kind.to_string(), finding.message, finding.seed, text)
    };
    let counts =
        (report.programs, report.transformed, report.conclusive, report.unreadable, report.failed);
    Ok((counts, report.findings.into_iter().map(convert).collect()))
}
