#map = affine_map<(d0) -> (-d0 + 3)>
module {
  func.func @nests(%arg0: memref<4x4xindex> {llvm.noalias}, %arg1: memref<4x4xindex>) -> index {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %c4_0 = arith.constant 4 : index
    scf.for %arg2 = %c0 to %c4 step %c1 {
      scf.for %arg3 = %c0 to %c4 step %c1 {
        memref.store %arg3, %arg0[%arg2, %arg3] : memref<4x4xindex>
        %1 = memref.load %arg0[%arg2, %arg3] : memref<4x4xindex>
        memref.store %1, %arg1[%arg3, %arg2] : memref<4x4xindex>
      }
    } {first, second}
    %0 = memref.load %arg0[%c1, %c1] : memref<4x4xindex>
    return %0 : index
  }
  func.func @refusals(%arg0: memref<5xindex>) -> index {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    scf.for %arg1 = %c0 to %c4 step %c1 {
      memref.store %arg1, %arg0[%arg1] : memref<5xindex>
    }
    %0 = scf.for %arg1 = %c0 to %c4 step %c1 iter_args(%arg2 = %c0) -> (index) {
      %1 = arith.addi %arg1, %c1 : index
      %2 = memref.load %arg0[%1] : memref<5xindex>
      %3 = arith.addi %arg2, %2 : index
      scf.yield %3 : index
    }
    scf.for %arg1 = %c0 to %c4 step %c1 {
      memref.store %0, %arg0[%arg1] : memref<5xindex>
    }
    memref.store %c0, %arg0[%c1] : memref<5xindex>
    scf.for %arg1 = %c0 to %c4 step %c1 {
      memref.store %c1, %arg0[%arg1] : memref<5xindex>
    }
    scf.for unsigned %arg1 = %c0 to %c4 step %c1 {
    }
    return %0 : index
  }
  func.func @reductions(%arg0: memref<4xi32>, %arg1: i32) -> (i32, i32) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %0:2 = scf.parallel (%arg2) = (%c0) to (%c4) step (%c1) init (%arg1, %arg1) -> (i32, i32) {
      %1 = memref.load %arg0[%arg2] : memref<4xi32>
      memref.store %arg1, %arg0[%arg2] : memref<4xi32>
      %2 = memref.load %arg0[%arg2] : memref<4xi32>
      scf.reduce(%1, %2 : i32, i32) {
      ^bb0(%arg3: i32, %arg4: i32):
        %3 = arith.addi %arg3, %arg4 : i32
        scf.reduce.return %3 : i32
      }, {
      ^bb0(%arg3: i32, %arg4: i32):
        %3 = arith.muli %arg3, %arg4 : i32
        scf.reduce.return %3 : i32
      }
    }
    scf.parallel (%arg2) = (%c0) to (%c4) step (%c1) {
      %1 = affine.apply #map(%arg2)
      memref.store %arg1, %arg0[%1] : memref<4xi32>
      scf.reduce 
    }
    return %0#0, %0#1 : i32, i32
  }
}
// line 26: 'memref.load' at 31:13 may read what 'memref.store' at 27:5 wrote, at distance (-1)
// line 29: the next loop uses a value that is known only after this one
// line 35: an op must stay between this loop and the next
// line 39: the next loop may run over other values
// line 51: 'memref.store' at 70:5 may overwrite what 'memref.load' at 61:13 read, at distance (*)
