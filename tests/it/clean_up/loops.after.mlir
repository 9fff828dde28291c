module {
  func.func @no_trip_and_one_trip(%arg0: i8, %arg1: i8) -> (i8, i8, i8) {
    %c1_i8 = arith.constant 1 : i8
    %c100_i8 = arith.constant 100 : i8
    %c-100_i8 = arith.constant -100 : i8
    %0 = arith.muli %arg1, %arg0 : i8
    %1 = scf.for unsigned %arg2 = %c100_i8 to %c-100_i8 step %c1_i8 iter_args(%arg3 = %arg1) -> (i8)  : i8 {
      scf.yield %arg2 : i8
    }
    return %arg1, %0, %1 : i8, i8, i8
  }
  func.func @iter_args(%arg0: index, %arg1: index, %arg2: index) -> (index, index, index, index, index) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %0:3 = scf.for %arg3 = %c0 to %arg0 step %c1 iter_args(%arg4 = %arg2, %arg5 = %arg1, %arg6 = %arg2) -> (index, index, index) {
      %1 = arith.addi %arg4, %arg1 : index
      scf.yield %1, %arg6, %arg5 : index, index, index
    }
    return %arg1, %0#0, %0#0, %0#1, %0#2 : index, index, index, index, index
  }
  func.func @an_outer_yield_needs_a_trip(%arg0: index, %arg1: i32, %arg2: i32) -> (i32, i32) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %0 = scf.for %arg3 = %c0 to %arg0 step %c1 iter_args(%arg4 = %arg1) -> (i32) {
      scf.yield %arg2 : i32
    }
    return %arg2, %0 : i32, i32
  }
  func.func @while_never_repeats(%arg0: i32) -> i32 {
    %0 = arith.muli %arg0, %arg0 : i32
    return %0 : i32
  }
  func.func @while_carries_too_much(%arg0: i8, %arg1: i8) -> (i8, i8, i1) {
    %c1_i8 = arith.constant 1 : i8
    %true = arith.constant true
    %false = arith.constant false
    %0 = scf.while (%arg2 = %arg0) : (i8) -> i8 {
      %1 = arith.cmpi slt, %arg2, %arg1 : i8
      scf.condition(%1) %arg2 : i8
    } do {
    ^bb0(%arg2: i8):
      vector.print %false : i1
      vector.print %true : i1
      %1 = arith.addi %arg2, %c1_i8 : i8
      scf.yield %1 : i8
    }
    return %0, %arg1, %false : i8, i8, i1
  }
  func.func @parallel_dimensions(%arg0: memref<4x4xindex>, %arg1: index, %arg2: index) -> (index, index) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %c4 = arith.constant 4 : index
    scf.parallel (%arg3) = (%c0) to (%c4) step (%c1) {
      memref.store %arg2, %arg0[%c3, %arg3] : memref<4x4xindex>
      scf.reduce 
    } {kept}
    %0 = arith.muli %arg2, %c3 : index
    return %0, %arg2 : index, index
  }
  func.func @parallel_nests(%arg0: memref<4x4xindex>, %arg1: index, %arg2: index) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    scf.parallel (%arg3, %arg4) = (%c0, %c0) to (%arg1, %c4) step (%c1, %c1) {
      memref.store %arg3, %arg0[%arg3, %arg4] : memref<4x4xindex>
      scf.reduce 
    }
    scf.parallel (%arg3) = (%c0) to (%arg1) step (%c1) {
      scf.parallel (%arg4) = (%c0) to (%c4) step (%arg2) {
        memref.store %arg4, %arg0[%arg3, %arg4] : memref<4x4xindex>
        scf.reduce 
      }
      scf.reduce 
    }
    return
  }
  func.func @forall_once(%arg0: tensor<4xi32>, %arg1: tensor<1xi32>) -> tensor<4xi32> {
    %inserted_slice = tensor.insert_slice %arg1 into %arg0[2] [1] [1] : tensor<1xi32> into tensor<4xi32>
    %inserted_slice_0 = tensor.insert_slice %arg1 into %inserted_slice[0] [1] [1] : tensor<1xi32> into tensor<4xi32>
    return %inserted_slice_0 : tensor<4xi32>
  }
  func.func @forall_outputs(%arg0: tensor<4xi32>, %arg1: tensor<4xi32>) -> (tensor<4xi32>, tensor<4xi32>) {
    %0 = scf.forall (%arg2) in (4) shared_outs(%arg3 = %arg1) -> (tensor<4xi32>) {
      %extracted_slice = tensor.extract_slice %arg0[0] [1] [1] : tensor<4xi32> to tensor<1xi32>
      scf.forall.in_parallel {
        tensor.parallel_insert_slice %extracted_slice into %arg3[%arg2] [1] [1] : tensor<1xi32> into tensor<4xi32>
      }
    }
    return %arg0, %0 : tensor<4xi32>, tensor<4xi32>
  }
  func.func @forall_mapped(%arg0: index) {
    scf.forall (%arg1) in (1) {
      vector.print %arg1 : index
    } {mapping = [#gpu.thread<x>]}
    return
  }
  func.func @forall_casts(%arg0: tensor<4xi32>, %arg1: tensor<1xi32>) -> tensor<4xi32> {
    %0 = scf.forall (%arg2) in (2) shared_outs(%arg3 = %arg0) -> (tensor<4xi32>) {
      scf.forall.in_parallel {
        tensor.parallel_insert_slice %arg1 into %arg3[%arg2] [1] [1] : tensor<1xi32> into tensor<4xi32>
      }
    }
    return %0 : tensor<4xi32>
  }
  func.func @an_offset_out_of_bounds(%arg0: tensor<4xi32>, %arg1: tensor<1xi32>, %arg2: i1) -> tensor<1xi32> {
    %c4 = arith.constant 4 : index
    %0 = scf.if %arg2 -> (tensor<1xi32>) {
      %extracted_slice = tensor.extract_slice %arg0[%c4] [1] [1] : tensor<4xi32> to tensor<1xi32>
      scf.yield %extracted_slice : tensor<1xi32>
    } else {
      scf.yield %arg1 : tensor<1xi32>
    }
    return %0 : tensor<1xi32>
  }
  func.func @while_ends_with_a_branch(%arg0: i8, %arg1: i8) -> (i8, i8) {
    %c1_i8 = arith.constant 1 : i8
    %0:2 = scf.while (%arg2 = %arg0, %arg3 = %arg0) : (i8, i8) -> (i8, i8) {
      %1 = arith.cmpi slt, %arg2, %arg1 : i8
      scf.condition(%1) %arg3, %arg2 : i8, i8
    } do {
    ^bb0(%arg2: i8, %arg3: i8):
      %1 = arith.addi %arg3, %c1_i8 : i8
      %2 = arith.addi %arg2, %1 : i8
      scf.yield %1, %2 : i8, i8
    }
    return %0#0, %0#0 : i8, i8
  }
}
