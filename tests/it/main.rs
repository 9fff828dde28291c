//! The integration tests, in one binary so that they link once.

mod bounds;
mod campaign;
mod check;
mod clean_up;
#[cfg(feature = "cli")]
mod command;
mod edits;
mod interp;
mod mlir;
mod motion;
mod new_yields;
mod rewriting;
mod shaped;
mod generate;
mod reduce;
mod support;
mod targets;
mod text;
mod verify;
