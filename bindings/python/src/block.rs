//! Blocks and regions.

use loopwright::ir::{self, InsertPoint};
use pyo3::prelude::*;
use pyo3::types::{PyIterator, PyList};

use crate::errors;
use crate::interned::Type;
use crate::location::Location;
use crate::operation::Operation;
use crate::shared::{Owned, wraps};
use crate::value::Value;

/// A list of ops, with arguments. Iterating over it gives the ops.
#[pyclass(frozen, eq, hash, from_py_object, module = "loopwright")]
#[derive(Clone, PartialEq, Hash)]
pub struct Block(pub Owned<ir::Block>);
wraps!(Block, ir::Block);

#[pymethods]
impl Block {
    /// Makes a block at the start of `parent`.
    #[staticmethod]
    #[pyo3(signature = (parent, arg_types=Vec::new()))]
    fn create_at_start(py: Python<'_>, parent: Region, arg_types: Vec<Type>) -> PyResult<Self> {
        parent.insert_block(py, &arg_types, |module, region| region.entry(module))
    }

    /// Makes a block just before this one.
    #[pyo3(signature = (*arg_types))]
    fn create_before(&self, py: Python<'_>, arg_types: Vec<Type>) -> PyResult<Self> {
        let _turn = self.0.shared.lock(py);
        self.region(py)?.insert_block(py, &arg_types, |_, _| Some(self.0.handle))
    }

    /// Makes a block just after this one.
    #[pyo3(signature = (*arg_types))]
    fn create_after(&self, py: Python<'_>, arg_types: Vec<Type>) -> PyResult<Self> {
        let _turn = self.0.shared.lock(py);
        self.region(py)?.insert_block(py, &arg_types, |module, _| self.0.handle.next(module))
    }

    /// Whether the block has not been erased.
    #[getter]
    fn is_valid(&self, py: Python<'_>) -> PyResult<bool> {
        self.0.is_live(py)
    }

    /// The values that the block receives.
    #[getter]
    fn arguments(&self, py: Python<'_>) -> PyResult<Vec<Value>> {
        self.0.read(py, |module, block| {
            self.0.shared.wrap_all(block.arguments(module).iter().copied())
        })
    }

    /// The ops in order, without those nested in them.
    #[getter]
    fn operations(&self, py: Python<'_>) -> PyResult<Vec<Operation>> {
        self.0.read(py, |module, block| self.0.shared.wrap_all(block.ops(module)))
    }

    /// The op that holds the block.
    #[getter]
    fn owner(&self, py: Python<'_>) -> PyResult<Operation> {
        self.0.read(py, |module, block| self.0.wrap(block.parent_op(module)))
    }

    /// The region that holds the block.
    #[getter]
    fn region(&self, py: Python<'_>) -> PyResult<Region> {
        self.0.read(py, |module, block| self.0.wrap(block.parent_region(module)))
    }

    /// The blocks that the terminator may branch to.
    #[getter]
    fn successors(&self, py: Python<'_>) -> PyResult<Vec<Self>> {
        self.0.read(py, |module, block| {
            self.0.shared.wrap_all(block.successors(module).iter().copied())
        })
    }

    /// The blocks that may branch here, once for each edge, in no particular order.
    #[getter]
    fn predecessors(&self, py: Python<'_>) -> PyResult<Vec<Self>> {
        self.0.read(py, |module, block| self.0.shared.wrap_all(block.predecessors(module)))
    }

    /// Appends an argument.
    #[pyo3(signature = (r#type, loc=None))]
    fn add_argument(&self, py: Python<'_>, r#type: Type, loc: Option<Location>) -> PyResult<Value> {
        let ty = r#type.0.carry(py, &self.0.shared)?;
        let location =
            Location::or_current(loc).map(|loc| loc.0.carry(py, &self.0.shared)).transpose()?;
        self.0.edit(py, |rewriter, block| {
            let location = location.unwrap_or(block.parent_op(rewriter).location(rewriter));
            Ok(self.0.wrap(rewriter.add_argument(block, ty, location).map_err(errors::edit)?))
        })
    }

    /// Erases an argument, which must be unused.
    fn erase_argument(&self, py: Python<'_>, index: isize) -> PyResult<()> {
        self.0.edit(py, |rewriter, block| {
            let index = crate::shared::position(index, block.arguments(rewriter).len())?;
            rewriter.erase_arguments(block, |at| at == index).map_err(errors::edit)
        })
    }

    /// Moves `operation` to the end of the block.
    fn append(&self, py: Python<'_>, operation: Operation) -> PyResult<()> {
        self.0.edit(py, |rewriter, block| {
            let op = self.0.shared.live(rewriter, &operation.0)?;
            rewriter.move_op(op, InsertPoint::End(block)).map_err(errors::edit)
        })
    }

    /// Moves the block to the end of `region`.
    fn append_to(&self, py: Python<'_>, region: Region) -> PyResult<()> {
        self.0.edit(py, |rewriter, block| {
            let region = self.0.shared.live(rewriter, &region.0)?;
            rewriter.move_block_to_end(block, region).map_err(errors::edit)
        })
    }

    /// Erases the block and all that it holds. Nothing outside it may still refer to them.
    fn erase(&self, py: Python<'_>) -> PyResult<()> {
        self.0.edit(py, |rewriter, block| rewriter.erase_block(block).map_err(errors::edit))
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyIterator>> {
        PyList::new(py, self.operations(py)?)?.try_iter()
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        self.0.repr(py, "Block", |module, block| {
            let types: Vec<_> =
                block.argument_types(module).map(|ty| ty.display(module).to_string()).collect();
            format!(
                "({}) of {} ops in {}",
                types.join(", "),
                block.ops(module).count(),
                block.parent_op(module).name(module)
            )
        })
    }
}

/// A list of blocks that an op holds. Iterating over it gives the blocks.
#[pyclass(frozen, eq, hash, from_py_object, module = "loopwright")]
#[derive(Clone, PartialEq, Hash)]
pub struct Region(pub Owned<ir::Region>);
wraps!(Region, ir::Region);

impl Region {
    /// Makes a block before the one that `next` gives, or at the end.
    fn insert_block(
        &self,
        py: Python<'_>,
        types: &[Type],
        next: impl FnOnce(&ir::Module, ir::Region) -> Option<ir::Block>,
    ) -> PyResult<Block> {
        let types = Type::carry_all(py, types, &self.0.shared)?;
        self.0.edit(py, |rewriter, region| {
            let next = next(rewriter, region);
            let block = rewriter.append_block(region, &types);
            // The move also refuses the region of the module itself.
            match next {
                Some(next) => rewriter.move_block_before(block, next),
                None => rewriter.move_block_to_end(block, region),
            }
            .map_err(errors::edit)?;
            Ok(self.0.wrap(block))
        })
    }
}

#[pymethods]
impl Region {
    /// The blocks in order.
    #[getter]
    fn blocks(&self, py: Python<'_>) -> PyResult<Vec<Block>> {
        self.0.read(py, |module, region| self.0.shared.wrap_all(region.blocks(module)))
    }

    /// The op that holds the region.
    #[getter]
    fn owner(&self, py: Python<'_>) -> PyResult<Operation> {
        self.0.read(py, |module, region| self.0.wrap(region.parent_op(module)))
    }

    /// Makes a block at the end.
    #[pyo3(signature = (*arg_types))]
    fn append_block(&self, py: Python<'_>, arg_types: Vec<Type>) -> PyResult<Block> {
        self.insert_block(py, &arg_types, |_, _| None)
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyIterator>> {
        PyList::new(py, self.blocks(py)?)?.try_iter()
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        self.0.repr(py, "Region", |module, region| {
            format!("#{} of {}", region.position(module), region.parent_op(module).name(module))
        })
    }
}
