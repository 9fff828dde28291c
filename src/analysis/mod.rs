//! Facts about a program that transformations rely on.

mod affine;
mod alias;
mod dependence;
mod effects;
mod linear;
mod range;
mod reduction;
mod scope;

pub use affine::{AffineForm, constant_difference};
pub use alias::{Footprints, Memory, Origin, Touch, Touches, may_alias};
pub use dependence::{
    Cause, Dependence, DependenceKind, Distance, Distances, TooComplex, dependences,
    dependences_between,
};
pub use effects::{EffectKinds, Effects};
pub use range::{Interval, is_never_poison, range_of, span_of};
pub use reduction::{NotAReduction, Reduction, ReductionKind, reduction};
pub(crate) use scope::{Counter, counters, is_loop};
