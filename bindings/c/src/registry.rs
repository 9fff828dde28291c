//! The modules that exist, by numbers that are never used twice.
//!
//! A handle holds such a number rather than a pointer, so no handle can dangle.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use loopwright::{Context, Module, Rewriter};
use parking_lot::{Mutex, ReentrantMutex, RwLock};

use crate::status::{LwStatus, Outcome};

/// A call holds the lock throughout. An edit takes the module out of the cell, and puts it back
/// while it calls C, which then finds it there with the open transaction.
type Slot = ReentrantMutex<RefCell<Option<Box<Module>>>>;

static MODULES: RwLock<BTreeMap<u64, Arc<Slot>>> = RwLock::new(BTreeMap::new());

/// Dropped with the last module, so that a leak checker finds nothing left.
static CONTEXT: Mutex<Option<Context>> = Mutex::new(None);

/// A new module that `make` builds with the built-in dialects.
pub fn register(make: impl FnOnce(&Context) -> Outcome<Module>) -> Outcome<LwModule> {
    let shared = CONTEXT.lock().clone();
    let context = shared.unwrap_or_else(Context::built_in);
    let module = LwModule::new(make(&context)?);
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
    pub fn new(module: Module) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        let id = NEXT.fetch_add(1, Ordering::Relaxed);
        let slot = Arc::new(Slot::new(RefCell::new(Some(Box::new(module)))));
        MODULES.write().insert(id, slot);
        Self { id }
    }

    fn slot(self) -> Outcome<Arc<Slot>> {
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

    pub fn read<T>(self, read: impl FnOnce(&Module) -> Outcome<T>) -> Outcome<T> {
        let slot = self.slot()?;
        let cell = slot.lock();
        let module = cell.borrow();
        read(module.as_ref().expect("the module is in its cell whenever C runs"))
    }

    /// Runs `edits` in a transaction, which a failure rolls back. They call C through the `Lender`.
    pub fn edit<T>(
        self,
        edits: impl FnOnce(&mut Rewriter<'_>, Lender<'_>) -> Outcome<T>,
    ) -> Outcome<T> {
        /// Puts the module back, also on a panic.
        struct Taken<'a>(&'a RefCell<Option<Box<Module>>>, Option<Box<Module>>);
        impl Drop for Taken<'_> {
            fn drop(&mut self) {
                self.0.replace(self.1.take());
            }
        }

        let slot = self.slot()?;
        let cell = slot.lock();
        let module = cell.try_borrow_mut().ok().and_then(|mut cell| cell.take());
        let module = module.ok_or_else(|| {
            LwStatus::Refused.because("a module cannot be edited while it is printed")
        })?;
        let mut taken = Taken(&cell, None);
        Rewriter::new(taken.1.insert(module)).transaction(|rewriter| edits(rewriter, Lender(&cell)))
    }

    /// Keeps other threads from the module while `work` runs.
    pub fn exclusively<T>(self, work: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
        let slot = self.slot()?;
        let _turn = slot.lock();
        work()
    }
}

/// Lends a module that is being edited to a callback.
pub struct Lender<'a>(&'a RefCell<Option<Box<Module>>>);

impl Lender<'_> {
    pub fn lend<T>(&self, module: &mut Module, callback: impl FnOnce() -> T) -> T {
        let stand_in = Module::new(module.context());
        self.0.replace(Some(Box::new(std::mem::replace(module, stand_in))));
        let outcome = callback();
        *module = *self.0.take().expect("every call puts the module back");
        outcome
    }
}
