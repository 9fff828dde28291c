//! The exceptions, which `loopwright.errors` defines, and what raises each.

use loopwright::Diagnostic;
use loopwright::embed::diagnose;
use loopwright::ir::Module;
use loopwright::rewrite;
use loopwright::transform::{self, PassError};
use pyo3::{PyErr, import_exception};

import_exception!(loopwright.errors, Declined);
import_exception!(loopwright.errors, EditError);
import_exception!(loopwright.errors, MLIRError);
import_exception!(loopwright.errors, NewYieldsError);
import_exception!(loopwright.errors, RunError);
import_exception!(loopwright.errors, StaleHandleError);
import_exception!(loopwright.errors, TransformError);
import_exception!(loopwright.errors, UndefinedBehaviour);

pub fn stale() -> PyErr {
    StaleHandleError::new_err("the handle names something that was erased")
}

pub fn edit(error: rewrite::EditError) -> PyErr {
    match error {
        rewrite::EditError::Stale => stale(),
        other => EditError::new_err(other.to_string()),
    }
}

pub fn diagnostic(error: Diagnostic) -> PyErr {
    MLIRError::new_err((error.to_string(), error.file, error.line, error.column))
}

pub fn declined(reason: transform::Declined) -> PyErr {
    Declined::new_err(reason.to_string())
}

pub fn pass(module: &Module, error: PassError) -> PyErr {
    TransformError::new_err(diagnose(module, error.location, error.message).to_string())
}
