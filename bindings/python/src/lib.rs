//! The native part of the Python package. It converts arguments, results and errors; the crate
//! `loopwright` does the work, and the package's Python modules give it its shape.

#![forbid(unsafe_code)]

mod block;
mod builder;
mod campaign;
mod checking;
mod context;
mod datum;
mod errors;
mod interned;
mod location;
mod module;
mod operation;
mod rewrite;
mod running;
mod shared;
mod transform;
mod value;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        block::{Block, Region},
        builder::InsertionPoint,
        campaign::{fuzz, generate, reduce},
        checking::compare,
        context::{Context, ThreadPool},
        interned::{Attribute, Type},
        location::Location,
        module::{Module, list_passes, main},
        operation::{OpAttributeMap, OpOperandList, Operation, Walk},
        rewrite::{Subscription, apply_patterns, clone_with_new_yields, replace_nest},
        running::{run, signature},
        transform::transform,
        value::{OpOperand, Value},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
