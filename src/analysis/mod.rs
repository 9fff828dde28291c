//! Facts about a program that transformations rely on.

mod effects;

pub use effects::{EffectKinds, Effects};
