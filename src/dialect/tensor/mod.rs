//! The `tensor` dialect: arrays that are values, and so never change.

mod create;
mod element;
mod reshape;
mod slice;

pub use create::{
    EmptyOp, FromElementsOp, GenerateOp, SplatOp, YieldOp, empty, from_elements, generate, splat,
};
pub use element::{ExtractOp, InsertOp, extract, insert};
pub use reshape::{CastOp, CollapseShapeOp, ExpandShapeOp, cast, collapse_shape, expand_shape};
pub use slice::{
    ExtractSliceOp, InsertSliceOp, ParallelInsertSliceOp, extract_slice, extract_slice_with_shape,
    insert_slice, parallel_insert_slice,
};

use super::shaped::rules::Family::Tensor;
use super::shaped::{query, view};
use crate::ir::{OpDefinition, OpView, Type, Value};
use crate::rewrite::Builder;

view! {
    /// `tensor.dim`: the size of one dimension.
    DimOp = "tensor.dim", |module, op| {
        /// The tensor.
        source: Value = op.operand(module, 0),
        /// The number of the dimension.
        index: Value = op.operand(module, 1),
    }
}

/// The size of the dimension `index` of `tensor`.
pub fn dim(b: &mut Builder, tensor: Value, index: Value) -> Value {
    b.op(DimOp::NAME).operands(&[tensor, index]).value(Type::INDEX)
}

/// The number of dimensions of `tensor`.
pub fn rank(b: &mut Builder, tensor: Value) -> Value {
    b.op("tensor.rank").operands(&[tensor]).value(Type::INDEX)
}

pub(super) fn definitions() -> impl Iterator<Item = OpDefinition> {
    let queries = [query::define_dim(Tensor), query::define_rank(Tensor)];
    let values = create::definitions().into_iter().chain(element::definitions());
    values.chain(queries).chain(slice::definitions()).chain(reshape::definitions())
}
