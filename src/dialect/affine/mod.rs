//! The ops of the `affine` dialect that compute indices. Their arithmetic wraps at 64 bits.

mod linearize;
mod map;

pub use linearize::{DelinearizeIndexOp, LinearizeIndexOp, delinearize_index, linearize_index};
pub use map::{ApplyOp, MaxOp, MinOp, apply, max, min};

use crate::ir::OpDefinition;

pub(super) fn definitions() -> impl Iterator<Item = OpDefinition> {
    map::definitions().into_iter().chain(linearize::definitions())
}
