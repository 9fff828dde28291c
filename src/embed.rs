//! What a binding to another language needs: a module that its callbacks may use during an edit.
//!
//! A call holds the lock of a [`SharedModule`] from start to end, so calls from several threads take
//! turns. An edit takes the module out of its cell, and [lends](ModuleCell::lend) it back while it
//! calls the other language. The lock is reentrant, so the callback finds the module there, with its
//! listeners and its open transaction.
//!
//! ```
//! use loopwright::embed::{ModuleCell, SharedModule};
//!
//! let shared = SharedModule::new(ModuleCell::parsed(loopwright::parse("%0 = ub.poison : i8")?));
//! let callback = || shared.lock().read().map(|module| module.ops().count());
//!
//! let cell = shared.lock();
//! let (outside, inside) = cell.edit(|module| (callback(), cell.lend(module, callback)))?;
//! assert!(outside.is_err());
//! assert_eq!(inside, Ok(2));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use std::cell::{Ref, RefCell};
use std::ops::Deref;
use std::sync::OnceLock;

use crate::ir::{Location, Module, Op};
use crate::text::{Diagnostic, PrintOptions, Source};

/// A [`ModuleCell`] that threads take turns with.
pub type SharedModule = parking_lot::ReentrantMutex<ModuleCell>;

/// `message` at `location`, without the source line, which a module does not keep.
pub fn diagnose(module: &Module, location: Location, message: impl ToString) -> Diagnostic {
    Source::new("<module>", "").diagnose(module, location, message.to_string())
}

/// The first fault in `op` and what it holds, with its place.
pub fn require_valid(module: &Module, op: Op) -> Result<(), Diagnostic> {
    op.verify(module).map_err(|fault| diagnose(module, fault.location, fault))
}

/// A call on this thread is using the module, and has not lent it out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the module is in use by a call on this thread; try again once that has returned")]
pub struct Busy;

/// A module that is not being edited, and so has to be verified at most once.
#[derive(Debug)]
pub struct AtRest {
    module: Module,
    verdict: OnceLock<Result<(), Diagnostic>>,
}

impl AtRest {
    fn new(module: Module) -> Box<Self> {
        Box::new(Self { module, verdict: OnceLock::new() })
    }

    /// The module, or its first fault.
    pub fn valid(&self) -> Result<&Module, Diagnostic> {
        let verdict = self.verdict.get_or_init(|| require_valid(self, self.root()));
        verdict.clone().map(|()| &self.module)
    }

    /// Options for printing that skip the verifier if the module is known to be valid.
    pub fn print_options(&self, generic: bool, debug_info: bool) -> PrintOptions {
        PrintOptions { generic, debug_info, assume_verified: self.verdict.get() == Some(&Ok(())) }
    }
}

impl Deref for AtRest {
    type Target = Module;

    fn deref(&self) -> &Module {
        &self.module
    }
}

/// Holds a module whenever code in the other language may run.
#[derive(Debug)]
pub struct ModuleCell(RefCell<Option<Box<AtRest>>>);

impl ModuleCell {
    /// A cell for a module that may be invalid.
    pub fn new(module: Module) -> Self {
        Self(Some(AtRest::new(module)).into())
    }

    /// A cell for a module that has just been verified, as by the parser.
    pub fn parsed(module: Module) -> Self {
        Self(Some(Box::new(AtRest { module, verdict: Ok(()).into() })).into())
    }

    /// A cell with a copy of the module, of which as much is known.
    pub fn copy_of(original: &AtRest) -> Self {
        let (module, verdict) = (original.module.clone(), original.verdict.clone());
        Self(Some(Box::new(AtRest { module, verdict })).into())
    }

    /// The module, which cannot be edited until the guard is dropped.
    pub fn read(&self) -> Result<Ref<'_, AtRest>, Busy> {
        Ref::filter_map(self.0.borrow(), Option::as_deref).map_err(|_| Busy)
    }

    /// Lets `work` intern types, attributes and locations in the module. It must make no edit.
    pub fn intern<T>(&self, work: impl FnOnce(&mut Module) -> T) -> Result<T, Busy> {
        self.take(|held| work(&mut held.module))
    }

    /// Lets `edits` have the module.
    pub fn edit<T>(&self, edits: impl FnOnce(&mut Module) -> T) -> Result<T, Busy> {
        self.take(|held| {
            held.verdict.take();
            edits(&mut held.module)
        })
    }

    /// From within [`edit`](Self::edit), puts `module` in the cell while `callback` runs.
    pub fn lend<T>(&self, module: &mut Module, callback: impl FnOnce() -> T) -> T {
        /// Takes the module back, also on a panic.
        struct Lent<'a>(&'a ModuleCell, &'a mut Module);
        impl Drop for Lent<'_> {
            fn drop(&mut self) {
                *self.1 = self.0.0.take().expect("every call puts the module back").module;
            }
        }
        let stand_in = Module::new(module.context());
        self.0.replace(Some(AtRest::new(std::mem::replace(module, stand_in))));
        let _lent = Lent(self, module);
        callback()
    }

    fn take<T>(&self, work: impl FnOnce(&mut AtRest) -> T) -> Result<T, Busy> {
        /// Puts the module back, also on a panic.
        struct Taken<'a>(&'a ModuleCell, Option<Box<AtRest>>);
        impl Drop for Taken<'_> {
            fn drop(&mut self) {
                self.0.0.replace(self.1.take());
            }
        }
        let held = self.0.try_borrow_mut().ok().and_then(|mut cell| cell.take()).ok_or(Busy)?;
        Ok(work(Taken(self, None).1.insert(held)))
    }
}
