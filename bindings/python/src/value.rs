//! Values and their uses.

use std::collections::HashSet;

use loopwright::ir::{self, Op, Use, ValueOwner};
use pyo3::prelude::*;

use crate::block::Block;
use crate::errors;
use crate::interned::Type;
use crate::location::Location;
use crate::operation::Operation;
use crate::shared::{Owned, wraps};

/// An op's result or a block's argument.
#[pyclass(frozen, eq, hash, from_py_object, module = "loopwright")]
#[derive(Clone, PartialEq, Hash)]
pub struct Value(pub Owned<ir::Value>);
wraps!(Value, ir::Value);

/// An op or a block.
#[derive(FromPyObject, IntoPyObject)]
pub enum Owner {
    Op(Operation),
    Block(Block),
}

#[derive(FromPyObject)]
enum Ops {
    One(Operation),
    Several(Vec<Operation>),
}

#[pymethods]
impl Value {
    /// Whether the value has not been erased.
    #[getter]
    fn is_valid(&self, py: Python<'_>) -> PyResult<bool> {
        self.0.is_live(py)
    }

    /// The type.
    #[getter]
    fn r#type(&self, py: Python<'_>) -> PyResult<Type> {
        self.0.read(py, |module, value| self.0.wrap(value.ty(module)))
    }

    /// Changes the type. The users are not consulted.
    fn set_type(&self, py: Python<'_>, r#type: Type) -> PyResult<()> {
        let ty = r#type.0.carry(py, &self.0.shared)?;
        self.0.edit(py, |rewriter, value| rewriter.set_type(value, ty).map_err(errors::edit))
    }

    /// The op or the block that defines the value.
    #[getter]
    fn owner(&self, py: Python<'_>) -> PyResult<Owner> {
        self.0.read(py, |module, value| match value.owner(module) {
            ValueOwner::Op(op) => Owner::Op(self.0.wrap(op)),
            ValueOwner::Block(block) => Owner::Block(self.0.wrap(block)),
        })
    }

    /// Which result or argument of its owner this is.
    #[getter]
    fn position(&self, py: Python<'_>) -> PyResult<usize> {
        self.0.read(py, |module, value| value.position(module))
    }

    /// A block argument's own location, or that of a result's op.
    #[getter]
    fn location(&self, py: Python<'_>) -> PyResult<Location> {
        self.0.read(py, |module, value| self.0.wrap(value.location(module)))
    }

    /// The operands that read the value, in no particular order.
    #[getter]
    fn uses(&self, py: Python<'_>) -> PyResult<Vec<OpOperand>> {
        self.0.read(py, |module, value| {
            value.uses(module).map(|at| OpOperand(self.0.shared.own(at.op), at.index)).collect()
        })
    }

    /// The name under which the value is printed, such as `%0`.
    fn get_name(&self, py: Python<'_>) -> PyResult<String> {
        self.0.read(py, |module, value| value.display(module).to_string())
    }

    /// Makes every use read `new`, which must have the same type.
    fn replace_all_uses_with(&self, py: Python<'_>, new: Self) -> PyResult<()> {
        self.replace_all_uses_except(py, new, Ops::Several(Vec::new()))
    }

    /// Makes every use read `new`, but for the operands of one op or of a list of ops.
    fn replace_all_uses_except(&self, py: Python<'_>, new: Self, exceptions: Ops) -> PyResult<()> {
        let exceptions = match exceptions {
            Ops::One(op) => vec![op],
            Ops::Several(ops) => ops,
        };
        let shared = &self.0.shared;
        self.0.edit(py, |rewriter, old| {
            let (new, exceptions) =
                (shared.live(rewriter, &new.0)?, shared.all_live(rewriter, &exceptions)?);
            rewriter.replace_all_uses_except(old, new, exceptions).map_err(errors::edit)
        })
    }

    /// Makes the uses that `predicate` accepts read `new`. It sees every use before any changes.
    fn replace_uses_with_if(
        &self,
        py: Python<'_>,
        new: Self,
        predicate: Bound<'_, PyAny>,
    ) -> PyResult<()> {
        let _turn = self.0.shared.lock(py);
        let mut accepted = HashSet::new();
        for operand in self.uses(py)? {
            if predicate.call1((operand.clone(),))?.is_truthy()? {
                accepted.insert(Use { op: operand.0.handle, index: operand.1 });
            }
        }
        self.0.edit(py, |rewriter, old| {
            let new = self.0.shared.live(rewriter, &new.0)?;
            rewriter
                .replace_uses_with_if(old, new, |_, at| accepted.contains(&at))
                .map_err(errors::edit)
        })
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        self.0.repr(py, "Value", |module, value| {
            format!("{} : {}", value.display(module), value.ty(module).display(module))
        })
    }
}

/// One operand of one op. `use.owner.operands[use.operand_number] = value` sets it.
#[pyclass(frozen, eq, hash, module = "loopwright")]
#[derive(Clone, PartialEq, Hash)]
pub struct OpOperand(Owned<Op>, usize);

#[pymethods]
impl OpOperand {
    /// The op that reads the value.
    #[getter]
    fn owner(&self) -> Operation {
        self.0.clone().into()
    }

    /// Which of its operands the value is.
    #[getter]
    fn operand_number(&self) -> usize {
        self.1
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        self.0.repr(py, "OpOperand", |module, op| format!("#{} of {}", self.1, op.name(module)))
    }
}
