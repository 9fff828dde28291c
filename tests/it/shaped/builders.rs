//! Each op of `ops.mlir`, taken apart through its view and put together again by its builder.

use loopwright::ir::{Op, OpView, Shape, Value, Values};
use loopwright::{Builder, Module, Rewriter, affine, memref, tensor, vector};

/// Builds an op like `op`, which is also in `m`. `false` for the forms that no builder makes.
fn rebuild(b: &mut Builder<'_>, m: &Module, op: Op) -> bool {
    macro_rules! cases {
        ($($view:ty as $it:pat => $build:expr,)*) => {
            $(if let Some($it) = op.downcast::<$view>(m) { let _ = $build; return true; })*
        };
    }
    let ty = || op.result(m, 0).ty(m);
    let shape = || Shape::from(ty().shape(m).unwrap());
    let first = || op.operand(m, 0);
    cases! {
        memref::AllocOp as it => memref::alloc(b, ty(), it.dynamic_sizes(m)),
        memref::AllocaOp as it => memref::alloca(b, ty(), it.dynamic_sizes(m)),
        memref::DeallocOp as it => memref::dealloc(b, it.memref(m)),
        memref::GetGlobalOp as it => memref::get_global(b, it.symbol(m).as_symbol(m).unwrap(), ty()),
        memref::LoadOp as it => memref::load(b, it.memref(m), it.indices(m)),
        memref::StoreOp as it => memref::store(b, it.value(m), it.memref(m), it.indices(m)),
        memref::AtomicRmwOp as it =>
            memref::atomic_rmw(b, it.kind(m), it.value(m), it.memref(m), it.indices(m)),
        memref::CopyOp as it => memref::copy(b, it.source(m), it.target(m)),
        memref::DimOp as it => memref::dim(b, it.source(m), it.index(m)),
        memref::CastOp as it => memref::cast(b, it.source(m), ty()),
        memref::SubViewOp as it => memref::subview_with_shape(b, it.source(m), &it.slice(m), &shape()),
        memref::ReinterpretCastOp as it => {
            let slice = it.slice(m);
            memref::reinterpret_cast(b, it.source(m), slice.offsets[0], &slice.sizes, &slice.strides)
        },
        memref::ExpandShapeOp as it =>
            memref::expand_shape(b, it.source(m), &it.reassociation(m), &it.output_shape(m)),
        memref::CollapseShapeOp as it => memref::collapse_shape(b, it.source(m), &it.reassociation(m)),
        memref::AssumeAlignmentOp as it => memref::assume_alignment(b, it.source(m), 16),
        memref::DistinctObjectsOp as _ => memref::distinct_objects(b, op.operands(m)),
        tensor::EmptyOp as it => tensor::empty(b, ty(), it.dynamic_sizes(m)),
        tensor::FromElementsOp as it => tensor::from_elements(b, ty(), it.elements(m)),
        tensor::SplatOp as it => tensor::splat(b, it.value(m), &shape(), it.dynamic_sizes(m)),
        tensor::GenerateOp as it => {
            let element: Value = tensor::YieldOp::wrap(it.body(m).terminator(m)).value(m);
            tensor::generate(b, ty(), it.dynamic_sizes(m), |_, _| element)
        },
        tensor::ExtractOp as it => tensor::extract(b, it.tensor(m), it.indices(m)),
        tensor::InsertOp as it => tensor::insert(b, it.value(m), it.dest(m), it.indices(m)),
        tensor::DimOp as it => tensor::dim(b, it.source(m), it.index(m)),
        tensor::CastOp as it => tensor::cast(b, it.source(m), ty()),
        tensor::ExtractSliceOp as it =>
            tensor::extract_slice_with_shape(b, it.source(m), &it.slice(m), &shape()),
        tensor::InsertSliceOp as it => tensor::insert_slice(b, it.source(m), it.dest(m), &it.slice(m)),
        tensor::ParallelInsertSliceOp as it =>
            tensor::parallel_insert_slice(b, it.source(m), it.dest(m), &it.slice(m)),
        tensor::ExpandShapeOp as it =>
            tensor::expand_shape(b, it.source(m), &it.reassociation(m), &it.output_shape(m)),
        tensor::CollapseShapeOp as it => tensor::collapse_shape(b, it.source(m), &it.reassociation(m)),
        affine::ApplyOp as it => affine::apply(b, it.map(m).clone(), op.operands(m)),
        affine::MinOp as it => affine::min(b, it.map(m).clone(), op.operands(m)),
        affine::MaxOp as it => affine::max(b, it.map(m).clone(), op.operands(m)),
        affine::LinearizeIndexOp as it =>
            affine::linearize_index(b, it.indices(m), &it.basis(m), it.is_disjoint(m)),
        affine::DelinearizeIndexOp as it => {
            let has_outer_bound = it.basis(m).len() == op.results(m).len();
            affine::delinearize_index(b, it.linear_index(m), &it.basis(m), has_outer_bound)
        },
        vector::PrintOp as it => match it.source(m) {
            Some(value) => vector::print(b, value),
            None => vector::print_str(b, "done\n"),
        },
        vector::BroadcastOp as it => vector::broadcast(b, it.source(m), ty()),
        vector::ExtractOp as it => vector::extract(b, it.source(m), &it.position(m)),
        vector::InsertOp as it => vector::insert(b, it.value(m), it.dest(m), &it.position(m)),
        vector::ShapeCastOp as it => vector::shape_cast(b, it.source(m), ty()),
        vector::TransposeOp as it => vector::transpose(b, it.source(m), it.permutation(m)),
        vector::ReductionOp as it => vector::reduction(b, it.kind(m), it.vector(m), it.accumulator(m)),
        vector::LoadOp as it => vector::load(b, ty(), it.base(m), it.indices(m)),
        vector::StoreOp as it => vector::store(b, it.value(m), it.base(m), it.indices(m)),
        vector::TransferReadOp as it =>
            vector::transfer_read(b, ty(), it.base(m), &it.transfer(m), it.padding(m)),
        vector::TransferWriteOp as it =>
            vector::transfer_write(b, it.value(m), it.base(m), &it.transfer(m)),
    }
    match op.name(m) {
        "memref.rank" => memref::rank(b, first()),
        "tensor.rank" => tensor::rank(b, first()),
        "vector.step" => vector::step(b, shape()[0]),
        "vector.fma" => vector::fma(b, first(), op.operand(m, 1), op.operand(m, 2)),
        _ => return false,
    };
    true
}

#[test]
fn builders_infer_what_mlir_accepts() {
    let original = loopwright::parse(super::OPS).unwrap();
    let mut module = original.clone();
    let mut rebuilt = 0;
    for op in original.ops().filter(|op| super::is_shaped(op.name(&original))) {
        let has_symbols =
            op.is::<memref::AllocOp>(&original) && !op.operand_segment(&original, 1).is_empty();
        if has_symbols || !rebuild(&mut Rewriter::new(&mut module).before(op), &original, op) {
            continue;
        }
        let (m, new) = (&module, op.previous(&module).unwrap());
        // An identity layout and the strides that it stands for are the same layout.
        let contents = |op: Op| {
            let results = op.result_types(m).map(|ty| match memref::StridedLayout::of(m, ty) {
                Some(layout) => format!("{:?}", (ty.shape(m), ty.element(m), layout)),
                None => ty.display(m).to_string(),
            });
            (op.name(m), Values::from(op.operands(m)), results.collect::<Vec<_>>())
        };
        // A rank-reducing view may drop any of its dimensions of size 1.
        if !op.is::<memref::SubViewOp>(m) || !op.result(m, 0).ty(m).shape(m).unwrap().contains(&1) {
            assert_eq!(contents(new), contents(op), "{}", op.display(m));
        }
        for &(name, value) in new.properties(m).as_dictionary(m).unwrap() {
            let is_punctuation = op.property(m, "punctuation").is_some();
            assert!(
                is_punctuation || op.property(m, name.as_str(m)) == Some(value),
                "{}",
                op.display(m)
            );
        }
        rebuilt += 1;
    }
    module.verify().unwrap();
    assert!(rebuilt > 85, "{rebuilt}");
}
