//! Operations, with their lists of operands and attributes, and walks.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use loopwright::ir::{self, Op, OpState};
use loopwright::rewrite::{EditError, Rewriter};
use pyo3::exceptions::{PyKeyError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyIterator, PyList, PyTuple};

use crate::block::{Block, Region};
use crate::builder::InsertionPoint;
use crate::errors;
use crate::interned::Attribute;
use crate::location::Location;
use crate::module::Module;
use crate::shared::{Owned, position, wraps};
use crate::value::Value;

/// An op. Using it after it was erased raises `StaleHandleError`.
#[pyclass(frozen, eq, hash, from_py_object, module = "loopwright")]
#[derive(Clone, PartialEq, Hash)]
pub struct Operation(pub Owned<Op>);
wraps!(Operation, Op);

impl Operation {
    /// An edit of this op that involves `other`.
    fn edit_with(
        &self,
        py: Python<'_>,
        other: &Self,
        edit: impl FnOnce(&mut Rewriter<'_>, Op, Op) -> Result<(), EditError>,
    ) -> PyResult<()> {
        self.0.edit(py, |rewriter, op| {
            let other = self.0.shared.live(rewriter, &other.0)?;
            edit(rewriter, op, other).map_err(errors::edit)
        })
    }

    fn relates(
        &self,
        py: Python<'_>,
        other: &Self,
        test: fn(Op, &ir::Module, Op) -> bool,
    ) -> PyResult<bool> {
        self.0.read(py, |module, op| Ok(test(op, module, self.0.shared.live(module, &other.0)?)))?
    }
}

#[pymethods]
impl Operation {
    /// `InsertionPoint.create` at `ip`, or else at the point of the innermost `with`.
    #[staticmethod]
    #[pyo3(signature = (*arguments, ip=None, **parts))]
    fn create<'py>(
        py: Python<'py>,
        arguments: &Bound<'py, PyTuple>,
        ip: Option<Py<InsertionPoint>>,
        parts: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        ip.map_or_else(|| InsertionPoint::current(py), Ok)?
            .bind(py)
            .call_method("create", arguments, parts)
    }

    /// The full name, such as `scf.for`.
    #[getter]
    fn name(&self, py: Python<'_>) -> PyResult<String> {
        self.0.read(py, |module, op| op.name(module).into())
    }

    /// This op itself, as for an `OpView` in MLIR.
    #[getter]
    fn operation(&self) -> Self {
        self.clone()
    }

    /// The module that the op belongs to.
    #[getter]
    fn module(&self) -> Module {
        Module(self.0.shared.clone())
    }

    /// Whether the op has not been erased.
    #[getter]
    fn is_valid(&self, py: Python<'_>) -> PyResult<bool> {
        self.0.is_live(py)
    }

    /// The values that the op reads. An item can be assigned.
    #[getter]
    fn operands(&self, py: Python<'_>) -> PyResult<OpOperandList> {
        self.0.read(py, |_, _| OpOperandList(self.0.clone()))
    }

    #[setter]
    fn set_operands(&self, py: Python<'_>, operands: Vec<Value>) -> PyResult<()> {
        self.0.edit(py, |rewriter, op| {
            let operands = self.0.shared.all_live(rewriter, &operands)?;
            rewriter.set_operands(op, &operands).map_err(errors::edit)
        })
    }

    /// The values that the op defines.
    #[getter]
    fn results(&self, py: Python<'_>) -> PyResult<Vec<Value>> {
        self.0.read(py, |module, op| self.0.shared.wrap_all(op.results(module).iter().copied()))
    }

    /// The result of an op that has exactly one.
    #[getter]
    fn result(&self, py: Python<'_>) -> PyResult<Value> {
        self.0.read(py, |module, op| match op.results(module) {
            &[result] => Ok(self.0.wrap(result)),
            all => Err(PyValueError::new_err(format!(
                "'{}' has {} results",
                op.name(module),
                all.len()
            ))),
        })?
    }

    /// The regions that the op holds.
    #[getter]
    fn regions(&self, py: Python<'_>) -> PyResult<Vec<Region>> {
        self.0.read(py, |module, op| self.0.shared.wrap_all(op.regions(module).iter().copied()))
    }

    /// The blocks that this terminator may branch to.
    #[getter]
    fn successors(&self, py: Python<'_>) -> PyResult<Vec<Block>> {
        self.0.read(py, |module, op| self.0.shared.wrap_all(op.successors(module).iter().copied()))
    }

    #[setter]
    fn set_successors(&self, py: Python<'_>, successors: Vec<Block>) -> PyResult<()> {
        self.0.edit(py, |rewriter, op| {
            let successors = self.0.shared.all_live(rewriter, &successors)?;
            rewriter.set_successors(op, &successors).map_err(errors::edit)
        })
    }

    /// The inherent and the discardable attributes, as a mapping that can be changed.
    #[getter]
    fn attributes(&self, py: Python<'_>) -> PyResult<OpAttributeMap> {
        self.0.read(py, |_, _| OpAttributeMap(self.0.clone()))
    }

    /// Where the op came from.
    #[getter]
    fn location(&self, py: Python<'_>) -> PyResult<Location> {
        self.0.read(py, |module, op| self.0.wrap(op.location(module)))
    }

    #[setter]
    fn set_location(&self, py: Python<'_>, location: Location) -> PyResult<()> {
        let location = location.0.carry(py, &self.0.shared)?;
        self.0.edit(py, |rewriter, op| rewriter.set_location(op, location).map_err(errors::edit))
    }

    /// The op that holds this one; `None` for the module's own.
    #[getter]
    fn parent(&self, py: Python<'_>) -> PyResult<Option<Self>> {
        self.0.read(py, |module, op| Some(self.0.wrap(op.parent_op(module)?)))
    }

    /// The block that holds the op; `None` for the module's own.
    #[getter]
    fn block(&self, py: Python<'_>) -> PyResult<Option<Block>> {
        self.0.read(py, |module, op| Some(self.0.wrap(op.parent_block(module)?)))
    }

    /// Whether `other` is this op or is nested in it.
    fn is_ancestor(&self, py: Python<'_>, other: Self) -> PyResult<bool> {
        self.relates(py, &other, Op::is_ancestor)
    }

    /// Whether `other` is nested in this op.
    fn is_proper_ancestor(&self, py: Python<'_>, other: Self) -> PyResult<bool> {
        self.relates(py, &other, Op::is_proper_ancestor)
    }

    /// Whether both ops are in one block and this one comes first.
    fn is_before_in_block(&self, py: Python<'_>, other: Self) -> PyResult<bool> {
        self.relates(py, &other, Op::is_before_in_block)
    }

    /// Moves the op to just before `other`.
    fn move_before(&self, py: Python<'_>, other: Self) -> PyResult<()> {
        self.edit_with(py, &other, |rewriter, op, other| rewriter.move_before(op, other))
    }

    /// Moves the op to just after `other`.
    fn move_after(&self, py: Python<'_>, other: Self) -> PyResult<()> {
        self.edit_with(py, &other, |rewriter, op, other| rewriter.move_after(op, other))
    }

    /// Inserts a copy at `ip`, or else just after the op.
    #[pyo3(name = "clone", signature = (ip=None))]
    fn copy(&self, py: Python<'_>, ip: Option<PyRef<'_, InsertionPoint>>) -> PyResult<Self> {
        match ip {
            Some(ip) => ip.copy(py, self.clone(), None),
            None => InsertionPoint::after(py, self.clone())?.copy(py, self.clone(), None),
        }
    }

    /// Makes the uses of the results read `values`, and erases the op.
    fn replace_with(&self, py: Python<'_>, values: Vec<Value>) -> PyResult<()> {
        self.0.edit(py, |rewriter, op| {
            let values = self.0.shared.all_live(rewriter, &values)?;
            rewriter.replace_op(op, &values).map_err(errors::edit)
        })
    }

    /// Erases the op and all that it holds. Nothing outside it may still use its results.
    fn erase(&self, py: Python<'_>) -> PyResult<()> {
        self.0.edit(py, |rewriter, op| rewriter.erase(op).map_err(errors::edit))
    }

    /// Visits this op and those in it. Any op may be moved or erased on the way: the walk visits
    /// the ops that existed when it began, and skips those that are erased.
    ///
    /// Without a callback it returns an iterator, in pre-order by default. With one it is in
    /// post-order by default, as in MLIR, and heeds the `WalkResult` that the callback returns.
    #[pyo3(signature = (callback=None, walk_order=None))]
    pub fn walk(
        &self,
        py: Python<'_>,
        callback: Option<Bound<'_, PyAny>>,
        walk_order: Option<&str>,
    ) -> PyResult<Option<Walk>> {
        let ops = self.0.read(py, |module, op| match (walk_order, &callback) {
            (Some("pre"), _) | (None, None) => Ok(op.walk(module).collect()),
            (Some("post") | None, _) => Ok(op.walk_post_order(module).collect()),
            _ => Err(PyValueError::new_err("expected a WalkOrder")),
        })??;
        let walk = Walk { root: self.0.clone(), ops, next: AtomicUsize::new(0) };
        let Some(callback) = callback else { return Ok(Some(walk)) };
        let mut skipped: Option<Self> = None;
        while let Some(op) = walk.__next__(py)? {
            if skipped
                .as_ref()
                .is_some_and(|holder| holder.is_proper_ancestor(py, op.clone()).unwrap_or(false))
            {
                continue;
            }
            match callback.call1((op.clone(),))?.extract::<Option<String>>()?.as_deref() {
                Some("interrupt") => break,
                Some("skip") => skipped = Some(op),
                _ => {}
            }
        }
        Ok(None)
    }

    /// The text, in custom or generic form, with or without locations.
    #[pyo3(signature = (*, print_generic_op_form=false, enable_debug_info=false))]
    pub fn get_asm(
        &self,
        py: Python<'_>,
        print_generic_op_form: bool,
        enable_debug_info: bool,
    ) -> PyResult<String> {
        self.0.read(py, |module, op| {
            let options = module.print_options(print_generic_op_form, enable_debug_info);
            py.detach(|| op.display_with(module, options).to_string())
        })
    }

    fn __str__(&self, py: Python<'_>) -> PyResult<String> {
        self.get_asm(py, false, false)
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        self.0.repr(py, "Operation", |module, op| {
            format!("{} {}", op.name(module), op.location(module).display(module))
        })
    }
}

/// An iterator over ops.
#[pyclass(frozen, module = "loopwright")]
pub struct Walk {
    root: Owned<Op>,
    ops: Vec<Op>,
    next: AtomicUsize,
}

#[pymethods]
impl Walk {
    fn __iter__(slf: Py<Self>) -> Py<Self> {
        slf
    }

    fn __next__(&self, py: Python<'_>) -> PyResult<Option<Operation>> {
        self.root.view(py, |module, _| {
            let mut ops = std::iter::from_fn(|| self.ops.get(self.next.fetch_add(1, Relaxed)));
            ops.find(|&&op| module.contains(op)).map(|&op| self.root.wrap(op))
        })
    }
}

/// The operands of an op.
#[pyclass(frozen, sequence, module = "loopwright")]
pub struct OpOperandList(Owned<Op>);

impl OpOperandList {
    fn list<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        let values: Vec<Value> = self
            .0
            .read(py, |module, op| self.0.shared.wrap_all(op.operands(module).iter().copied()))?;
        PyList::new(py, values)
    }
}

#[pymethods]
impl OpOperandList {
    fn __len__(&self, py: Python<'_>) -> PyResult<usize> {
        self.0.read(py, |module, op| op.operands(module).len())
    }

    fn __getitem__<'py>(&self, index: Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let py = index.py();
        let Ok(index) = index.extract() else { return self.list(py)?.as_any().get_item(index) };
        let value = self.0.read(py, |module, op| {
            position(index, op.operands(module).len()).map(|at| op.operand(module, at))
        })??;
        Ok(Bound::new(py, self.0.wrap::<_, Value>(value))?.into_any())
    }

    fn __setitem__(&self, py: Python<'_>, index: isize, value: Value) -> PyResult<()> {
        self.0.edit(py, |rewriter, op| {
            let (index, value) = (
                position(index, op.operands(rewriter).len())?,
                self.0.shared.live(rewriter, &value.0)?,
            );
            rewriter.set_operand(op, index, value).map_err(errors::edit)
        })
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyIterator>> {
        self.list(py)?.try_iter()
    }

    fn __eq__(&self, other: Bound<'_, PyAny>) -> PyResult<bool> {
        self.list(other.py())?.as_any().eq(other)
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        Ok(self.list(py)?.to_string())
    }
}

/// The attributes of an op, by name. One that has its default value is absent.
#[pyclass(frozen, mapping, module = "loopwright")]
pub struct OpAttributeMap(Owned<Op>);

impl OpAttributeMap {
    fn set(&self, py: Python<'_>, name: &str, value: Option<ir::Attribute>) -> PyResult<()> {
        self.0.edit(py, |rewriter, op| {
            let mut state = OpState::of(rewriter, op);
            state.set_attribute(rewriter, name, value);
            match state.properties == op.properties(rewriter) {
                true => rewriter.set_attributes(op, state.attributes),
                false => rewriter.set_properties(op, state.properties),
            }
            .map_err(errors::edit)
        })
    }
}

#[pymethods]
impl OpAttributeMap {
    /// The names with their attributes, the inherent ones first.
    fn items(&self, py: Python<'_>) -> PyResult<Vec<(String, Attribute)>> {
        self.0.read(py, |module, op| {
            let dictionaries = [op.properties(module), op.attributes(module)];
            let entries =
                dictionaries.into_iter().filter_map(|all| all.as_dictionary(module)).flatten();
            entries.map(|&(name, value)| (name.as_str(module).into(), self.0.wrap(value))).collect()
        })
    }

    /// The names.
    fn keys(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        Ok(self.items(py)?.into_iter().map(|(name, _)| name).collect())
    }

    /// The attribute `name`, or `None`.
    fn get(&self, py: Python<'_>, name: &str) -> PyResult<Option<Attribute>> {
        self.0.read(py, |module, op| Some(self.0.wrap(op.attribute(module, name)?)))
    }

    fn __getitem__(&self, py: Python<'_>, name: &str) -> PyResult<Attribute> {
        self.get(py, name)?.ok_or_else(|| PyKeyError::new_err(name.to_owned()))
    }

    fn __setitem__(&self, py: Python<'_>, name: &str, value: Bound<'_, PyAny>) -> PyResult<()> {
        self.set(py, name, Some(Attribute::convert(&value, &self.0.shared)?))
    }

    fn __delitem__(&self, py: Python<'_>, name: &str) -> PyResult<()> {
        self.__getitem__(py, name).and_then(|_| self.set(py, name, None))
    }

    fn __contains__(&self, py: Python<'_>, name: &str) -> PyResult<bool> {
        Ok(self.get(py, name)?.is_some())
    }

    fn __len__(&self, py: Python<'_>) -> PyResult<usize> {
        Ok(self.items(py)?.len())
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyIterator>> {
        PyList::new(py, self.keys(py)?)?.try_iter()
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        Ok(PyDict::from_sequence(&self.items(py)?.into_pyobject(py)?)?.to_string())
    }
}
