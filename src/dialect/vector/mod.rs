//! The `vector` dialect: small arrays of a static shape, as registers hold them.

mod compute;
mod lanes;
mod memory;
mod print;
mod shuffle;
mod transfer;

pub use compute::{CombiningKind, ReductionOp, fma, reduction, step};
pub use memory::{LoadOp, StoreOp, load, store};
pub use print::{PrintOp, print, print_str};
pub use shuffle::{
    BroadcastOp, ExtractOp, InsertOp, ShapeCastOp, TransposeOp, broadcast, extract, insert,
    shape_cast, transpose,
};
pub use transfer::{Transfer, TransferReadOp, TransferWriteOp, transfer_read, transfer_write};

use smallvec::SmallVec;

use crate::ir::{Module, OpDefinition, Type, TypeKind};

pub(super) fn definitions() -> impl Iterator<Item = OpDefinition> {
    let values = shuffle::definitions().into_iter().chain(compute::definitions());
    values.chain(memory::definitions()).chain(transfer::definitions()).chain([print::define()])
}

/// The size of a dimension, and whether it is scalable.
type Dim = (i64, bool);

/// The dimensions of a vector type; none for a scalar.
fn dims(m: &Module, ty: Type) -> SmallVec<[Dim; 4]> {
    let TypeKind::Vector { shape, scalable, .. } = ty.kind(m) else { return SmallVec::new() };
    shape.iter().copied().zip(scalable.iter().copied()).collect()
}

fn vector_of(dims: impl IntoIterator<Item = Dim>, element: Type) -> TypeKind {
    let (shape, scalable) = dims.into_iter().unzip();
    TypeKind::Vector { shape, scalable, element }
}
