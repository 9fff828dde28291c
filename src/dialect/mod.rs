//! The ops that are read, printed and run natively, one module for each dialect.

pub mod access;
pub mod affine;
pub mod arith;
pub mod builtin;
pub mod cf;
mod elementwise;
pub mod func;
pub mod index;
mod keywords;
pub mod math;
pub mod memref;
mod mixed;
pub mod scf;
mod shaped;
pub mod tensor;
pub mod ub;
pub mod vector;

pub use mixed::{Mixed, MixedList};
pub use shaped::reshape::Reassociation;
pub use shaped::slice::Slice;

use crate::ir::Context;

/// Defines the ops of every built-in dialect in `context`.
pub fn register_all(context: &mut Context) {
    builtin::register(context);
    func::register(context);
    cf::register(context);
    arith::register(context);
    index::register(context);
    math::register(context);
    ub::register(context);
    scf::register(context);
    let shaped = memref::definitions().chain(tensor::definitions()).chain(vector::definitions());
    let shaped = shaped.map(shaped::elements::with_hooks);
    shaped.chain(affine::definitions()).for_each(|definition| context.register(definition));
}
