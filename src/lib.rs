//! Transforms loops in MLIR's `scf` dialect and checks each result by running it.
//!
//! A [`Module`] owns a program, and small `Copy` handles point into it. Read through a handle with
//! the module at hand, edit through a [`Rewriter`], and let [`check()`] run both versions:
//!
//! ```
//! use loopwright::prelude::*;
//!
//! let mut module = loopwright::parse(
//!     "func.func @triangle(%n: index) -> index {
//!        %c0 = arith.constant 0 : index
//!        %c1 = arith.constant 1 : index
//!        %sum = scf.for %i = %c0 to %n step %c1 iter_args(%acc = %c0) -> (index) {
//!          %next = arith.addi %acc, %i : index
//!          scf.yield %next : index
//!        }
//!        return %sum : index
//!      }",
//! )?;
//! let before = module.clone();
//! let old = module.find::<ForOp>().next().unwrap();
//!
//! // Make the loop count its trips.
//! let mut rewriter = Rewriter::new(&mut module);
//! let zero = arith::constant_index(&mut rewriter.before(old), 0);
//! let counting = scf::replace_loop_with_new_yields(&mut rewriter, old, &[zero], |b, args| {
//!     let one = arith::constant_index(b, 1);
//!     Ok([arith::addi(b, args[0], one)])
//! })?;
//! rewriter.erase(old)?;
//!
//! // A transformation returns the loops that it made, or the reason why it declined.
//! let unrolled = transform::unroll(&mut rewriter, counting, 4)?;
//! assert!(unrolled.remainder.is_some());
//!
//! loopwright::check(&before, &module)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | to | see |
//! |---|---|
//! | import what a loop optimization needs | [`prelude`] |
//! | read, print and inspect a program | [`parse`], [`text`], [`ir`] |
//! | build ops | [`Builder`], and a module for each [`dialect`] |
//! | make a loop carry more values | [`scf::replace_loop_with_new_yields`] |
//! | unroll, tile, fuse, or run passes | [`transform`], [`analysis`] |
//! | write patterns | [`rewrite`] |
//! | run or compare programs | [`interp`], [`mod@check`] |
//! | test a transformation of your own | [`campaign`], [`generate`], [`reduce`] |

#![forbid(unsafe_code)]

pub mod analysis;
pub mod campaign;
pub mod check;
#[cfg(feature = "cli")]
pub mod cli;
pub mod dialect;
#[cfg(feature = "embed")]
pub mod embed;
pub mod generate;
pub mod interp;
pub mod ir;
#[cfg(all(doctest, feature = "cli"))]
mod manual;
pub mod prelude;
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

/// Reads, parses and verifies a file, which the locations and errors name. For another [`Context`],
/// use [`text::SourceFile`].
pub fn parse_file(path: impl AsRef<Path>) -> Result<Module, Diagnostic> {
    text::SourceFile::read(path)?.source().parse(&Context::default())
}

impl Context {
    /// Defines the built-in dialects anew. [`Context::default`] shares one such context, which
    /// lives as long as the process.
    pub fn built_in() -> Self {
        let mut context = Context::with_capacity(400);
        dialect::register_all(&mut context);
        check::declare_upstream_ops(&mut context);
        context
    }
}

impl Default for Context {
    /// A context that knows the built-in dialects.
    fn default() -> Self {
        static BUILT_IN: LazyLock<Context> = LazyLock::new(Context::built_in);
        BUILT_IN.clone()
    }
}

impl Default for Module {
    /// An empty module that knows the built-in dialects.
    fn default() -> Self {
        Self::new(&Context::default())
    }
}
