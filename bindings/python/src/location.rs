//! Locations.

use std::cell::RefCell;

use loopwright::ir::{self, FileRange, LocationKind, Module};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::interned::{Attribute, interned_methods, scratch};
use crate::shared::{Owned, wraps};

/// Where an op or a value came from. It can be used in any module.
///
/// Inside `with location:` it is the location of new ops on this thread.
#[pyclass(frozen, from_py_object, module = "loopwright")]
#[derive(Clone)]
pub struct Location(pub Owned<ir::Location>);
wraps!(Location, ir::Location);

thread_local! {
    static ENTERED: RefCell<Vec<Location>> = const { RefCell::new(Vec::new()) };
}

impl Location {
    /// `given`, or else the location of the innermost `with`.
    pub fn or_current(given: Option<Self>) -> Option<Self> {
        given.or_else(|| ENTERED.with_borrow(|entered| entered.last().cloned()))
    }

    /// The location that `kind` makes from `parts`, which it gets in the same order.
    fn compose(
        py: Python<'_>,
        parts: &[Self],
        kind: impl FnOnce(&mut Module, &[ir::Location]) -> LocationKind,
    ) -> PyResult<Self> {
        Self::compose_in(py, &scratch(), parts, kind)
    }

    fn compose_in(
        py: Python<'_>,
        shared: &std::sync::Arc<crate::shared::Shared>,
        parts: &[Self],
        kind: impl FnOnce(&mut Module, &[ir::Location]) -> LocationKind,
    ) -> PyResult<Self> {
        let parts =
            parts.iter().map(|part| part.0.carry(py, shared)).collect::<PyResult<Vec<_>>>()?;
        let location = Owned::make(py, shared, |module| {
            let kind = kind(module, &parts);
            Ok(module.intern_location(kind))
        });
        location.map(Self)
    }

    /// What `select` takes from a location of the kind that `expected` names.
    fn part<T>(
        &self,
        py: Python<'_>,
        expected: &str,
        select: impl FnOnce(&Module, &LocationKind) -> Option<T>,
    ) -> PyResult<T> {
        let part = self.0.view(py, |module, location| select(module, &location.kind(module)))?;
        part.ok_or_else(|| PyValueError::new_err(format!("this is no {expected} location")))
    }

    fn range(&self, py: Python<'_>) -> PyResult<(String, FileRange)> {
        self.part(py, "file", |module, kind| match *kind {
            LocationKind::File(range) => Some((range.file.as_str(module).into(), range)),
            _ => None,
        })
    }

    fn named(&self, py: Python<'_>) -> PyResult<(String, Self)> {
        self.part(py, "name", |module, kind| match *kind {
            LocationKind::Name { name, child } => {
                Some((name.as_str(module).into(), self.0.wrap(child)))
            }
            _ => None,
        })
    }

    fn call(&self, py: Python<'_>) -> PyResult<(Self, Self)> {
        self.part(py, "call site", |_, kind| match *kind {
            LocationKind::CallSite { callee, caller } => {
                Some((self.0.wrap(callee), self.0.wrap(caller)))
            }
            _ => None,
        })
    }
}

interned_methods! {
    impl Location {
        /// No place.
        #[staticmethod]
        fn unknown() -> Self {
            scratch().own(ir::Location::UNKNOWN).into()
        }

        /// A point in a file, or a range if it has an end.
        #[staticmethod]
        #[pyo3(signature = (filename, line, col, end_line=None, end_col=None))]
        fn file(py: Python<'_>, filename: &str, line: u32, col: u32, end_line: Option<u32>, end_col: Option<u32>) -> PyResult<Self> {
            Self::compose(py, &[], |module, _| {
                let start = FileRange::point(module.identifier(filename), line, col);
                LocationKind::File(FileRange { end_line: end_line.unwrap_or(line), end_column: end_col.unwrap_or(col), ..start })
            })
        }

        /// A name, for another location if one is given.
        #[staticmethod]
        #[pyo3(signature = (name, child_loc=None))]
        fn name(py: Python<'_>, name: &str, child_loc: Option<Self>) -> PyResult<Self> {
            Self::compose(py, child_loc.as_slice(), |module, child| LocationKind::Name {
                name: module.identifier(name),
                child: child.first().copied().unwrap_or(ir::Location::UNKNOWN),
            })
        }

        /// `callee`, as it was reached through the calls in `frames`, the innermost first.
        #[staticmethod]
        fn callsite(py: Python<'_>, callee: Self, frames: Vec<Self>) -> PyResult<Self> {
            if frames.is_empty() {
                return Err(PyValueError::new_err("a call site needs at least one frame"));
            }
            Self::compose(py, &[vec![callee], frames].concat(), |module, parts| {
                let call = |caller, callee| module.intern_location(LocationKind::CallSite { callee, caller });
                let caller = parts[1..].iter().copied().rev().reduce(call).expect("there is a frame");
                LocationKind::CallSite { callee: parts[0], caller }
            })
        }

        /// Several locations as one.
        #[staticmethod]
        #[pyo3(signature = (locations, metadata=None))]
        fn fused(py: Python<'_>, locations: Vec<Self>, metadata: Option<Bound<'_, PyAny>>) -> PyResult<Self> {
            let shared = scratch();
            let metadata = metadata.map(|metadata| Attribute::convert(&metadata, &shared)).transpose()?;
            Self::compose_in(py, &shared, &locations, |_, parts| LocationKind::Fused { locations: parts.into(), metadata })
        }

        /// Whether this is a point or a range in a file.
        fn is_a_file(&self, py: Python<'_>) -> bool {
            self.range(py).is_ok()
        }

        /// Whether this is a name.
        fn is_a_name(&self, py: Python<'_>) -> bool {
            self.named(py).is_ok()
        }

        /// Whether this is a call site.
        fn is_a_callsite(&self, py: Python<'_>) -> bool {
            self.call(py).is_ok()
        }

        /// Whether this is several locations as one.
        fn is_a_fused(&self, py: Python<'_>) -> bool {
            self.locations(py).is_ok()
        }

        /// The file of a file location.
        #[getter]
        fn filename(&self, py: Python<'_>) -> PyResult<String> {
            Ok(self.range(py)?.0)
        }

        /// The first line of a file location.
        #[getter]
        fn start_line(&self, py: Python<'_>) -> PyResult<u32> {
            Ok(self.range(py)?.1.start_line)
        }

        /// The column on the first line of a file location.
        #[getter]
        fn start_col(&self, py: Python<'_>) -> PyResult<u32> {
            Ok(self.range(py)?.1.start_column)
        }

        /// The last line of a file location.
        #[getter]
        fn end_line(&self, py: Python<'_>) -> PyResult<u32> {
            Ok(self.range(py)?.1.end_line)
        }

        /// The column on the last line of a file location.
        #[getter]
        fn end_col(&self, py: Python<'_>) -> PyResult<u32> {
            Ok(self.range(py)?.1.end_column)
        }

        /// The name of a name location.
        #[getter]
        fn name_str(&self, py: Python<'_>) -> PyResult<String> {
            Ok(self.named(py)?.0)
        }

        /// What a name location names.
        #[getter]
        fn child_loc(&self, py: Python<'_>) -> PyResult<Self> {
            Ok(self.named(py)?.1)
        }

        /// The place in the called function, of a call site.
        #[getter]
        fn callee(&self, py: Python<'_>) -> PyResult<Self> {
            Ok(self.call(py)?.0)
        }

        /// The place of the call, of a call site.
        #[getter]
        fn caller(&self, py: Python<'_>) -> PyResult<Self> {
            Ok(self.call(py)?.1)
        }

        /// The parts of a fused location.
        #[getter]
        fn locations(&self, py: Python<'_>) -> PyResult<Vec<Self>> {
            self.part(py, "fused", |_, kind| match kind {
                LocationKind::Fused { locations, .. } => Some(self.0.shared.wrap_all(locations.to_vec())),
                _ => None,
            })
        }

        fn __enter__(&self) -> Self {
            ENTERED.with_borrow_mut(|entered| entered.push(self.clone()));
            self.clone()
        }

        #[pyo3(signature = (*_exception))]
        fn __exit__(&self, _exception: &Bound<'_, PyTuple>) {
            ENTERED.with_borrow_mut(Vec::pop);
        }
    }
}
