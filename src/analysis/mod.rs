//! Facts about a program that transformations rely on.

mod effects;
mod range;

pub use effects::{EffectKinds, Effects};
pub use range::{Interval, is_never_poison, range_of, span_of};
