//! The ops that are read, printed and run natively, one module for each dialect.

pub mod access;
pub mod arith;
mod elementwise;
mod mixed;
pub mod scf;

pub use mixed::{Mixed, MixedList};

use crate::ir::Context;

/// Defines the ops of every built-in dialect in `context`.
pub fn register_all(context: &mut Context) {
    arith::register(context);
    scf::register(context);
}
