//! Tests against MLIR 22 itself. They are ignored by default: run them with `-- --ignored`.

pub mod driver;
mod generated;
mod scalars;
mod shaped;
mod text;
mod verify;
