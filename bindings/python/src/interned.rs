//! Types and attributes.
//!
//! Each lives in some module: one that is made on its own, in a small module of its own. Python
//! need not know, because they compare by their text, and are copied to where they are used.

use std::sync::Arc;

use loopwright::embed::ModuleCell;
use loopwright::interp::ScalarKind;
use loopwright::ir::{self, AttributeKind, DYNAMIC, Module};
use loopwright::rewrite::Importer;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};

use crate::context::Context;
use crate::errors;
use crate::shared::{Owned, Shared, wraps};

/// A handle to something that is interned in a module.
pub trait Interned: Copy {
    fn import(self, importer: &mut Importer<'_>, target: &mut Module) -> Self;
    fn text(self, module: &Module) -> String;
}

macro_rules! interned {
    ($($handle:ident by $import:ident),*) => {$(
        impl Interned for ir::$handle {
            fn import(self, importer: &mut Importer<'_>, target: &mut Module) -> Self {
                importer.$import(target, self)
            }

            fn text(self, module: &Module) -> String {
                self.display(module).to_string()
            }
        }
    )*};
}
interned!(Type by ty, Attribute by attribute, Location by location);

/// A module for things that are made on their own.
pub fn scratch() -> Arc<Shared> {
    Shared::new(ModuleCell::new(Module::default()), Context::or_current(None))
}

impl<H: Interned> Owned<H> {
    /// Makes something in the module `shared`.
    pub fn make(
        py: Python<'_>,
        shared: &Arc<Shared>,
        make: impl FnOnce(&mut Module) -> PyResult<H>,
    ) -> PyResult<Self> {
        Ok(shared.own(shared.intern(py, make)?))
    }

    /// The same thing in the module `target`.
    pub fn carry(&self, py: Python<'_>, target: &Arc<Shared>) -> PyResult<H> {
        if Arc::ptr_eq(&self.shared, target) {
            return Ok(self.handle);
        }
        // By way of a third module, so that no thread waits for one lock while it holds another.
        let mut ferry = Module::default();
        let aboard =
            self.view(py, |source, handle| handle.import(&mut Importer::new(source), &mut ferry))?;
        target.intern(py, |target| Ok(aboard.import(&mut Importer::new(&ferry), target)))
    }

    pub fn text(&self, py: Python<'_>) -> PyResult<String> {
        self.view(py, |module, handle| handle.text(module))
    }
}

/// Declares the methods of a class around an interned handle, besides those that all such have.
macro_rules! interned_methods {
    (impl $class:ident { $($method:tt)* }) => {
        #[pymethods]
        impl $class {
            $($method)*

            fn __str__(&self, py: Python<'_>) -> PyResult<String> {
                self.0.text(py)
            }

            fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
                Ok(format!("{}({})", stringify!($class), self.0.text(py)?))
            }

            fn __eq__(&self, py: Python<'_>, other: Self) -> PyResult<bool> {
                Ok(self.0 == other.0 || self.0.text(py)? == other.0.text(py)?)
            }

            fn __hash__(&self, py: Python<'_>) -> PyResult<isize> {
                pyo3::types::PyString::new(py, &self.0.text(py)?).hash()
            }
        }
    };
}
pub(crate) use interned_methods;

/// A type. It can be used in any module.
#[pyclass(frozen, from_py_object, module = "loopwright")]
#[derive(Clone)]
pub struct Type(pub Owned<ir::Type>);
wraps!(Type, ir::Type);

impl Type {
    pub fn carry_all(
        py: Python<'_>,
        types: &[Self],
        target: &Arc<Shared>,
    ) -> PyResult<Vec<ir::Type>> {
        types.iter().map(|ty| ty.0.carry(py, target)).collect()
    }
}

interned_methods! {
    impl Type {
        /// Reads a type, such as `"memref<?xf32>"`.
        #[staticmethod]
        fn parse(py: Python<'_>, asm: &str) -> PyResult<Self> {
            Owned::make(py, &scratch(), |module| module.parse_type(asm).map_err(errors::diagnostic)).map(Self)
        }

        /// The bits of an integer, `index` or float; otherwise `None`.
        #[getter]
        fn width(&self, py: Python<'_>) -> PyResult<Option<u32>> {
            self.0.view(py, |module, ty| ty.bit_width(module))
        }

        /// The sizes of a vector or of a ranked tensor or memref, with `None` for each `?`.
        #[getter]
        fn shape(&self, py: Python<'_>) -> PyResult<Option<Vec<Option<i64>>>> {
            let known = |&size: &i64| (size != DYNAMIC).then_some(size);
            self.0.view(py, |module, ty| Some(ty.shape(module)?.iter().map(known).collect()))
        }

        /// The element type of a vector, tensor or memref; otherwise `None`.
        #[getter]
        fn element_type(&self, py: Python<'_>) -> PyResult<Option<Self>> {
            self.0.view(py, |module, ty| Some(self.0.wrap(ty.element(module)?)))
        }

        /// The argument types of a function type; otherwise `None`.
        #[getter]
        fn inputs(&self, py: Python<'_>) -> PyResult<Option<Vec<Self>>> {
            self.0.view(py, |module, ty| Some(self.0.shared.wrap_all(ty.as_function(module)?.0.to_vec())))
        }

        /// The result types of a function type; otherwise `None`.
        #[getter]
        fn results(&self, py: Python<'_>) -> PyResult<Option<Vec<Self>>> {
            self.0.view(py, |module, ty| Some(self.0.shared.wrap_all(ty.as_function(module)?.1.to_vec())))
        }
    }
}

/// An attribute. It can be used in any module.
#[pyclass(frozen, from_py_object, module = "loopwright")]
#[derive(Clone)]
pub struct Attribute(pub Owned<ir::Attribute>);
wraps!(Attribute, ir::Attribute);

impl Attribute {
    /// The attribute in `target` that a Python value stands for.
    pub fn convert(value: &Bound<'_, PyAny>, target: &Arc<Shared>) -> PyResult<ir::Attribute> {
        Self::convert_within(value, target, loopwright::text::MAX_NESTING)
    }

    fn convert_within(
        value: &Bound<'_, PyAny>,
        target: &Arc<Shared>,
        depth: usize,
    ) -> PyResult<ir::Attribute> {
        let py = value.py();
        let depth = depth
            .checked_sub(1)
            .ok_or_else(|| PyValueError::new_err("the value is nested too deeply"))?;
        let inner = |item: Bound<'_, PyAny>| Self::convert_within(&item, target, depth);
        let intern = |make: &dyn Fn(&mut Module) -> ir::Attribute| {
            target.intern(py, |module| Ok(make(module)))
        };
        if let Ok(attribute) = value.extract::<Self>() {
            attribute.0.carry(py, target)
        } else if let Ok(ty) = value.extract::<Type>() {
            let ty = ty.0.carry(py, target)?;
            intern(&|module| module.type_attr(ty))
        } else if value.is_none() {
            Ok(ir::Attribute::UNIT)
        } else if let Ok(flag) = value.cast::<PyBool>() {
            intern(&|module| module.bool_attr(flag.is_true()))
        } else if value.is_instance_of::<PyInt>() {
            Self::number(value, ir::Type::I64, target)
        } else if value.is_instance_of::<PyFloat>() {
            Self::number(value, ir::Type::F64, target)
        } else if let Ok(text) = value.cast::<PyString>() {
            let text = text.to_str()?;
            intern(&|module| module.string_attr(text))
        } else if value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>() {
            let items = value.try_iter()?.map(|item| inner(item?)).collect::<PyResult<Vec<_>>>()?;
            intern(&|module| module.array_attr(&items))
        } else if let Ok(entries) = value.cast::<PyDict>() {
            let entries = entries
                .copy()?
                .into_iter()
                .map(|(name, item)| Ok((name.extract::<String>()?, inner(item)?)));
            let entries = entries.collect::<PyResult<Vec<_>>>()?;
            intern(&|module| {
                let entries: Vec<_> =
                    entries.iter().map(|(name, item)| (module.identifier(name), *item)).collect();
                module.dictionary_attr(&entries)
            })
        } else {
            Err(PyTypeError::new_err(format!(
                "no attribute stands for a {}",
                value.get_type().name()?
            )))
        }
    }

    /// The number `value` as a scalar of the type `ty`, or a splat of it.
    pub fn number(
        value: &Bound<'_, PyAny>,
        ty: ir::Type,
        target: &Arc<Shared>,
    ) -> PyResult<ir::Attribute> {
        let kind = target.read(value.py(), |module| Ok(ScalarKind::of(module, ty)))?;
        let bits = crate::datum::bits(value, kind)?;
        target.intern(value.py(), |module| match ty.shape(module) {
            None if ty.element(module).is_none() => Ok(module.scalar_attr(ty, bits)),
            Some(shape) if !shape.contains(&DYNAMIC) && !ty.is_memref(module) => {
                Ok(module.dense_attr(ty, &[bits]))
            }
            _ => Err(PyValueError::new_err(format!("there is no constant {}", ty.display(module)))),
        })
    }
}

interned_methods! {
    impl Attribute {
        /// Reads an attribute, such as `"dense<[1, 2]> : tensor<2xi8>"`.
        #[staticmethod]
        fn parse(py: Python<'_>, asm: &str) -> PyResult<Self> {
            Owned::make(py, &scratch(), |module| module.parse_attribute(asm).map_err(errors::diagnostic)).map(Self)
        }

        /// The attribute for a number, bool, string, type, list or dict, or the unit for `None`.
        /// With a type, the number as a scalar or splat of that type.
        #[staticmethod]
        #[pyo3(signature = (value, r#type=None))]
        fn get(value: Bound<'_, PyAny>, r#type: Option<Type>) -> PyResult<Self> {
            let shared = scratch();
            let attribute = match r#type {
                Some(ty) => Self::number(&value, ty.0.carry(value.py(), &shared)?, &shared),
                None => Self::convert(&value, &shared),
            };
            Ok(shared.own(attribute?).into())
        }

        /// The type of an attribute that has one, as a constant's value does.
        #[getter]
        fn r#type(&self, py: Python<'_>) -> PyResult<Option<Type>> {
            self.0.view(py, |module, attribute| Some(self.0.wrap(attribute.ty(module)?)))
        }

        /// The number, bool, string, symbol name, type, list of attributes or numbers, or dict of
        /// attributes that this holds; `None` for the unit. Any other attribute raises `TypeError`.
        #[getter]
        fn value<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
            self.0.view(py, |module, attribute| {
                let number = |ty: ir::Type, bits| crate::datum::number(py, module, ty, bits);
                let is_plain = |ty: ir::Type| ScalarKind::of(module, ty) != ScalarKind::Token;
                if let Some(text) = attribute.as_str(module).or(attribute.as_symbol(module)) {
                    return text.into_bound_py_any(py);
                }
                match attribute.kind(module) {
                    AttributeKind::Unit => Ok(py.None().into_bound(py)),
                    &AttributeKind::Integer(ty, value) => number(ty, value as u64),
                    &AttributeKind::Float(ty, bits) if is_plain(ty) => number(ty, bits),
                    &AttributeKind::Type(ty) => self.0.wrap::<_, Type>(ty).into_bound_py_any(py),
                    AttributeKind::Array(items) => self.0.shared.wrap_all::<_, Self>(items.to_vec()).into_bound_py_any(py),
                    AttributeKind::DenseArray(ty, items) if is_plain(*ty) => {
                        items.iter().map(|&bits| number(*ty, bits as u64)).collect::<PyResult<Vec<_>>>()?.into_bound_py_any(py)
                    }
                    AttributeKind::Dictionary(entries) => {
                        let entries = entries.iter().map(|&(name, item)| (name.as_str(module), self.0.wrap::<_, Self>(item)));
                        Ok(pyo3::types::IntoPyDict::into_py_dict(entries, py)?.into_any())
                    }
                    _ => Err(PyTypeError::new_err("this attribute has no plain value; use str()")),
                }
            })?
        }
    }
}
