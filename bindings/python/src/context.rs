//! Contexts and thread pools.

use std::cell::RefCell;
use std::hash::{Hash, Hasher};
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use loopwright::text::SourceFile;
use parking_lot::Mutex;
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::errors;

/// Threads on which pipelines transform functions side by side. Many contexts can share one.
#[pyclass(frozen, from_py_object, module = "loopwright")]
#[derive(Clone)]
pub struct ThreadPool(pub Arc<rayon::ThreadPool>);

#[pymethods]
impl ThreadPool {
    #[new]
    #[pyo3(signature = (threads=None))]
    fn new(threads: Option<std::num::NonZeroUsize>) -> PyResult<Self> {
        let pool =
            rayon::ThreadPoolBuilder::new().num_threads(threads.map_or(0, usize::from)).build();
        pool.map(|pool| Self(Arc::new(pool))).map_err(|error| PyOSError::new_err(error.to_string()))
    }

    /// The number of threads.
    fn get_max_concurrency(&self) -> usize {
        self.0.current_num_threads()
    }

    fn __repr__(&self) -> String {
        format!("ThreadPool(threads={})", self.get_max_concurrency())
    }
}

#[derive(Default)]
struct Settings {
    ops: loopwright::Context,
    pool: Option<ThreadPool>,
}

/// The ops that modules know, and the threads that their pipelines use: at first, only the caller's.
///
/// Inside `with context:` it is the default on this thread.
#[pyclass(frozen, eq, hash, from_py_object, module = "loopwright")]
#[derive(Clone, Default)]
pub struct Context(Arc<Mutex<Settings>>);

impl PartialEq for Context {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Hash for Context {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).hash(state);
    }
}

thread_local! {
    static ENTERED: RefCell<Vec<Context>> = const { RefCell::new(Vec::new()) };
}

impl Context {
    /// `given`, or else the innermost context of a `with`, or else the process's own.
    pub fn or_current(given: Option<Self>) -> Self {
        static GLOBAL: LazyLock<Context> = LazyLock::new(Context::default);
        given
            .or_else(|| ENTERED.with_borrow(|entered| entered.last().cloned()))
            .unwrap_or_else(|| GLOBAL.clone())
    }

    pub fn ops(&self) -> loopwright::Context {
        self.0.lock().ops.clone()
    }

    pub fn pool(&self) -> Option<ThreadPool> {
        self.0.lock().pool.clone()
    }
}

#[pymethods]
impl Context {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    /// Lets pipelines use a thread for each core, or the pool that is set; or only the caller's.
    #[pyo3(signature = (enable=true))]
    fn enable_multithreading(&self, enable: bool) -> PyResult<()> {
        let pool =
            enable.then(|| self.pool().map_or_else(|| ThreadPool::new(None), Ok)).transpose()?;
        self.0.lock().pool = pool;
        Ok(())
    }

    /// Lets pipelines use the threads of `pool`.
    fn set_thread_pool(&self, pool: ThreadPool) {
        self.0.lock().pool = Some(pool);
    }

    /// How many threads a pipeline uses.
    fn get_num_threads(&self) -> usize {
        self.pool().map_or(1, |pool| pool.get_max_concurrency())
    }

    /// Reads declarations of ops from a TOML file. They hold for the modules made from now on.
    fn load_ops(&self, path: PathBuf) -> PyResult<()> {
        let file = SourceFile::read(path).map_err(std::io::Error::from)?;
        loopwright::check::declare_ops(&mut self.0.lock().ops, file.source())
            .map_err(errors::diagnostic)
    }

    /// Whether the op `name` has a definition.
    fn is_registered_operation(&self, name: &str) -> bool {
        self.ops().definition(name).is_some()
    }

    fn __enter__(&self) -> Self {
        ENTERED.with_borrow_mut(|entered| entered.push(self.clone()));
        self.clone()
    }

    #[pyo3(signature = (*_exception))]
    fn __exit__(&self, _exception: &Bound<'_, PyTuple>) {
        ENTERED.with_borrow_mut(Vec::pop);
    }

    fn __repr__(&self) -> String {
        format!("<Context with {} thread(s)>", self.get_num_threads())
    }
}
