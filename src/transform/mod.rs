//! Transformations, each as a function and as a [`Pass`], and [`Pipeline`]s of passes.
//!
//! A transformation first decides and then edits. It returns what it made, or the reason why it
//! [declined](Declined).

mod band;
mod bounds;
mod clean_up;
mod copies;
mod count;
mod declined;
mod form;
mod invariant;
mod legality;
mod motion;
mod new_yields;
mod number;
mod order;
mod passes;
mod trips;

pub use bounds::*;
pub use clean_up::*;
pub use copies::MAX_COPIED_OPS;
pub use count::build_trip_count;
pub use declined::Declined;
pub use form::*;
pub use legality::{Conflict, Legality};
pub use motion::*;
pub use new_yields::*;
pub use order::*;
pub use passes::*;

impl Default for Passes {
    /// The built-in passes, in the order in which the command lists them.
    fn default() -> Self {
        let mut passes = Self::empty();
        let light =
            [new_yields::PASSES, clean_up::PASSES, bounds::PASSES, form::PASSES, motion::PASSES];
        light.into_iter().flatten().for_each(|pass| passes.register(pass().light()));
        order::PASSES.iter().for_each(|pass| passes.register(pass()));
        passes
    }
}
