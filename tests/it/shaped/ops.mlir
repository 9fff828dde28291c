#map = affine_map<(d0, d1)[s0] -> (d0 * 8 + d1 + s0)>
#map1 = affine_map<(d0)[s0] -> (d0 floordiv 2 + s0 mod 3)>
#map2 = affine_map<(d0, d1) -> (4, d0 - d1)>
#map3 = affine_map<()[s0] -> (s0, 1)>
#map4 = affine_map<(d0, d1) -> (0, d0)>
#map5 = affine_map<() -> (0)>
#map6 = affine_map<(d0, d1) -> (d1, d0)>
module {
  memref.global "private" constant @table : memref<2xf32> = dense<[1.000000e+00, 2.000000e+00]> {alignment = 64 : i64}
  memref.global @scratch : memref<2x3xi8> = uninitialized
  memref.global "private" @counter : memref<index> = dense<7>
  memref.global @elsewhere : memref<4xf32, 1>
  func.func @memrefs(%arg0: memref<?x8xf32>, %arg1: memref<4x1x6xi32, strided<[24, 12, 2], offset: 3>>, %arg2: memref<*xf32>, %arg3: memref<4x4xf32, #map>, %arg4: index, %arg5: f32, %arg6: i32) {
    %alloc = memref.alloc(%arg4) {alignment = 16 : i64} : memref<?x4xf32>
    %alloc_0 = memref.alloc()[%arg4] : memref<4xf32, strided<[1], offset: ?>>
    %alloca = memref.alloca() : memref<2x1x3xi32>
    %alloca_1 = memref.alloca(%arg4) : memref<?xvector<2xf32>, 3>
    memref.dealloc %alloc : memref<?x4xf32>
    %0 = memref.get_global @table : memref<2xf32> {note}
    %1 = memref.load %arg0[%arg4, %arg4] {nontemporal = true} : memref<?x8xf32>
    memref.store %arg5, %arg0[%arg4, %arg4] {alignment = 4 : i64} : memref<?x8xf32>
    %2 = memref.atomic_rmw maximumf %arg5, %arg0[%arg4, %arg4] : (f32, memref<?x8xf32>) -> f32
    %3 = memref.atomic_rmw xori %arg6, %alloca[%arg4, %arg4, %arg4] : (i32, memref<2x1x3xi32>) -> i32
    memref.copy %arg0, %arg2 : memref<?x8xf32> to memref<*xf32>
    memref.copy %alloc, %arg3 : memref<?x4xf32> to memref<4x4xf32, #map>
    %dim = memref.dim {note} %arg0, %arg4 : memref<?x8xf32>
    %4 = memref.rank %arg2 : memref<*xf32>
    %cast = memref.cast %arg0 : memref<?x8xf32> to memref<2x?xf32, strided<[8, 1], offset: ?>>
    %cast_2 = memref.cast %arg2 : memref<*xf32> to memref<3xf32>
    %cast_3 = memref.cast %arg1 : memref<4x1x6xi32, strided<[24, 12, 2], offset: 3>> to memref<?x1x6xi32, strided<[24, 12, ?], offset: 3>>
    %subview = memref.subview %arg0[%arg4, 2] [3, 3] [1, 2] : memref<?x8xf32> to memref<3x3xf32, strided<[8, 2], offset: ?>>
    %subview_4 = memref.subview %arg1[1, 0, 2] [1, 1, 4] [1, 1, 1] : memref<4x1x6xi32, strided<[24, 12, 2], offset: 3>> to memref<1x4xi32, strided<[12, 2], offset: 31>>
    %subview_5 = memref.subview %arg3[0, 3] [%arg4, 1] [%arg4, -1] : memref<4x4xf32, #map> to memref<?xf32, strided<[?], offset: ?>>
    %subview_6 = memref.subview %0[0] [1] [1] : memref<2xf32> to memref<f32>
    %subview_7 = memref.subview %0[1] [0] [1] : memref<2xf32> to memref<0xf32, strided<[1], offset: 1>>
    %reinterpret_cast = memref.reinterpret_cast %arg2 to offset: [2], sizes: [%arg4, 3], strides: [3, %arg4] : memref<*xf32> to memref<?x3xf32, strided<[3, ?], offset: 2>>
    %reinterpret_cast_8 = memref.reinterpret_cast %arg0 to offset: [0], sizes: [2, 3], strides: [3, 1] : memref<?x8xf32> to memref<2x3xf32>
    %expand_shape = memref.expand_shape %arg0 [[0, 1], [2]] output_shape [%arg4, 2, 8] : memref<?x8xf32> into memref<?x2x8xf32>
    %expand_shape_9 = memref.expand_shape %arg1 [[0], [1], [2, 3]] output_shape [4, 1, 2, 3] : memref<4x1x6xi32, strided<[24, 12, 2], offset: 3>> into memref<4x1x2x3xi32, strided<[24, 12, 6, 2], offset: 3>>
    %expand_shape_10 = memref.expand_shape %subview_6 [] output_shape [1, 1] : memref<f32> into memref<1x1xf32>
    %collapse_shape = memref.collapse_shape %arg0 [[0, 1]] : memref<?x8xf32> into memref<?xf32>
    %collapse_shape_11 = memref.collapse_shape %arg1 [[0], [1, 2]] : memref<4x1x6xi32, strided<[24, 12, 2], offset: 3>> into memref<4x6xi32, strided<[24, 2], offset: 3>>
    %collapse_shape_12 = memref.collapse_shape %cast [[0, 1]] : memref<2x?xf32, strided<[8, 1], offset: ?>> into memref<?xf32, strided<[?], offset: ?>>
    %collapse_shape_13 = memref.collapse_shape %expand_shape_9 [[0, 1], [2, 3]] : memref<4x1x2x3xi32, strided<[24, 12, 6, 2], offset: 3>> into memref<4x6xi32, strided<[24, 2], offset: 3>>
    %assume_align = memref.assume_alignment %arg0, 16 : memref<?x8xf32>
    %5:2 = memref.distinct_objects %arg0, %0 : memref<?x8xf32>, memref<2xf32>
    return
  }
  func.func @tensors(%arg0: tensor<?x8xf32>, %arg1: tensor<*xf32>, %arg2: tensor<4x6xi32>, %arg3: index, %arg4: f32) {
    %0 = tensor.empty(%arg3) : tensor<2x?xi1>
    %from_elements = tensor.from_elements  : tensor<0xf32>
    %from_elements_0 = tensor.from_elements %arg4, %arg4 : tensor<1x2xf32>
    %splat = tensor.splat %arg4[%arg3] : tensor<?x2xf32>
    %splat_1 = tensor.splat %arg3 : tensor<3xindex>
    %generated = tensor.generate %arg3 {
    ^bb0(%arg5: index, %arg6: index):
      tensor.yield %arg4 : f32
    } {note} : tensor<?x2xf32>
    %generated_2 = tensor.generate  {
      tensor.yield %arg3 : index
    } : tensor<index>
    %extracted = tensor.extract %arg0[%arg3, %arg3] : tensor<?x8xf32>
    %inserted = tensor.insert %arg4 into %arg0[%arg3, %arg3] : tensor<?x8xf32>
    %dim = tensor.dim %arg0, %arg3 : tensor<?x8xf32>
    %rank = tensor.rank %arg1 : tensor<*xf32>
    %cast = tensor.cast %arg0 : tensor<?x8xf32> to tensor<3x?xf32>
    %cast_3 = tensor.cast %arg0 : tensor<?x8xf32> to tensor<*xf32>
    %extracted_slice = tensor.extract_slice %arg0[%arg3, 1] [%arg3, 4] [1, 2] : tensor<?x8xf32> to tensor<?x4xf32>
    %extracted_slice_4 = tensor.extract_slice %arg2[3, 2] [1, 3] [1, 1] : tensor<4x6xi32> to tensor<3xi32>
    %inserted_slice = tensor.insert_slice %extracted_slice into %arg0[0, 0] [%arg3, 4] [%arg3, 1] : tensor<?x4xf32> into tensor<?x8xf32>
    %inserted_slice_5 = tensor.insert_slice %extracted_slice_4 into %arg2[1, 5] [3, 1] [1, 1] : tensor<3xi32> into tensor<4x6xi32>
    %expanded = tensor.expand_shape %arg0 [[0], [1, 2]] output_shape [%arg3, 2, 4] : tensor<?x8xf32> into tensor<?x2x4xf32>
    %expanded_6 = tensor.expand_shape %generated_2 [] output_shape [1] : tensor<index> into tensor<1xindex>
    %collapsed = tensor.collapse_shape %expanded [[0, 1], [2]] : tensor<?x2x4xf32> into tensor<?x4xf32>
    %collapsed_7 = tensor.collapse_shape %arg2 [[0, 1]] : tensor<4x6xi32> into tensor<24xi32>
    %collapsed_8 = tensor.collapse_shape %expanded_6 [] : tensor<1xindex> into tensor<index>
    %1 = scf.forall (%arg5) in (4) shared_outs(%arg6 = %arg2) -> (tensor<4x6xi32>) {
      scf.forall.in_parallel {
        tensor.parallel_insert_slice %extracted_slice_4 into %arg6[%arg5, 0] [1, 3] [1, 2] : tensor<3xi32> into tensor<4x6xi32>
      }
    }
    return
  }
  func.func @indices(%arg0: index, %arg1: index) {
    %0 = affine.apply #map1(%arg0)[%arg1] {note}
    %1 = affine.min #map2(%arg0, %arg1)
    %2 = affine.max #map3()[%arg0]
    %3 = affine.linearize_index disjoint [%arg0, %arg1] by (4, %arg0) : index
    %4 = affine.linearize_index [%arg0, %arg1] by (4) : index
    %5:2 = affine.delinearize_index %arg0 into (4) : index, index
    %6:3 = affine.delinearize_index %arg0 into (2, %arg1, 3) : index, index, index
    return
  }
  func.func @vectors(%arg0: memref<?x8xf32>, %arg1: memref<3x2xvector<4xf32>>, %arg2: tensor<?x8xf32>, %arg3: index, %arg4: f32, %arg5: vector<4xf32>, %arg6: vector<4xi1>, %arg7: vector<4x2xi1>, %arg8: vector<2x4xf32>, %arg9: vector<2x[4]xi32>, %arg10: vector<f32>, %arg11: memref<f32>) {
    vector.print %arg4 : f32
    vector.print %arg8 : vector<2x4xf32> punctuation <comma>
    vector.print punctuation <open>
    vector.print str "done\0A"
    %0 = vector.broadcast %arg4 : f32 to vector<1x4xf32>
    %1 = vector.broadcast %0 : vector<1x4xf32> to vector<3x2x4xf32>
    %2 = vector.broadcast %arg9 : vector<2x[4]xi32> to vector<1x2x[4]xi32>
    %3 = vector.step : vector<4xindex>
    %4 = vector.extract %arg8[1, %arg3] : f32 from vector<2x4xf32>
    %5 = vector.extract %arg9[-1] : vector<[4]xi32> from vector<2x[4]xi32>
    %6 = vector.extract %arg10[] : f32 from vector<f32>
    %7 = vector.extract %0[0, 3] : f32 from vector<1x4xf32>
    %8 = vector.insert %arg4, %arg8 [%arg3, 3] : f32 into vector<2x4xf32>
    %9 = vector.insert %arg5, %arg8 [1] : vector<4xf32> into vector<2x4xf32>
    %10 = vector.shape_cast %arg9 : vector<2x[4]xi32> to vector<[8]xi32>
    %11 = vector.shape_cast %arg8 : vector<2x4xf32> to vector<4x1x2xf32>
    %12 = vector.transpose %1, [1, 2, 0] : vector<3x2x4xf32> to vector<2x4x3xf32>
    %13 = vector.transpose %arg9, [1, 0] : vector<2x[4]xi32> to vector<[4]x2xi32>
    %14 = vector.fma %arg5, %arg5, %arg5 : vector<4xf32>
    %15 = vector.reduction <add>, %arg5, %arg4 fastmath<reassoc,nnan> : vector<4xf32> into f32
    %16 = vector.reduction <maxui>, %3 : vector<4xindex> into index
    %17 = vector.load %arg0[%arg3, %arg3] : memref<?x8xf32>, vector<2x4xf32>
    %18 = vector.load %arg1[%arg3, %arg3] {alignment = 16 : i64} : memref<3x2xvector<4xf32>>, vector<4xf32>
    vector.store %arg5, %arg0[%arg3, %arg3] {nontemporal = true} : memref<?x8xf32>, vector<4xf32>
    %19 = vector.transfer_read %arg0[%arg3, %arg3], %arg4, %arg6 : memref<?x8xf32>, vector<4xf32>
    %20 = vector.transfer_read %arg2[%arg3, %arg3], %arg4, %arg6 {in_bounds = [true, false], note, permutation_map = #map4} : tensor<?x8xf32>, vector<3x4xf32>
    %21 = vector.transfer_read %arg1[%arg3, %arg3], %arg5 : memref<3x2xvector<4xf32>>, vector<2x4xf32>
    %22 = vector.transfer_read %arg11[], %arg4 : memref<f32>, vector<f32>
    %23 = vector.transfer_read %arg11[], %arg4 {permutation_map = #map5} : memref<f32>, vector<1xf32>
    %24 = vector.transfer_write %arg5, %arg2[%arg3, %arg3] {in_bounds = [true]} : vector<4xf32>, tensor<?x8xf32>
    vector.transfer_write %arg8, %arg0[%arg3, %arg3], %arg7 {permutation_map = #map6} : vector<2x4xf32>, memref<?x8xf32>
    return
  }
}
