module {
  func.func @narrow(%arg0: i8, %arg1: i8, %arg2: i8) -> (i8, i8) {
    %c3_i8 = arith.constant 3 : i8
    %0 = arith.index_castui %arg0 : i8 to index
    %1 = arith.index_castui %arg1 : i8 to index
    %c3 = arith.constant 3 : index
    %c0_i8 = arith.constant 0 : i8
    %2:2 = scf.parallel (%arg3) = (%0) to (%1) step (%c3) init (%arg2, %arg2) -> (i8, i8) {
      %3 = arith.index_cast %arg3 : index to i8
      %4 = arith.subi %c0_i8, %3 : i8
      scf.reduce(%4, %3 : i8, i8) {
      ^bb0(%arg4: i8, %arg5: i8):
        %5 = arith.addi %arg4, %arg5 : i8
        scf.reduce.return %5 : i8
      }, {
      ^bb0(%arg4: i8, %arg5: i8):
        %5 = arith.minsi %arg4, %arg5 : i8
        scf.reduce.return %5 : i8
      }
    } {kept}
    return %2#0, %2#1 : i8, i8
  }
  func.func @unsigned_index(%arg0: index, %arg1: index) -> index {
    %c2 = arith.constant 2 : index
    %c0 = arith.constant 0 : index
    %0 = arith.maxui %arg1, %arg0 : index
    %1 = arith.subi %0, %arg0 : index
    %2 = arith.ceildivui %1, %c2 : index
    %c1 = arith.constant 1 : index
    %3 = scf.parallel (%arg2) = (%c0) to (%2) step (%c1) init (%c2) -> index {
      %4 = arith.muli %arg2, %c2 : index
      %5 = arith.addi %arg0, %4 : index
      scf.reduce(%5 : index) {
      ^bb0(%arg3: index, %arg4: index):
        %6 = arith.addi %arg3, %arg4 : index
        scf.reduce.return %6 : index
      }
    }
    return %3 : index
  }
  func.func @scratch(%arg0: memref<4xindex>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    scf.parallel (%arg1) = (%c0) to (%c4) step (%c1) {
      %alloca = memref.alloca() : memref<index>
      scf.for %arg2 = %arg1 to %c4 step %c1 {
        memref.store %arg2, %alloca[] : memref<index>
      }
      %0 = memref.load %alloca[] : memref<index>
      memref.store %0, %arg0[%arg1] : memref<4xindex>
      scf.reduce 
    }
    scf.for %arg1 = %c0 to %c4 step %c1 {
      vector.print %arg1 : index
    }
    return
  }
}
// line 29: 'memref.store' at 30:7 may overwrite what 'memref.store' at 30:7 wrote, at distance (+)
// line 35: the output of 'vector.print' at 36:5 follows that of 'vector.print' at 36:5, at distance (+)
