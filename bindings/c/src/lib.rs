//! The C API. It converts arguments, results and errors; the crate `loopwright` does the work.
//!
//! Pointers come in as the types of `boundary`, which holds all the `unsafe` dereferences.

#![deny(unsafe_op_in_unsafe_fn)]

mod boundary;
mod edit;
mod handle;
mod location;
mod module;
mod read;
mod registry;
mod running;
mod status;
