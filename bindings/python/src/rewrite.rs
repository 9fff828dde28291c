//! The edits that call back into Python: new yields, patterns and listeners.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

use loopwright::embed::diagnose;
use loopwright::ir::{self, Event, Listener, ListenerId};
use loopwright::rewrite::{Greedy, Pattern, PatternError, Patterns, Rewriter};
use loopwright::scf::{self, ForOp, InitUses, NewYieldsError, OldResults};
use parking_lot::Mutex;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::block::Block;
use crate::builder::InsertionPoint;
use crate::errors;
use crate::operation::Operation;
use crate::shared::Shared;
use crate::transform::valid_view;
use crate::value::Value;

fn new_yields_error(error: NewYieldsError) -> PyErr {
    match error {
        NewYieldsError::Edit(error) => errors::edit(error),
        other => errors::NewYieldsError::new_err(other.to_string()),
    }
}

/// `scf::replace_nest_with_new_yields`, for a nest of at least one loop.
#[pyfunction]
pub fn replace_nest(
    py: Python<'_>,
    nest: Vec<Operation>,
    new_inits: Vec<Value>,
    rewire: bool,
    callback: Py<PyAny>,
) -> PyResult<Vec<Operation>> {
    let shared = &nest.first().ok_or(NewYieldsError::NotANest).map_err(new_yields_error)?.0.shared;
    shared.edit(py, |rewriter| {
        let loops =
            shared.all_live(rewriter, &nest)?.into_iter().map(|op| valid_view(rewriter, op));
        let (loops, inits) =
            (loops.collect::<PyResult<Vec<ForOp>>>()?, shared.all_live(rewriter, &new_inits)?);
        let uses = if rewire { InitUses::Rewire } else { InitUses::Keep };
        let new =
            scf::replace_nest_with_new_yields(rewriter, &loops, &inits, uses, |b, arguments| {
                let arguments = (
                    InsertionPoint::of(shared, b),
                    shared.wrap_all::<_, Value>(arguments.to_vec()),
                );
                let yields = shared.call_back(b, |py| {
                    let yields = callback
                        .bind(py)
                        .call1(arguments)?
                        .try_iter()?
                        .map(|item| Ok(item?.extract()?));
                    let yields = yields.collect::<PyResult<Vec<Value>>>()?;
                    shared.read(py, |module| shared.all_live(module, &yields))
                });
                Ok(yields.ok_or("it raised")?)
            });
        Ok(shared.wrap_all(new.map_err(new_yields_error)?.into_iter().map(ir::Op::from)))
    })
}

/// `scf::clone_with_new_yields`.
#[pyfunction]
pub fn clone_with_new_yields(
    py: Python<'_>,
    op: Operation,
    new_inits: Vec<Value>,
    new_yields: Vec<Value>,
    replace_results: bool,
) -> PyResult<Operation> {
    op.0.edit(py, |rewriter, old| {
        let (inits, yields) = (
            op.0.shared.all_live(rewriter, &new_inits)?,
            op.0.shared.all_live(rewriter, &new_yields)?,
        );
        let results = if replace_results { OldResults::Replace } else { OldResults::Keep };
        let new = scf::clone_with_new_yields(
            rewriter,
            valid_view(rewriter, old)?,
            &inits,
            &yields,
            results,
        );
        Ok(op.0.wrap(*new.map_err(new_yields_error)?))
    })
}

/// A pattern's root, name and benefit, and its function of an op and a builder before that op.
type PythonPattern = (Option<String>, String, u16, Py<PyAny>);

/// Applies patterns greedily to the ops in `scope`, and returns the number of rewrites.
#[pyfunction]
pub fn apply_patterns(
    py: Python<'_>,
    scope: Operation,
    patterns: Vec<PythonPattern>,
    fold: bool,
    max_rewrites: Option<usize>,
) -> PyResult<usize> {
    let convert = |(root, name, benefit, function): PythonPattern| {
        let shared = scope.0.shared.clone();
        let rewrite = move |rewriter: &mut Rewriter<'_>, op: ir::Op| {
            // No builder can stand before the module's own op.
            op.parent_block(rewriter).ok_or(PatternError::NoMatch)?;
            let arguments =
                (Operation(shared.own(op)), InsertionPoint::of(&shared, &rewriter.before(op)));
            let declined = shared.call_back(rewriter, |py| {
                Ok(function.bind(py).call1(arguments)?.extract::<bool>().is_ok_and(|fired| !fired))
            });
            match declined {
                None => Err(PatternError::Failed("it raised".into())),
                Some(true) => Err(PatternError::NoMatch),
                Some(false) => Ok(()),
            }
        };
        match root {
            Some(root) => Pattern::on(root, name, rewrite),
            None => Pattern::on_any(name, rewrite),
        }
        .with_benefit(benefit)
    };
    let patterns: Patterns = patterns.into_iter().map(convert).collect();
    scope.0.shared.edit_valid(py, |rewriter| {
        let scope = scope.0.shared.live(rewriter, &scope.0)?;
        let driver =
            if fold { Greedy::new(&patterns) } else { Greedy::new(&patterns).without_folding() };
        let mut driver = max_rewrites.into_iter().fold(driver, Greedy::with_max_rewrites);
        driver.apply(rewriter, scope).map_err(|error| {
            errors::TransformError::new_err(
                diagnose(rewriter, error.location(), &error).to_string(),
            )
        })
    })
}

/// Hands events to a Python function. It holds its module weakly, since the module holds it.
struct PythonListener {
    shared: Weak<Shared>,
    function: Py<PyAny>,
}

impl Listener for PythonListener {
    fn notify(&mut self, _: &ir::Module, _: Event<'_>) {
        unreachable!("the module calls `notify_lending`");
    }

    fn notify_lending(&mut self, module: &mut ir::Module, event: Event<'_>) {
        let Some(shared) = self.shared.upgrade() else { return };
        let (kind, op, block, values) = match event {
            Event::OpInserted(op) => ("op_inserted", Some(op), None, &[][..]),
            Event::OpMoved { op, from } => ("op_moved", Some(op), Some(from), &[][..]),
            Event::OperandsChanged { op, previous } => {
                ("operands_changed", Some(op), None, previous)
            }
            Event::OpModified(op) => ("op_modified", Some(op), None, &[][..]),
            Event::OpReplacing { op, values } => ("op_replacing", Some(op), None, values),
            Event::OpErasing(op) => ("op_erasing", Some(op), None, &[][..]),
            Event::BlockInserted(block) => ("block_inserted", None, Some(block), &[][..]),
            Event::BlockMoved { block, .. } => ("block_moved", None, Some(block), &[][..]),
            Event::ArgumentsChanged(block) => ("arguments_changed", None, Some(block), &[][..]),
            Event::BlockErasing(block) => ("block_erasing", None, Some(block), &[][..]),
            _ => return,
        };
        let (op, block) =
            (op.map(|op| Operation(shared.own(op))), block.map(|block| Block(shared.own(block))));
        let fields = (kind, op, block, shared.wrap_all::<_, Value>(values.to_vec()));
        shared.notifying.fetch_add(1, Relaxed);
        shared.call_back(module, |py| {
            self.function
                .call1(py, (py.import("loopwright.rewrite")?.getattr("Event")?.call1(fields)?,))
        });
        shared.notifying.fetch_sub(1, Relaxed);
    }
}

/// An attached listener. `close()` detaches it, and so does the end of a `with`.
#[pyclass(frozen, module = "loopwright")]
pub struct Subscription {
    shared: Arc<Shared>,
    id: Mutex<Option<ListenerId<PythonListener>>>,
}

impl Subscription {
    pub fn new(py: Python<'_>, shared: &Arc<Shared>, function: Py<PyAny>) -> PyResult<Self> {
        let listener = PythonListener { shared: Arc::downgrade(shared), function };
        let id = shared.edit(py, |rewriter| Ok(rewriter.attach(listener)))?;
        Ok(Self { shared: shared.clone(), id: Mutex::new(Some(id)) })
    }
}

#[pymethods]
impl Subscription {
    /// Detaches the listener, unless that is done.
    fn close(&self, py: Python<'_>) -> PyResult<()> {
        self.shared
            .edit(py, |rewriter| Ok(self.id.lock().take().map(|id| rewriter.detach(id))))
            .map(drop)
    }

    fn __enter__(slf: Py<Self>) -> Py<Self> {
        slf
    }

    #[pyo3(signature = (*_exception))]
    fn __exit__(&self, py: Python<'_>, _exception: &Bound<'_, PyTuple>) -> PyResult<()> {
        self.close(py)
    }
}
