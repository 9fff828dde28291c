//! The `memref` dialect: buffers, views of them, loads and stores.

mod access;
mod reshape;
mod storage;
mod view;

pub use access::{AtomicKind, AtomicRmwOp, CopyOp, LoadOp, StoreOp, atomic_rmw, copy, load, store};
pub use reshape::{CollapseShapeOp, ExpandShapeOp, collapse_shape, expand_shape};
pub use storage::{
    AllocOp, AllocaOp, DeallocOp, GetGlobalOp, GlobalOp, alloc, alloca, dealloc, get_global, global,
};
pub use view::{
    AssumeAlignmentOp, CastOp, DistinctObjectsOp, ReinterpretCastOp, SubViewOp, assume_alignment,
    cast, distinct_objects, reinterpret_cast, subview, subview_with_shape,
};

pub use super::shaped::layout::StridedLayout;
use super::shaped::rules::Family::MemRef;
use super::shaped::{query, view};
use crate::ir::{OpDefinition, OpView, Type, Value};
use crate::rewrite::Builder;

view! {
    /// `memref.dim`: the size of one dimension.
    DimOp = "memref.dim", |module, op| {
        /// The memref.
        source: Value = op.operand(module, 0),
        /// The number of the dimension.
        index: Value = op.operand(module, 1),
    }
}

/// The size of the dimension `index` of `memref`.
pub fn dim(b: &mut Builder, memref: Value, index: Value) -> Value {
    b.op(DimOp::NAME).operands(&[memref, index]).value(Type::INDEX)
}

/// The number of dimensions of `memref`.
pub fn rank(b: &mut Builder, memref: Value) -> Value {
    b.op("memref.rank").operands(&[memref]).value(Type::INDEX)
}

pub(super) fn definitions() -> impl Iterator<Item = OpDefinition> {
    let queries = [query::define_dim(MemRef), query::define_rank(MemRef)];
    let buffers = storage::definitions().into_iter().chain(access::definitions());
    buffers.chain(queries).chain(view::definitions()).chain(reshape::definitions())
}
