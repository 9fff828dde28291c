//! Functions and calls.

mod call;
mod entry;
mod function;
mod meaning;
mod syntax;

pub use call::{CallIndirectOp, CallOp, ConstantOp, call, call_indirect, constant};
pub use entry::{EntryError, find_entry, read_arguments, show_results};
pub use function::{FuncOp, ReturnOp, Visibility, return_values};

use crate::ir::Context;

/// Defines the `func` ops in `context`.
pub(super) fn register(context: &mut Context) {
    let definitions = [
        FuncOp::define(),
        ReturnOp::define(),
        CallOp::define(),
        CallIndirectOp::define(),
        ConstantOp::define(),
    ];
    definitions.into_iter().for_each(|definition| context.register(meaning::attach(definition)));
}
