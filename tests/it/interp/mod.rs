//! The interpreter, and the scalar dialects whose meaning it shares with folding.

pub mod cases;
mod command;
mod folds;
mod model;
mod observe;
mod programs;
