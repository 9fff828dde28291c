// Each `ARGUMENTS => OUTCOME` is a run of the function below it. A memref shows its contents.

memref.global "private" constant @table : memref<3x4xi32> = dense<[[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]>
memref.global "private" @total : memref<index> = dense<100>
memref.global "private" @blank : memref<2xi32> = uninitialized

func.func private @grid() -> memref<3x4xi32> {
  %table = memref.get_global @table : memref<3x4xi32>
  %grid = memref.alloc() : memref<3x4xi32>
  memref.copy %table, %grid : memref<3x4xi32> to memref<3x4xi32>
  return %grid : memref<3x4xi32>
}

func.func private @matrix() -> tensor<3x4xi32> {
  %elements = arith.constant dense<[[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]> : tensor<3x4xi32>
  // A copy: MLIR's bufferization would let a caller write to the constant.
  %t = tensor.generate {
  ^bb0(%i: index, %j: index):
    %x = tensor.extract %elements[%i, %j] : tensor<3x4xi32>
    tensor.yield %x : i32
  } : tensor<3x4xi32>
  return %t : tensor<3x4xi32>
}

// 2 3 => 11
// 0 4 => undefined: out of bounds
// -1 0 => undefined: out of bounds
func.func @load(%i: index, %j: index) -> i32 {
  %m = call @grid() : () -> memref<3x4xi32>
  %aligned = memref.assume_alignment %m, 4 : memref<3x4xi32>
  %x = memref.load %aligned[%i, %j] : memref<3x4xi32>
  return %x : i32
}

// 3 1 => [poison, 1, poison]
// 1 0 => [0]
// 3 3 => undefined: out of bounds
// -1 0 => undefined: negative
// 4611686018427387904 0 => limit on memory
func.func @store(%n: index, %i: index) -> memref<?xindex> {
  %m = memref.alloc(%n) : memref<?xindex>
  memref.store %i, %m[%i] : memref<?xindex>
  return %m : memref<?xindex>
}

// 0 => 0
// 1 => undefined: freed
func.func @dealloc(%early: index) -> i32 {
  %c0 = arith.constant 0 : index
  %m = call @grid() : () -> memref<3x4xi32>
  %is_early = arith.cmpi ne, %early, %c0 : index
  scf.if %is_early { memref.dealloc %m : memref<3x4xi32> }
  %x = memref.load %m[%c0, %c0] : memref<3x4xi32>
  memref.dealloc %m : memref<3x4xi32>
  return %x : i32
}

// 0 => undefined: not on the heap
func.func @dealloc_stack(%i: index) -> index {
  %m = memref.alloca() : memref<i8>
  memref.dealloc %m : memref<i8>
  return %i : index
}

// 5 => 105
func.func @global(%x: index) -> index {
  %m = memref.get_global @total : memref<index>
  %old = memref.load %m[] : memref<index>
  %sum = arith.addi %old, %x : index
  memref.store %sum, %m[] : memref<index>
  %again = memref.get_global @total : memref<index>
  %new = memref.load %again[] : memref<index>
  memref.store %old, %m[] : memref<index>
  return %new : index
}

// 0 => undefined: constant is written
func.func @write_constant(%i: index) -> i32 {
  %blank = memref.get_global @blank : memref<2xi32>
  %x = memref.load %blank[%i] : memref<2xi32>
  %m = memref.get_global @table : memref<3x4xi32>
  memref.store %x, %m[%i, %i] : memref<3x4xi32>
  return %x : i32
}

// -3 5 => [2, 5, 5, 5, -3, -3, 5, -15, -3, -8, -3]
func.func @atomic_int(%a: index, %b: index) -> memref<11xi8> {
  %x = arith.index_cast %a : index to i8
  %y = arith.index_cast %b : index to i8
  %m = memref.alloc() : memref<11xi8>
  %all = vector.broadcast %x : i8 to vector<11xi8>
  %at:11 = call @count() : () -> (index, index, index, index, index, index, index, index, index, index, index)
  vector.store %all, %m[%at#0] : memref<11xi8>, vector<11xi8>
  %old = memref.atomic_rmw addi %y, %m[%at#0] : (i8, memref<11xi8>) -> i8
  memref.atomic_rmw andi %y, %m[%at#1] : (i8, memref<11xi8>) -> i8
  memref.atomic_rmw assign %y, %m[%at#2] : (i8, memref<11xi8>) -> i8
  memref.atomic_rmw maxs %y, %m[%at#3] : (i8, memref<11xi8>) -> i8
  memref.atomic_rmw maxu %y, %m[%at#4] : (i8, memref<11xi8>) -> i8
  memref.atomic_rmw mins %y, %m[%at#5] : (i8, memref<11xi8>) -> i8
  memref.atomic_rmw minu %y, %m[%at#6] : (i8, memref<11xi8>) -> i8
  memref.atomic_rmw muli %y, %m[%at#7] : (i8, memref<11xi8>) -> i8
  memref.atomic_rmw ori %y, %m[%at#8] : (i8, memref<11xi8>) -> i8
  memref.atomic_rmw xori %y, %m[%at#9] : (i8, memref<11xi8>) -> i8
  memref.store %old, %m[%at#10] : memref<11xi8>
  return %m : memref<11xi8>
}

func.func private @count() -> (index, index, index, index, index, index, index, index, index, index, index) {
  %n = arith.constant dense<[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10]> : vector<11xindex>
  %0 = vector.extract %n[0] : index from vector<11xindex>
  %1 = vector.extract %n[1] : index from vector<11xindex>
  %2 = vector.extract %n[2] : index from vector<11xindex>
  %3 = vector.extract %n[3] : index from vector<11xindex>
  %4 = vector.extract %n[4] : index from vector<11xindex>
  %5 = vector.extract %n[5] : index from vector<11xindex>
  %6 = vector.extract %n[6] : index from vector<11xindex>
  %7 = vector.extract %n[7] : index from vector<11xindex>
  %8 = vector.extract %n[8] : index from vector<11xindex>
  %9 = vector.extract %n[9] : index from vector<11xindex>
  %10 = vector.extract %n[10] : index from vector<11xindex>
  return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10 : index, index, index, index, index, index, index, index, index, index, index
}

// -0, 1 + 2^-12, -2.5, the largest float, infinity and NaN.
func.func private @float(%i: index) -> f32 {
  %t = arith.constant dense<[-0.0, 1.000244140625, -2.5, 0x7F7FFFFF, 0x7F800000, 0x7FC00000]> : tensor<6xf32>
  %x = tensor.extract %t[%i] : tensor<6xf32>
  return %x : f32
}

// 2 4 => [inf, -inf, inf, inf, -2.5, -2.5]
// 2 5 => [nan, nan, nan, -2.5, nan, -2.5]
func.func @atomic_float(%a: index, %b: index) -> memref<6xf32> {
  %x = call @float(%a) : (index) -> f32
  %y = call @float(%b) : (index) -> f32
  %m = memref.alloc() : memref<6xf32>
  %all = vector.broadcast %x : f32 to vector<6xf32>
  %at:11 = call @count() : () -> (index, index, index, index, index, index, index, index, index, index, index)
  vector.store %all, %m[%at#0] : memref<6xf32>, vector<6xf32>
  memref.atomic_rmw addf %y, %m[%at#0] : (f32, memref<6xf32>) -> f32
  memref.atomic_rmw mulf %y, %m[%at#1] : (f32, memref<6xf32>) -> f32
  memref.atomic_rmw maximumf %y, %m[%at#2] : (f32, memref<6xf32>) -> f32
  memref.atomic_rmw maxnumf %y, %m[%at#3] : (f32, memref<6xf32>) -> f32
  memref.atomic_rmw minimumf %y, %m[%at#4] : (f32, memref<6xf32>) -> f32
  memref.atomic_rmw minnumf %y, %m[%at#5] : (f32, memref<6xf32>) -> f32
  return %m : memref<6xf32>
}

// 1 2 2 => [[5, 7], [9, 11]]
// 3 3 -1 => [[7, 6, 5], [11, 10, 9]]
// 2 3 0 => [[6, 6, 6], [10, 10, 10]]
// 4 0 1 => []
// 2 2 2 => undefined: out of bounds
// 1 3 -1 => undefined: out of bounds
// 0 -1 1 => undefined: out of bounds
func.func @subview(%offset: index, %size: index, %stride: index) -> memref<2x?xi32, strided<[4, ?], offset: ?>> {
  %m = call @grid() : () -> memref<3x4xi32>
  %s = memref.subview %m[1, %offset] [2, %size] [1, %stride] : memref<3x4xi32> to memref<2x?xi32, strided<[4, ?], offset: ?>>
  return %s : memref<2x?xi32, strided<[4, ?], offset: ?>>
}

// 1 3 => [[0, 1, 2, 3], [3, 7, 11, 7], [8, 9, 10, 11]]
// 1 2 => undefined: shapes differ
func.func @copy_column(%row: index, %size: index) -> memref<3x4xi32> {
  %from = memref.get_global @table : memref<3x4xi32>
  %to = call @grid() : () -> memref<3x4xi32>
  %a = memref.subview %from[0, 3] [3, 1] [1, 1] : memref<3x4xi32> to memref<3xi32, strided<[4], offset: 3>>
  %b = memref.subview %to[%row, 0] [1, %size] [1, 1] : memref<3x4xi32> to memref<?xi32, strided<[1], offset: ?>>
  memref.copy %a, %b : memref<3xi32, strided<[4], offset: 3>> to memref<?xi32, strided<[1], offset: ?>>
  return %to : memref<3x4xi32>
}

// 0 2 4 => [[0, 1, 2, 3], [4, 5, 6, 7]]
// 0 3 4 => undefined: sizes do not fit
// 1 2 4 => undefined: layout does not fit
// 0 2 3 => undefined: layout does not fit
func.func @cast(%row: index, %rows: index, %columns: index) -> memref<2x?xi32> {
  %m = call @grid() : () -> memref<3x4xi32>
  %s = memref.subview %m[%row, 0] [%rows, %columns] [1, 1] : memref<3x4xi32> to memref<?x?xi32, strided<[4, 1], offset: ?>>
  %u = memref.cast %s : memref<?x?xi32, strided<[4, 1], offset: ?>> to memref<*xi32>
  %c = memref.cast %u : memref<*xi32> to memref<2x?xi32>
  %copy = memref.alloc(%columns) : memref<2x?xi32>
  memref.copy %c, %copy : memref<2x?xi32> to memref<2x?xi32>
  return %copy : memref<2x?xi32>
}

// 5 0 => 25
// 5 1 => 23
// 5 2 => undefined: no such dimension
func.func @dim_and_rank(%n: index, %dim: index) -> index {
  %m = memref.alloca(%n) : memref<?x3xi8>
  %u = memref.cast %m : memref<?x3xi8> to memref<*xi8>
  %size = memref.dim %u, %dim : memref<*xi8>
  %rank = memref.rank %u : memref<*xi8>
  %both = affine.apply affine_map<(rank, size) -> (rank * 10 + size)>(%rank, %size)
  return %both : index
}

// 1 3 => [[1, 2], [4, 5]]
// 5 -5 => [[5, 6], [0, 1]]
// 5 6 => unreadable
func.func @reinterpret_cast(%offset: index, %stride: index) -> memref<2x2xi32, strided<[?, 1], offset: ?>> {
  %m = call @grid() : () -> memref<3x4xi32>
  %s = memref.subview %m[1, 1] [1, 1] [1, 1] : memref<3x4xi32> to memref<i32, strided<[], offset: 5>>
  %r = memref.reinterpret_cast %s to offset: [%offset], sizes: [2, 2], strides: [%stride, 1] : memref<i32, strided<[], offset: 5>> to memref<2x2xi32, strided<[?, 1], offset: ?>>
  return %r : memref<2x2xi32, strided<[?, 1], offset: ?>>
}

// 4 2 => [[[4, 5], [6, 7]]]
// 2 1 => [[[4, 5]]]
// 4 1 => undefined: output shape
func.func @memref_expand(%size: index, %pairs: index) -> memref<1x?x2xi32, strided<[4, 2, 1], offset: 4>> {
  %m = call @grid() : () -> memref<3x4xi32>
  %s = memref.subview %m[1, 0] [1, %size] [1, 1] : memref<3x4xi32> to memref<1x?xi32, strided<[4, 1], offset: 4>>
  %e = memref.expand_shape %s [[0], [1, 2]] output_shape [1, %pairs, 2] : memref<1x?xi32, strided<[4, 1], offset: 4>> into memref<1x?x2xi32, strided<[4, 2, 1], offset: 4>>
  return %e : memref<1x?x2xi32, strided<[4, 2, 1], offset: 4>>
}

// 2 4 => [4, 5, 6, 7, 8, 9, 10, 11]
// 1 3 => [4, 5, 6]
// 2 1 => [4, 8]
// 2 3 => undefined: not contiguous
func.func @memref_collapse(%rows: index, %columns: index) -> memref<?xi32, strided<[?], offset: 4>> {
  %m = call @grid() : () -> memref<3x4xi32>
  %s = memref.subview %m[1, 0] [%rows, %columns] [1, 1] : memref<3x4xi32> to memref<?x?xi32, strided<[4, 1], offset: 4>>
  %c = memref.collapse_shape %s [[0, 1]] : memref<?x?xi32, strided<[4, 1], offset: 4>> into memref<?xi32, strided<[?], offset: 4>>
  return %c : memref<?xi32, strided<[?], offset: 4>>
}

// 2 => [2, 6, 10]
// 1 => undefined: overlap
func.func @distinct_objects(%column: index) -> memref<3xi32, strided<[4], offset: ?>> {
  %m = call @grid() : () -> memref<3x4xi32>
  %a = memref.subview %m[1, 0] [1, 2] [1, 1] : memref<3x4xi32> to memref<2xi32, strided<[1], offset: 4>>
  %b = memref.subview %m[0, %column] [3, 1] [1, 1] : memref<3x4xi32> to memref<3xi32, strided<[4], offset: ?>>
  %d:2 = memref.distinct_objects %a, %b : memref<2xi32, strided<[1], offset: 4>>, memref<3xi32, strided<[4], offset: ?>>
  return %d#1 : memref<3xi32, strided<[4], offset: ?>>
}

// 2 1 => [poison, 1]
// 1 0 => [0]
// 2 2 => undefined: out of bounds
// -2 0 => undefined: negative
func.func @insert(%n: index, %i: index) -> tensor<?xindex> {
  %t = tensor.empty(%n) : tensor<?xindex>
  %u = tensor.insert %i into %t[%i] : tensor<?xindex>
  return %u : tensor<?xindex>
}

// 1 0 => 1
// 1 1 => 7
// 2 0 => undefined: out of bounds
func.func @extract(%i: index, %j: index) -> index {
  %c7 = arith.constant 7 : index
  %t = tensor.from_elements %j, %c7, %i, %c7 : tensor<2x2xindex>
  %changed = tensor.insert %c7 into %t[%i, %j] : tensor<2x2xindex>
  %x = tensor.extract %t[%i, %j] : tensor<2x2xindex>
  %y = tensor.extract %changed[%i, %j] : tensor<2x2xindex>
  %least = arith.minsi %x, %y : index
  return %least : index
}

// 2 5 => [[5, 6, 7], [15, 16, 17]]
// 0 5 => []
// -1 5 => undefined: negative
func.func @generate(%n: index, %x: index) -> tensor<?x3xindex> {
  %base = tensor.generate { tensor.yield %x : index } : tensor<index>
  %t = tensor.generate %n {
  ^bb0(%i: index, %j: index):
    %b = tensor.extract %base[] : tensor<index>
    %e = affine.apply affine_map<(i, j)[b] -> (i * 10 + j + b)>(%i, %j)[%b]
    tensor.yield %e : index
  } : tensor<?x3xindex>
  return %t : tensor<?x3xindex>
}

// 2 1 => [2, 4]
// 3 0 => undefined: sizes do not fit
func.func @splat_cast_dim(%n: index, %dim: index) -> tensor<2xindex> {
  %t = tensor.splat %n[%n] : tensor<?x4xindex>
  %c = tensor.cast %t : tensor<?x4xindex> to tensor<2x?xindex>
  %size = tensor.dim %c, %dim : tensor<2x?xindex>
  %u = tensor.cast %c : tensor<2x?xindex> to tensor<*xindex>
  %rank = tensor.rank %u : tensor<*xindex>
  %both = tensor.from_elements %rank, %size : tensor<2xindex>
  return %both : tensor<2xindex>
}

// 1 2 2 => [9, 11]
// 3 4 -1 => [11, 10, 9, 8]
// 2 3 1 => undefined: out of bounds
func.func @extract_slice(%offset: index, %size: index, %stride: index) -> tensor<?xi32> {
  %t = call @matrix() : () -> tensor<3x4xi32>
  %s = tensor.extract_slice %t[2, %offset] [1, %size] [1, %stride] : tensor<3x4xi32> to tensor<?xi32>
  return %s : tensor<?xi32>
}

// 3 2 2 => [[0, 1, 2, 8], [4, 5, 6, 7], [8, 9, 10, 9]]
// 0 3 3 => undefined: out of bounds
// 0 2 1 => undefined: sizes of the slice
func.func @insert_slice(%column: index, %taken: index, %size: index) -> tensor<3x4xi32> {
  %t = call @matrix() : () -> tensor<3x4xi32>
  %s = tensor.extract_slice %t[2, 0] [1, %taken] [1, 1] : tensor<3x4xi32> to tensor<?xi32>
  %u = tensor.insert_slice %s into %t[0, %column] [%size, 1] [2, 1] : tensor<?xi32> into tensor<3x4xi32>
  return %u : tensor<3x4xi32>
}

// 2 => [[0, 1, 0, 4], [4, 5, 1, 5], [8, 9, 10, 11]]
// 4 => undefined: out of bounds
func.func @parallel_insert_slice(%n: index) -> tensor<3x4xi32> {
  %t = call @matrix() : () -> tensor<3x4xi32>
  %r = scf.forall (%i) in (%n) shared_outs(%out = %t) -> (tensor<3x4xi32>) {
    %s = tensor.extract_slice %t[0, %i] [2, 1] [1, 1] : tensor<3x4xi32> to tensor<2xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %out[%i, 2] [1, 2] [1, 1] : tensor<2xi32> into tensor<3x4xi32>
    }
  }
  return %r : tensor<3x4xi32>
}

// 2 2 => [[0, 1, 4], [5, 8, 9]]
// 0 0 => []
// 2 3 => undefined: output shape
// 0 -1 => undefined: output shape
func.func @tensor_reshape(%columns: index, %rows: index) -> tensor<?x3xi32> {
  %t = call @matrix() : () -> tensor<3x4xi32>
  %s = tensor.extract_slice %t[0, 0] [3, %columns] [1, 1] : tensor<3x4xi32> to tensor<3x?xi32>
  %c = tensor.collapse_shape %s [[0, 1]] : tensor<3x?xi32> into tensor<?xi32>
  %e = tensor.expand_shape %c [[0, 1]] output_shape [%rows, 3] : tensor<?xi32> into tensor<?x3xi32>
  return %e : tensor<?x3xi32>
}

// -7 2 => [-4, -3, 1, -12]
// 7 2 => [3, 4, 1, 16]
// 7 0 => undefined: not positive
// 7 -2 => undefined: not positive
func.func @apply(%a: index, %b: index) -> tensor<4xindex> {
  %floor = affine.apply affine_map<(a)[b] -> (a floordiv b)>(%a)[%b]
  %ceil = affine.apply affine_map<(a)[b] -> (a ceildiv b)>(%a)[%b]
  %mod = affine.apply affine_map<(a)[b] -> (a mod b)>(%a)[%b]
  %same = affine.apply affine_map<(a)[b] -> (b)>(%a)[%b]
  %sum = affine.apply affine_map<(a)[b] -> (a * b + 2)>(%a)[%same]
  %all = tensor.from_elements %floor, %ceil, %mod, %sum : tensor<4xindex>
  return %all : tensor<4xindex>
}

// -7 2 => [-7, 2]
// 9 8 => [3, 8]
func.func @min_max(%a: index, %b: index) -> tensor<2xindex> {
  %min = affine.min affine_map<(a, b) -> (b, 3, a, 4)>(%a, %b)
  %max = affine.max affine_map<(a)[b] -> (a mod 4, b, a floordiv 3)>(%a)[%b]
  %both = tensor.from_elements %min, %max : tensor<2xindex>
  return %both : tensor<2xindex>
}

// 2 3 5 => [13, 13]
// -2 3 5 => [-7, -7]
// 2 5 5 => [15, poison]
func.func @linearize(%i: index, %j: index, %n: index) -> tensor<2xindex> {
  %any = affine.linearize_index [%i, %j] by (%n) : index
  %disjoint = affine.linearize_index disjoint [%i, %j] by (4, %n) : index
  %both = tensor.from_elements %any, %disjoint : tensor<2xindex>
  return %both : tensor<2xindex>
}

// 47 4 => [3, 2, 3]
// -1 4 => [-1, 2, 3]
// 1 0 => undefined: not positive
func.func @delinearize(%i: index, %n: index) -> tensor<3xindex> {
  %d:3 = affine.delinearize_index %i into (2, 3, %n) : index, index, index
  %all = tensor.from_elements %d#0, %d#1, %d#2 : tensor<3xindex>
  return %all : tensor<3xindex>
}

// 7 => [[[0, 0], [0, 0]], [[7, 7], [7, 7]], [[2, 2], [2, 2]]]
func.func @shuffle(%x: index) -> vector<3x2x2xindex> {
  %steps = vector.step : vector<3xindex>
  %changed = vector.insert %x, %steps[1] : index into vector<3xindex>
  %column = vector.shape_cast %changed : vector<3xindex> to vector<3x1xindex>
  %wide = vector.broadcast %column : vector<3x1xindex> to vector<2x3x2xindex>
  %turned = vector.transpose %wide, [1, 2, 0] : vector<2x3x2xindex> to vector<3x2x2xindex>
  return %turned : vector<3x2x2xindex>
}

// 1 2 => [[4, 5, 6], [4, 5, 6]]
// 0 1 => [[1, 2, 3], [4, 5, 6]]
// 0 3 => [[poison, poison, poison], [poison, poison, poison]]
func.func @vector_rows(%i: index, %j: index) -> vector<2x3xi8> {
  %v = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : vector<2x3xi8>
  %row = vector.extract %v[1] : vector<3xi8> from vector<2x3xi8>
  %x = vector.extract %row[%j] : i8 from vector<3xi8>
  %copied = vector.insert %row, %v[0] : vector<3xi8> into vector<2x3xi8>
  %c0 = arith.constant 0 : index
  %is_first = arith.cmpi eq, %i, %c0 : index
  %chosen = arith.select %is_first, %v, %copied : vector<2x3xi8>
  %put = vector.insert %x, %chosen[1, %j] : i8 into vector<2x3xi8>
  return %put : vector<2x3xi8>
}

// 1 => [5.960464477539063e-8, 5.960464477539063e-8]
func.func @fma(%i: index) -> vector<2xf32> {
  %x = call @float(%i) : (index) -> f32
  %v = vector.broadcast %x : f32 to vector<2xf32>
  %square = arith.mulf %v, %v : vector<2xf32>
  %minus = arith.negf %square : vector<2xf32>
  %error = vector.fma %v, %v, %minus : vector<2xf32>
  return %error : vector<2xf32>
}

// -3 6 => [2, 18, 6, -3, -1, 6, 4, -1, 4]
func.func @reduce_int(%a: index, %b: index) -> tensor<9xi8> {
  %x = arith.index_cast %a : index to i8
  %y = arith.index_cast %b : index to i8
  %ones = arith.constant dense<-1> : vector<2xi8>
  %v = vector.insert %x, %ones[1] : i8 into vector<2xi8>
  %0 = vector.reduction <add>, %v, %y : vector<2xi8> into i8
  %1 = vector.reduction <mul>, %v, %y : vector<2xi8> into i8
  %2 = vector.reduction <minui>, %v, %y : vector<2xi8> into i8
  %3 = vector.reduction <minsi>, %v, %y : vector<2xi8> into i8
  %4 = vector.reduction <maxui>, %v, %y : vector<2xi8> into i8
  %5 = vector.reduction <maxsi>, %v, %y : vector<2xi8> into i8
  %6 = vector.reduction <and>, %v, %y : vector<2xi8> into i8
  %7 = vector.reduction <or>, %v : vector<2xi8> into i8
  %8 = vector.reduction <xor>, %v, %y : vector<2xi8> into i8
  %all = tensor.from_elements %0, %1, %2, %3, %4, %5, %6, %7, %8 : tensor<9xi8>
  return %all : tensor<9xi8>
}

// 0 0 => [0.0, -0.0, 0.0, -0.0, -0.0, -0.0, -0.0]
// 2 5 => [-5.0, nan, 6.25, -2.5, -2.5, nan, nan]
func.func @reduce_float(%a: index, %b: index) -> tensor<7xf32> {
  %x = call @float(%a) : (index) -> f32
  %y = call @float(%b) : (index) -> f32
  %v = vector.broadcast %x : f32 to vector<2xf32>
  %0 = vector.reduction <add>, %v : vector<2xf32> into f32
  %1 = vector.reduction <add>, %v, %y : vector<2xf32> into f32
  %2 = vector.reduction <mul>, %v : vector<2xf32> into f32
  %3 = vector.reduction <minnumf>, %v, %y : vector<2xf32> into f32
  %4 = vector.reduction <maxnumf>, %v, %y : vector<2xf32> into f32
  %5 = vector.reduction <minimumf>, %v, %y : vector<2xf32> into f32
  %6 = vector.reduction <maximumf>, %v, %y : vector<2xf32> into f32
  %all = tensor.from_elements %0, %1, %2, %3, %4, %5, %6 : tensor<7xf32>
  return %all : tensor<7xf32>
}

// 1 2 => [[6, 7, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]
// 1 3 => undefined: out of bounds
func.func @vector_load_store(%i: index, %j: index) -> memref<3x4xi32> {
  %c0 = arith.constant 0 : index
  %m = call @grid() : () -> memref<3x4xi32>
  %v = vector.load %m[%i, %j] : memref<3x4xi32>, vector<2xi32>
  vector.store %v, %m[%c0, %c0] : memref<3x4xi32>, vector<2xi32>
  return %m : memref<3x4xi32>
}

// 0 0 => [[0, 4], [-1, 5], [2, 6]]
// 2 2 => [[10, -1], [-1, -1], [-1, -1]]
// 0 -1 => undefined: out of bounds
func.func @read_transposed(%i: index, %j: index) -> vector<3x2xi32> {
  %m = call @grid() : () -> memref<3x4xi32>
  %pad = arith.constant -1 : i32
  %mask = arith.constant dense<[[true, false, true], [true, true, true]]> : vector<2x3xi1>
  %v = vector.transfer_read %m[%i, %j], %pad, %mask {permutation_map = affine_map<(i, j) -> (j, i)>} : memref<3x4xi32>, vector<3x2xi32>
  return %v : vector<3x2xi32>
}

// 1 3 => [[7, 7], [11, 11]]
// 2 3 => undefined: out of bounds
// 0 4 => undefined: out of bounds
func.func @read_broadcast(%i: index, %j: index) -> vector<2x2xi32> {
  %t = call @matrix() : () -> tensor<3x4xi32>
  %pad = arith.constant -1 : i32
  %v = vector.transfer_read %t[%i, %j], %pad {in_bounds = [true, true], permutation_map = affine_map<(i, j) -> (i, 0)>} : tensor<3x4xi32>, vector<2x2xi32>
  return %v : vector<2x2xi32>
}

// 1 0 => [[0, 1, 2, 3], [-1, 5, -3, 7], [8, 9, 10, 11]]
// 1 2 => [[0, 1, 2, 3], [4, 5, -1, 7], [8, 9, 10, 11]]
// 3 0 => undefined: out of bounds
func.func @write_masked(%i: index, %j: index) -> memref<3x4xi32> {
  %m = call @grid() : () -> memref<3x4xi32>
  %v = arith.constant dense<[-1, -2, -3]> : vector<3xi32>
  %mask = arith.constant dense<[true, false, true]> : vector<3xi1>
  vector.transfer_write %v, %m[%i, %j], %mask : vector<3xi32>, memref<3x4xi32>
  return %m : memref<3x4xi32>
}

// 1 3 => [[0, 1, 2, 3], [4, 5, 6, -1], [8, 9, 10, -2]]
func.func @write_transposed(%i: index, %j: index) -> tensor<3x4xi32> {
  %t = call @matrix() : () -> tensor<3x4xi32>
  %v = arith.constant dense<[[-1, -2, -3], [-4, -5, -6]]> : vector<2x3xi32>
  %u = vector.transfer_write %v, %t[%i, %j] {permutation_map = affine_map<(i, j) -> (j, i)>} : vector<2x3xi32>, tensor<3x4xi32>
  return %u : tensor<3x4xi32>
}
