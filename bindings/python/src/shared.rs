//! A module that Python objects share, and the handles into it.

use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use loopwright::embed::{AtRest, Busy, ModuleCell, SharedModule};
use loopwright::ir::Handle;
use loopwright::{Module, Rewriter};
use parking_lot::{Mutex, ReentrantMutexGuard};
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::MutexExt;

use crate::context::Context;
use crate::errors;

pub struct Shared {
    module: SharedModule,
    pub context: Context,
    /// How many listeners are being told of an edit, during which there may be no other.
    pub notifying: AtomicUsize,
    /// The first exception of a callback that has no way to return it.
    raised: Mutex<Option<PyErr>>,
}

/// Only a finalizer or a signal handler, run in the midst of a call, can meet this.
fn busy(error: Busy) -> PyErr {
    PyRuntimeError::new_err(error.to_string())
}

impl Shared {
    pub fn new(module: ModuleCell, context: Context) -> Arc<Self> {
        let module = SharedModule::new(module);
        Arc::new(Self { module, context, notifying: AtomicUsize::new(0), raised: Mutex::new(None) })
    }

    /// Keeps other threads from the module until the guard is dropped.
    pub fn lock(&self, py: Python<'_>) -> ReentrantMutexGuard<'_, ModuleCell> {
        self.module.lock_py_attached(py)
    }

    pub fn read<T>(
        &self,
        py: Python<'_>,
        read: impl FnOnce(&AtRest) -> PyResult<T>,
    ) -> PyResult<T> {
        read(&*self.lock(py).read().map_err(busy)?)
    }

    /// [`read`](Self::read), which first raises the first fault of an invalid module.
    pub fn read_valid<T>(
        &self,
        py: Python<'_>,
        read: impl FnOnce(&Module) -> PyResult<T>,
    ) -> PyResult<T> {
        self.read(py, |module| read(py.detach(|| module.valid()).map_err(errors::diagnostic)?))
    }

    /// Lets `work` intern something in the module.
    pub fn intern<T>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut Module) -> PyResult<T>,
    ) -> PyResult<T> {
        self.lock(py).intern(work).map_err(busy)?
    }

    /// Runs `edits` in a transaction, which any exception rolls back.
    pub fn edit<T>(
        &self,
        py: Python<'_>,
        edits: impl FnOnce(&mut Rewriter<'_>) -> PyResult<T>,
    ) -> PyResult<T> {
        let cell = self.lock(py);
        if self.notifying.load(Relaxed) > 0 {
            let message = "a listener may read the module, but not edit it";
            return Err(errors::EditError::new_err(message));
        }
        let outer = self.raised.lock().take();
        let outcome = cell.edit(|module| {
            Rewriter::new(module).transaction(|rewriter| {
                let outcome = edits(rewriter);
                self.raised.lock().take().map_or(outcome, Err)
            })
        });
        // What a listener raises during the rollback comes second, and is dropped.
        let _second = std::mem::replace(&mut *self.raised.lock(), outer);
        outcome.map_err(busy)?
    }

    /// [`edit`](Self::edit), which first raises the first fault of an invalid module.
    pub fn edit_valid<T>(
        &self,
        py: Python<'_>,
        edits: impl FnOnce(&mut Rewriter<'_>) -> PyResult<T>,
    ) -> PyResult<T> {
        let _turn = self.lock(py);
        self.read_valid(py, |_| Ok(()))?;
        self.edit(py, edits)
    }

    /// Calls Python from within [`edit`](Self::edit). An exception gives `None`, and ends that edit.
    pub fn call_back<T>(
        &self,
        module: &mut Module,
        call: impl FnOnce(Python<'_>) -> PyResult<T>,
    ) -> Option<T> {
        Python::attach(|py| {
            let outcome = self.lock(py).lend(module, || call(py));
            outcome.map_err(|error| _ = self.raised.lock().get_or_insert(error)).ok()
        })
    }

    pub fn own<H>(self: &Arc<Self>, handle: H) -> Owned<H> {
        Owned { shared: self.clone(), handle }
    }

    /// The handle in `owned`, which must be live in `module`, this module.
    pub fn live<H: Handle>(&self, module: &Module, owned: &Owned<H>) -> PyResult<H> {
        if !std::ptr::eq(self, &*owned.shared) {
            return Err(PyValueError::new_err("the handle belongs to another module"));
        }
        module.contains(owned.handle).then_some(owned.handle).ok_or_else(errors::stale)
    }

    pub fn all_live<H: Handle>(
        &self,
        module: &Module,
        owned: &[impl AsRef<Owned<H>>],
    ) -> PyResult<Vec<H>> {
        owned.iter().map(|owned| self.live(module, owned.as_ref())).collect()
    }

    /// A Python object for each of `handles`.
    pub fn wrap_all<H, W: From<Owned<H>>>(
        self: &Arc<Self>,
        handles: impl IntoIterator<Item = H>,
    ) -> Vec<W> {
        handles.into_iter().map(|handle| self.own(handle).into()).collect()
    }
}

/// A handle with its module, which it keeps alive.
#[derive(Clone)]
pub struct Owned<H> {
    pub shared: Arc<Shared>,
    pub handle: H,
}

impl<H: PartialEq> PartialEq for Owned<H> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.shared, &other.shared) && self.handle == other.handle
    }
}

impl<H: Hash> Hash for Owned<H> {
    fn hash<S: Hasher>(&self, state: &mut S) {
        self.handle.hash(state);
    }
}

impl<H: Copy> Owned<H> {
    /// A Python object for another handle of the same module.
    pub fn wrap<G, W: From<Owned<G>>>(&self, handle: G) -> W {
        self.shared.own(handle).into()
    }

    /// Reads through a handle that cannot go stale.
    pub fn view<T>(&self, py: Python<'_>, read: impl FnOnce(&Module, H) -> T) -> PyResult<T> {
        self.shared.read(py, |module| Ok(read(module, self.handle)))
    }
}

impl<H: Handle> Owned<H> {
    pub fn read<T>(&self, py: Python<'_>, read: impl FnOnce(&AtRest, H) -> T) -> PyResult<T> {
        self.shared.read(py, |module| Ok(read(module, self.shared.live(module, self)?)))
    }

    pub fn edit<T>(
        &self,
        py: Python<'_>,
        edits: impl FnOnce(&mut Rewriter<'_>, H) -> PyResult<T>,
    ) -> PyResult<T> {
        self.shared.edit(py, |rewriter| edits(rewriter, self.shared.live(rewriter, self)?))
    }

    pub fn is_live(&self, py: Python<'_>) -> PyResult<bool> {
        self.view(py, |module, handle| module.contains(handle))
    }

    /// `<class description>`, or `<class erased>`.
    pub fn repr(
        &self,
        py: Python<'_>,
        class: &str,
        describe: impl FnOnce(&Module, H) -> String,
    ) -> PyResult<String> {
        self.view(py, |module, handle| match module.contains(handle) {
            true => format!("<{class} {}>", describe(module, handle)),
            false => format!("<{class} erased>"),
        })
    }
}

/// Converts between a class and the [`Owned`] handle that it wraps.
macro_rules! wraps {
    ($class:ident, $handle:ty) => {
        impl From<$crate::shared::Owned<$handle>> for $class {
            fn from(owned: $crate::shared::Owned<$handle>) -> Self {
                Self(owned)
            }
        }

        impl AsRef<$crate::shared::Owned<$handle>> for $class {
            fn as_ref(&self) -> &$crate::shared::Owned<$handle> {
                &self.0
            }
        }
    };
}
pub(crate) use wraps;

/// The position that a Python index stands for in a list of `len` items.
pub fn position(index: isize, len: usize) -> PyResult<usize> {
    let position = if index < 0 { len.checked_add_signed(index) } else { Some(index as usize) };
    position
        .filter(|&at| at < len)
        .ok_or_else(|| pyo3::exceptions::PyIndexError::new_err("index out of range"))
}
