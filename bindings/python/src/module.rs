//! Modules: reading, printing and running passes.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use loopwright::embed::ModuleCell;
use loopwright::text::SourceFile;
use loopwright::transform::{PassReport, Passes, Pipeline};
use loopwright::{Diagnostic, Source};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::block::Block;
use crate::context::Context;
use crate::errors;
use crate::location::Location;
use crate::operation::Operation;
use crate::rewrite::Subscription;
use crate::shared::Shared;

static PASSES: LazyLock<Passes> = LazyLock::new(Passes::default);

pub fn pipeline(text: &str) -> PyResult<Pipeline> {
    Pipeline::parse(&PASSES, text).map_err(|error| PyValueError::new_err(error.to_string()))
}

/// The name and the summary of each pass.
#[pyfunction]
pub fn list_passes() -> Vec<(&'static str, &'static str)> {
    PASSES.iter().map(|pass| (pass.name(), pass.summary())).collect()
}

/// Runs the command, and returns its exit status.
#[pyfunction]
pub fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| loopwright::cli::run(&loopwright::Context::default(), &PASSES, arguments) as u8)
}

/// A program. Its ops, blocks and values keep it alive.
#[pyclass(frozen, from_py_object, module = "loopwright")]
#[derive(Clone)]
pub struct Module(pub Arc<Shared>);

impl Module {
    pub fn new(module: loopwright::Module, context: Context) -> Self {
        Self(Shared::new(ModuleCell::new(module), context))
    }

    fn read(
        py: Python<'_>,
        context: Option<Context>,
        parse: impl FnOnce(&loopwright::Context) -> PyResult<Result<loopwright::Module, Diagnostic>>
        + Send,
    ) -> PyResult<Self> {
        let context = Context::or_current(context);
        let module = py.detach(|| parse(&context.ops()))?.map_err(errors::diagnostic)?;
        Ok(Self(Shared::new(ModuleCell::parsed(module), context)))
    }

    /// A copy that is known to be valid, and that no lock guards.
    pub fn snapshot(&self, py: Python<'_>) -> PyResult<loopwright::Module> {
        self.0.read_valid(py, |module| Ok(py.detach(|| module.clone())))
    }
}

/// A pass's name, how often it fired, its seconds, and why it left each loop alone.
type Report = (String, usize, f64, Vec<(Location, String)>);

#[pymethods]
impl Module {
    /// Parses and verifies MLIR text.
    #[staticmethod]
    #[pyo3(signature = (asm, context=None))]
    fn parse(py: Python<'_>, asm: &str, context: Option<Context>) -> PyResult<Self> {
        Self::read(py, context, |ops| Ok(Source::new("<string>", asm).parse(ops)))
    }

    /// Parses and verifies a file, which the locations and errors name.
    #[staticmethod]
    #[pyo3(signature = (path, context=None))]
    fn parse_file(py: Python<'_>, path: PathBuf, context: Option<Context>) -> PyResult<Self> {
        Self::read(py, context, |ops| {
            Ok(SourceFile::read(path).map_err(std::io::Error::from)?.source().parse(ops))
        })
    }

    /// An empty module.
    #[staticmethod]
    #[pyo3(signature = (context=None))]
    fn create(context: Option<Context>) -> Self {
        let context = Context::or_current(context);
        Self::new(loopwright::Module::new(&context.ops()), context)
    }

    /// The context that the module was made in.
    #[getter]
    fn context(&self) -> Context {
        self.0.context.clone()
    }

    /// The `builtin.module` op that holds everything else.
    #[getter]
    fn operation(&self, py: Python<'_>) -> PyResult<Operation> {
        self.0.read(py, |module| Ok(self.0.own(module.root()).into()))
    }

    /// The block of top-level ops.
    #[getter]
    fn body(&self, py: Python<'_>) -> PyResult<Block> {
        self.0.read(py, |module| Ok(self.0.own(module.body()).into()))
    }

    /// A copy, with handles of its own and without listeners.
    #[pyo3(name = "clone")]
    fn copy(&self, py: Python<'_>) -> PyResult<Self> {
        let copy = self.0.read(py, |module| Ok(py.detach(|| ModuleCell::copy_of(module))))?;
        Ok(Self(Shared::new(copy, self.context())))
    }

    /// Returns `True`, or raises `MLIRError` with the first fault.
    fn verify(&self, py: Python<'_>) -> PyResult<bool> {
        self.0.read_valid(py, |_| Ok(true))
    }

    /// `Operation.walk` of the whole module.
    #[pyo3(signature = (callback=None, walk_order=None))]
    fn walk(
        &self,
        py: Python<'_>,
        callback: Option<Bound<'_, PyAny>>,
        walk_order: Option<&str>,
    ) -> PyResult<Option<crate::operation::Walk>> {
        self.operation(py)?.walk(py, callback, walk_order)
    }

    /// The text, in custom or generic form, with or without locations.
    #[pyo3(signature = (*, print_generic_op_form=false, enable_debug_info=false))]
    fn get_asm(
        &self,
        py: Python<'_>,
        print_generic_op_form: bool,
        enable_debug_info: bool,
    ) -> PyResult<String> {
        self.operation(py)?.get_asm(py, print_generic_op_form, enable_debug_info)
    }

    /// Runs passes, such as `"cse,scf-for-loop-unroll{factor=2}"`, and returns a `PassReport` for
    /// each. If one fails, the module is as it was before the first.
    fn run_pipeline<'py>(
        &self,
        py: Python<'py>,
        pipeline: &str,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let (pipeline, pool) = (self::pipeline(pipeline)?, self.0.context.pool());
        let reports = self.0.edit_valid(py, |rewriter| {
            let module: &mut loopwright::Module = rewriter;
            py.detach(|| {
                let reports = match pool {
                    Some(pool) => pipeline.run_parallel(module, &*pool.0),
                    None => pipeline.run(module),
                };
                reports.map_err(|error| errors::pass(module, error))
            })
        })?;
        let class = py.import("loopwright.transform")?.getattr("PassReport")?;
        let convert = |report: PassReport| -> Report {
            let remarks = report.remarks.into_iter();
            let remarks = remarks
                .map(|remark| (self.0.own(remark.location).into(), remark.reason.to_string()));
            (report.pass, report.applied, report.time.as_secs_f64(), remarks.collect())
        };
        reports.into_iter().map(|report| class.call1(convert(report))).collect()
    }

    /// `loopwright.run` on this module.
    #[pyo3(signature = (*arguments, **options))]
    fn run<'py>(
        slf: Bound<'py, Self>,
        arguments: &Bound<'py, PyTuple>,
        options: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let run = slf.py().import("loopwright.running")?.getattr("run")?;
        run.call_method1("__get__", (slf,))?.call(arguments, options)
    }

    /// Calls `edits()` and returns its result. If it raises, all its edits are taken back.
    fn transaction(&self, py: Python<'_>, edits: Py<PyAny>) -> PyResult<Option<Py<PyAny>>> {
        self.0.edit(py, |rewriter| Ok(self.0.call_back(rewriter, |py| edits.call0(py))))
    }

    /// Calls `listener(event)` for each edit, until the subscription is closed.
    fn listen(&self, py: Python<'_>, listener: Py<PyAny>) -> PyResult<Subscription> {
        Subscription::new(py, &self.0, listener)
    }

    fn __str__(&self, py: Python<'_>) -> PyResult<String> {
        self.get_asm(py, false, false)
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        self.0.read(py, |module| Ok(format!("<Module of {} ops>", module.ops().count())))
    }

    fn __eq__(&self, other: Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    fn __hash__(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    fn __reduce__<'py>(slf: Bound<'py, Self>) -> PyResult<(Bound<'py, PyAny>, (String,))> {
        Ok((slf.get_type().getattr("parse")?, (slf.get().get_asm(slf.py(), false, true)?,)))
    }
}
