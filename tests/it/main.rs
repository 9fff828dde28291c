//! The integration tests, in one binary so that they link once.

mod api;
mod bounds;
mod campaign;
mod check;
mod clean_up;
#[cfg(feature = "cli")]
mod command;
mod corners;
mod edits;
mod generate;
mod interp;
#[cfg(all(unix, feature = "cli"))]
mod manual;
mod mlir;
mod motion;
mod new_yields;
mod order;
mod reduce;
mod rewriting;
mod shaped;
mod support;
mod targets;
mod text;
mod verify;
