//! Transforms loops in MLIR's `scf` dialect and checks each result by running it.

#![forbid(unsafe_code)]

pub mod analysis;
pub mod campaign;
pub mod check;
#[cfg(feature = "cli")]
pub mod cli;
pub mod dialect;
pub mod generate;
pub mod interp;
pub mod ir;
pub mod reduce;
pub mod rewrite;
pub mod text;
pub mod transform;

use std::path::Path;
use std::sync::LazyLock;

pub use check::check;
pub use dialect::{affine, arith, builtin, cf, func, index, math, memref, scf, tensor, ub, vector};
pub use ir::{Context, Module};
pub use rewrite::{Builder, Rewriter};
pub use text::{Diagnostic, Source};

/// Parses and verifies MLIR text. For another [`Context`] or a file's name, use [`Source`].
pub fn parse(text: &str) -> Result<Module, Diagnostic> {
    Source::new("<string>", text).parse(&Context::default())
}

/// Reads, parses and verifies a file, which the locations and errors name.
pub fn parse_file(path: impl AsRef<Path>) -> Result<Module, Diagnostic> {
    let name = path.as_ref().to_string_lossy();
    let text = std::fs::read_to_string(&path)
        .map_err(|error| Diagnostic::of_file(&name, error.to_string()))?;
    Source::new(&name, &text).parse(&Context::default())
}

impl Default for Context {
    /// A context that knows the built-in dialects.
    fn default() -> Self {
        static BUILT_IN: LazyLock<Context> = LazyLock::new(|| {
            let mut context = Context::empty();
            dialect::register_all(&mut context);
            check::declare_upstream_ops(&mut context);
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
