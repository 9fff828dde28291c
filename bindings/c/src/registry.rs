//! The modules that exist, by numbers that are never used twice.
//!
//! A handle holds such a number rather than a pointer, so no handle can dangle.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use loopwright::embed::{AtRest, ModuleCell, SharedModule};
use loopwright::{Context, Module, Rewriter};
use parking_lot::{Mutex, RwLock};

use crate::status::{LwStatus, Outcome};

static MODULES: RwLock<BTreeMap<u64, Arc<SharedModule>>> = RwLock::new(BTreeMap::new());

/// Dropped with the last module, so that a leak checker finds nothing left.
static CONTEXT: Mutex<Option<Context>> = Mutex::new(None);

/// A new module, which `make` builds and verifies with the built-in dialects.
pub fn register(make: impl FnOnce(&Context) -> Outcome<Module>) -> Outcome<LwModule> {
    let shared = CONTEXT.lock().clone();
    let context = shared.unwrap_or_else(Context::built_in);
    let module = LwModule::new(ModuleCell::parsed(make(&context)?));
    CONTEXT.lock().get_or_insert(context);
    Ok(module)
}

/// A program. Destroy it with `lw_module_destroy`.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct LwModule {
    /// 0 for the null handle.
    pub id: u64,
}

impl LwModule {
    pub fn new(module: ModuleCell) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        let id = NEXT.fetch_add(1, Ordering::Relaxed);
        MODULES.write().insert(id, Arc::new(SharedModule::new(module)));
        Self { id }
    }

    fn slot(self) -> Outcome<Arc<SharedModule>> {
        if self.id == 0 {
            return Err(LwStatus::InvalidArgument.because("a handle is null"));
        }
        let slot = MODULES.read().get(&self.id).cloned();
        slot.ok_or_else(|| LwStatus::StaleHandle.because("the module was destroyed"))
    }

    /// A call that is under way keeps the module until it ends.
    pub fn destroy(self) -> Outcome {
        let _last = self.slot()?;
        let mut modules = MODULES.write();
        modules.remove(&self.id);
        if modules.is_empty() {
            (*modules, *CONTEXT.lock()) = (BTreeMap::new(), None);
        }
        Ok(())
    }

    pub fn read<T>(self, read: impl FnOnce(&AtRest) -> Outcome<T>) -> Outcome<T> {
        self.exclusively(|cell| read(&*cell.read()?))
    }

    /// Lets `work` intern something in the module.
    pub fn intern<T>(self, work: impl FnOnce(&mut Module) -> Outcome<T>) -> Outcome<T> {
        self.exclusively(|cell| cell.intern(work)?)
    }

    /// Runs `edits` in a transaction, which a failure rolls back. To call C, they lend the module to
    /// the cell.
    pub fn edit<T>(
        self,
        edits: impl FnOnce(&mut Rewriter<'_>, &ModuleCell) -> Outcome<T>,
    ) -> Outcome<T> {
        self.exclusively(|cell| {
            cell.edit(|module| Rewriter::new(module).transaction(|rewriter| edits(rewriter, cell)))?
        })
    }

    /// Keeps other threads from the module while `work` runs.
    pub fn exclusively<T>(self, work: impl FnOnce(&ModuleCell) -> Outcome<T>) -> Outcome<T> {
        work(&self.slot()?.lock())
    }
}
