//! Making ops at a place.

use std::cell::RefCell;
use std::sync::Arc;

use loopwright::ir::{self, InsertPoint, OpState};
use loopwright::rewrite::{Builder, EditError, Mapping};
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::block::Block;
use crate::errors;
use crate::interned::{Attribute, Type};
use crate::location::Location;
use crate::operation::Operation;
use crate::shared::{Owned, Shared};
use crate::value::{Owner, Value};

/// Inserts new ops, one after another, before an op or at the end of a block.
///
/// They get the location of that op, or of the op that holds the block, unless another is given.
/// Inside `with point:` it is where `Operation.create` inserts on this thread.
#[pyclass(frozen, module = "loopwright")]
pub struct InsertionPoint {
    point: Owned<InsertPoint>,
    location: ir::Location,
}

thread_local! {
    static ENTERED: RefCell<Vec<Py<InsertionPoint>>> = const { RefCell::new(Vec::new()) };
}

impl InsertionPoint {
    pub fn of(shared: &Arc<Shared>, builder: &Builder<'_>) -> Self {
        Self { point: shared.own(builder.insertion_point()), location: builder.location() }
    }

    pub fn current(py: Python<'_>) -> PyResult<Py<Self>> {
        let current =
            ENTERED.with_borrow(|entered| entered.last().map(|point| point.clone_ref(py)));
        current.ok_or_else(|| {
            PyRuntimeError::new_err("give `ip`, or call this inside `with InsertionPoint(…):`")
        })
    }

    /// The place that `choose` gives, which takes its location from the op that it gives.
    fn at<H: ir::Handle>(
        py: Python<'_>,
        anchor: &Owned<H>,
        choose: impl FnOnce(&ir::Module, H) -> (InsertPoint, ir::Op),
    ) -> PyResult<Self> {
        anchor.read(py, |module, handle| {
            let (point, model) = choose(module, handle);
            let (block, next) =
                point.resolve(module).ok_or(EditError::Root).map_err(errors::edit)?;
            let point = next.map_or(InsertPoint::End(block), InsertPoint::Before);
            Ok(Self { point: anchor.shared.own(point), location: model.location(module) })
        })?
    }

    fn build<T>(
        &self,
        py: Python<'_>,
        loc: Option<Location>,
        build: impl FnOnce(&mut Builder<'_>) -> PyResult<T>,
    ) -> PyResult<T> {
        let Owned { shared, handle: point } = &self.point;
        let location =
            Location::or_current(loc).map_or(Ok(self.location), |loc| loc.0.carry(py, shared))?;
        shared.edit(py, |rewriter| {
            let is_live = match *point {
                InsertPoint::Before(op) | InsertPoint::After(op) => rewriter.contains(op),
                InsertPoint::Start(block) | InsertPoint::End(block) => rewriter.contains(block),
            };
            if is_live { build(&mut rewriter.at(*point, location)) } else { Err(errors::stale()) }
        })
    }
}

/// Far more than any op has, and few enough to allocate at once.
const MAX_REGIONS: usize = 1 << 20;

#[pymethods]
impl InsertionPoint {
    #[new]
    fn new(py: Python<'_>, place: Owner) -> PyResult<Self> {
        match place {
            Owner::Op(op) => Self::at(py, &op.0, |_, op| (InsertPoint::Before(op), op)),
            Owner::Block(block) => {
                Self::at(py, &block.0, |m, block| (InsertPoint::End(block), block.parent_op(m)))
            }
        }
    }

    /// The place just after `operation`.
    #[staticmethod]
    pub fn after(py: Python<'_>, operation: Operation) -> PyResult<Self> {
        Self::at(py, &operation.0, |_, op| (InsertPoint::After(op), op))
    }

    /// The place before the first op of `block`.
    #[staticmethod]
    fn at_block_begin(py: Python<'_>, block: Block) -> PyResult<Self> {
        Self::at(py, &block.0, |module, block| (InsertPoint::Start(block), block.parent_op(module)))
    }

    /// The place before the last op of `block`.
    #[staticmethod]
    fn at_block_terminator(py: Python<'_>, block: Block) -> PyResult<Self> {
        let last = block.0.read(py, |module, block| block.last_op(module))?;
        Self::new(
            py,
            Owner::Op(
                block.0.wrap(last.ok_or_else(|| PyValueError::new_err("the block is empty"))?),
            ),
        )
    }

    /// The block into which the next op goes.
    #[getter]
    fn block(&self, py: Python<'_>) -> PyResult<Block> {
        self.build(py, None, |b| Ok(self.point.wrap(b.insertion_block())))
    }

    /// Inserts an op of any kind, whose regions are empty. `attributes` holds the inherent ones
    /// too, as `Attribute`s or as what `Attribute.get` takes. Only `Module.verify` checks types.
    #[pyo3(signature = (name, results=Vec::new(), operands=Vec::new(), attributes=None, successors=Vec::new(), regions=0, loc=None))]
    #[expect(
        clippy::too_many_arguments,
        reason = "the signature is that of MLIR's `Operation.create`"
    )]
    fn create(
        &self,
        py: Python<'_>,
        name: &str,
        results: Vec<Type>,
        operands: Vec<Value>,
        attributes: Option<Bound<'_, PyDict>>,
        successors: Vec<Block>,
        regions: usize,
        loc: Option<Location>,
    ) -> PyResult<Operation> {
        let shared = &self.point.shared;
        if name.is_empty() || regions > MAX_REGIONS {
            return Err(PyValueError::new_err(format!(
                "an op has a name, and at most {MAX_REGIONS} regions"
            )));
        }
        let result_types = Type::carry_all(py, &results, shared)?.into();
        let attributes =
            attributes.map_or(Ok(ir::Attribute::EMPTY), |all| Attribute::convert(&all, shared))?;
        self.build(py, loc, |b| {
            let mut state = OpState {
                operands: shared.all_live(b, &operands)?.into(),
                successors: shared.all_live(b, &successors)?.into(),
                result_types,
                region_count: regions,
                ..OpState::new(b.op_name(name))
            };
            for (name, value) in attributes.as_dictionary(b).unwrap_or_default().to_vec() {
                let name = name.as_str(b).to_owned();
                state.set_attribute(b, &name, Some(value));
            }
            Ok(self.point.wrap(b.create(&state)))
        })
    }

    /// Inserts an `arith.constant`: a scalar of the type, or a splat.
    #[pyo3(signature = (value, r#type, loc=None))]
    fn constant(
        &self,
        value: Bound<'_, PyAny>,
        r#type: Type,
        loc: Option<Location>,
    ) -> PyResult<Value> {
        let (py, shared) = (value.py(), &self.point.shared);
        let value = Attribute::number(&value, r#type.0.carry(py, shared)?, shared)?;
        self.build(py, loc, |b| Ok(self.point.wrap(loopwright::arith::constant(b, value))))
    }

    /// Inserts a copy of `operation` and all that it holds. Operands go through `mapping`, which
    /// gains the copies of the op's results.
    #[pyo3(name = "clone", signature = (operation, mapping=None))]
    pub fn copy(
        &self,
        py: Python<'_>,
        operation: Operation,
        mapping: Option<Bound<'_, PyDict>>,
    ) -> PyResult<Operation> {
        let shared = &self.point.shared;
        let _turn = shared.lock(py);
        let read: Vec<Value> = operation.0.read(py, |module, op| {
            operation.0.shared.wrap_all(op.walk(module).flat_map(|op| op.operands(module)).copied())
        })?;
        let mut pairs: Vec<(Value, Value)> = Vec::new();
        for old in read {
            if let Some(new) =
                mapping.as_ref().map_or(Ok(None), |mapping| mapping.get_item(old.clone()))?
            {
                pairs.push((old, new.extract()?));
            }
        }
        let (copy, results) = self.build(py, None, |b| {
            let (op, mut known) = (shared.live(b, &operation.0)?, Mapping::new());
            for (old, new) in &pairs {
                known.insert(old.0.handle, shared.live(b, &new.0)?);
            }
            let copy = b.clone_op(op, &mut known);
            Ok((copy, [op, copy].map(|op| shared.wrap_all::<_, Value>(op.results(b).to_vec()))))
        })?;
        if let (Some(mapping), [old, new]) = (mapping, results) {
            old.into_iter().zip(new).try_for_each(|(old, new)| mapping.set_item(old, new))?;
        }
        Ok(self.point.wrap(copy))
    }

    /// Moves `operation` here.
    fn insert(&self, py: Python<'_>, operation: Operation) -> PyResult<()> {
        self.build(py, None, |b| {
            let op = self.point.shared.live(b, &operation.0)?;
            b.move_op(op, self.point.handle).map_err(errors::edit)
        })
    }

    fn __enter__(slf: Py<Self>, py: Python<'_>) -> Py<Self> {
        ENTERED.with_borrow_mut(|entered| entered.push(slf.clone_ref(py)));
        slf
    }

    #[pyo3(signature = (*_exception))]
    fn __exit__(&self, _exception: &Bound<'_, PyTuple>) {
        ENTERED.with_borrow_mut(Vec::pop);
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        self.point.view(py, |module, point| match point {
            InsertPoint::Before(op) if module.contains(op) => {
                format!("<InsertionPoint before {}>", op.name(module))
            }
            InsertPoint::End(block) if module.contains(block) => {
                format!("<InsertionPoint at the end of {}>", block.parent_op(module).name(module))
            }
            _ => "<InsertionPoint erased>".into(),
        })
    }
}
