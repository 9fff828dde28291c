//! Statuses and messages. Every call goes through [`call`], which no panic leaves.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use loopwright::Diagnostic;
use loopwright::embed::{Busy, diagnose};
use loopwright::ir::{Location, Module};
use loopwright::rewrite::EditError;

use crate::boundary::Out;

/// How a call ended.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LwStatus {
    /// It did what it says.
    Ok = 0,
    /// A pointer or handle is null, an index is out of range, a string is not UTF-8, or the like.
    InvalidArgument,
    /// A handle names something that was erased, or a module that was destroyed.
    StaleHandle,
    /// A handle belongs to another module than the others.
    ForeignHandle,
    /// A text cannot be read, or a module does not verify.
    InvalidIr,
    /// An edit or a transformation was refused.
    Refused,
    /// A callback returned false.
    CallbackFailed,
    /// A program has undefined behaviour.
    UndefinedBehaviour,
    /// A run hit a limit or an op that cannot be run, or a check saw nothing either way.
    Inconclusive,
    /// A check found an input on which the modules differ.
    Counterexample,
    /// A fault in this library.
    InternalError,
}

pub struct Failure(pub LwStatus, pub String);

pub type Outcome<T = ()> = Result<T, Failure>;

impl LwStatus {
    pub fn because(self, message: impl ToString) -> Failure {
        Failure(self, message.to_string())
    }

    /// A failure at `location`.
    pub fn at(self, module: &Module, location: Location, message: impl ToString) -> Failure {
        self.because(diagnose(module, location, message))
    }
}

impl From<EditError> for Failure {
    fn from(error: EditError) -> Self {
        let is_stale = error == EditError::Stale;
        if is_stale { LwStatus::StaleHandle } else { LwStatus::Refused }.because(error)
    }
}

impl From<Busy> for Failure {
    fn from(error: Busy) -> Self {
        LwStatus::Refused.because(error)
    }
}

impl From<Diagnostic> for Failure {
    fn from(error: Diagnostic) -> Self {
        LwStatus::InvalidIr.because(error)
    }
}

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// Runs the body of an API function.
pub fn call(body: impl FnOnce() -> Outcome) -> LwStatus {
    let outcome = catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| {
        let message = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(panic.downcast_ref::<&str>().copied());
        Err(LwStatus::InternalError.because(message.unwrap_or("a panic")))
    });
    let Err(Failure(status, message)) = outcome else { return LwStatus::Ok };
    let message = CString::new(message.replace('\0', "\\0")).unwrap_or_default();
    // The thread may be ending, and then nobody asks.
    _ = LAST_ERROR.try_with(|last| last.replace(message));
    status
}

/// [`call`] for a body that gives one output, which is checked before the body runs.
pub fn give<T>(output: Out<T>, body: impl FnOnce() -> Outcome<T>) -> LwStatus {
    call(|| {
        let write = output.writer()?;
        body().map(write)
    })
}

/// The message of the last call on this thread that failed. It lasts until the next one that does.
#[unsafe(no_mangle)]
pub extern "C" fn lw_last_error() -> *const c_char {
    LAST_ERROR.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}
