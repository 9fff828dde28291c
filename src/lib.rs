//! Transforms loops in MLIR's `scf` dialect and checks each result by running it.

#![forbid(unsafe_code)]

pub mod analysis;
pub mod check;
pub mod dialect;
pub mod interp;
pub mod ir;
pub mod rewrite;
pub mod transform;

use std::sync::LazyLock;

pub use dialect::{affine, arith, memref, scf, tensor, vector};
pub use ir::{Context, Module};
pub use rewrite::{Builder, Rewriter};

impl Default for Context {
    /// A context that knows the built-in dialects.
    fn default() -> Self {
        static BUILT_IN: LazyLock<Context> = LazyLock::new(|| {
            let mut context = Context::empty();
            dialect::register_all(&mut context);
            context
        });
        BUILT_IN.clone()
    }
}

impl Default for Module {
    /// An empty module that knows the built-in dialects.
    fn default() -> Self {
        Self::new(&Context::default())
    }
}
