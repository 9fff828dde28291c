module {
  func.func @run_time(%arg0: memref<?x?xindex>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %dim = memref.dim %arg0, %c0 : memref<?x?xindex>
    %dim_0 = memref.dim %arg0, %c1 : memref<?x?xindex>
    %c4 = arith.constant 4 : index
    %0 = arith.ceildivui %dim, %c4 : index
    scf.for %arg1 = %c0 to %0 step %c1 {
      %1 = arith.muli %arg1, %c4 : index
      %2 = arith.subi %dim, %1 : index
      %3 = arith.minsi %2, %c4 : index
      %4 = arith.addi %1, %3 : index
      %c4_1 = arith.constant 4 : index
      %5 = arith.ceildivui %dim_0, %c4_1 : index
      scf.for %arg2 = %c0 to %5 step %c1 {
        %6 = arith.muli %arg2, %c4_1 : index
        %7 = arith.subi %dim_0, %6 : index
        %8 = arith.minsi %7, %c4_1 : index
        %9 = arith.addi %6, %8 : index
        scf.for %arg3 = %1 to %4 step %c1 {
          scf.for %arg4 = %6 to %9 step %c1 {
            memref.store %arg4, %arg0[%arg3, %arg4] : memref<?x?xindex>
          }
        }
      }
    }
    return
  }
  func.func @triangle(%arg0: memref<10x10xindex>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c10 = arith.constant 10 : index
    %c4 = arith.constant 4 : index
    scf.for %arg1 = %c0 to %c10 step %c4 {
      %0 = arith.addi %arg1, %c4 : index
      %1 = arith.minsi %0, %c10 : index
      %c-1 = arith.constant -1 : index
      %2 = arith.addi %1, %c-1 : index
      %c4_0 = arith.constant 4 : index
      scf.for %arg2 = %c0 to %2 step %c4_0 {
        %3 = arith.addi %arg2, %c4_0 : index
        %4 = arith.minsi %3, %2 : index
        scf.for %arg3 = %arg1 to %1 step %c1 {
          %5 = arith.minsi %4, %arg3 : index
          scf.for %arg4 = %arg2 to %5 step %c1 {
            memref.store %arg4, %arg0[%arg3, %arg4] : memref<10x10xindex>
          }
        }
      }
    }
    return
  }
  func.func @near_the_maximum(%arg0: i8, %arg1: i8) -> i8 {
    %c3_i8 = arith.constant 3 : i8
    %c0_i8 = arith.constant 0 : i8
    %0 = arith.maxui %arg1, %arg0 : i8
    %1 = arith.subi %0, %arg0 : i8
    %2 = arith.ceildivui %1, %c3_i8 : i8
    %c4_i8 = arith.constant 4 : i8
    %3 = arith.ceildivui %2, %c4_i8 : i8
    %c1_i8 = arith.constant 1 : i8
    %4 = scf.for %arg2 = %c0_i8 to %3 step %c1_i8 iter_args(%arg3 = %c3_i8) -> (i8)  : i8 {
      %5 = arith.muli %arg2, %c4_i8 : i8
      %6 = arith.muli %5, %c3_i8 : i8
      %7 = arith.addi %arg0, %6 : i8
      %8 = arith.subi %2, %5 : i8
      %9 = arith.minsi %8, %c4_i8 : i8
      %10 = arith.muli %9, %c3_i8 : i8
      %11 = arith.addi %7, %10 : i8
      %12 = scf.for unsigned %arg4 = %7 to %11 step %c3_i8 iter_args(%arg5 = %arg3) -> (i8)  : i8 {
        %13 = arith.muli %arg5, %c3_i8 : i8
        %14 = arith.addi %13, %arg4 : i8
        scf.yield %14 : i8
      }
      scf.yield %12 : i8
    }
    return %4 : i8
  }
  func.func @may_alias(%arg0: memref<8x8xi32>, %arg1: memref<8x8xi32>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    scf.for %arg2 = %c0 to %c8 step %c1 {
      scf.for %arg3 = %c0 to %c8 step %c1 {
        %0 = memref.load %arg0[%arg3, %arg2] : memref<8x8xi32>
        memref.store %0, %arg1[%arg2, %arg3] : memref<8x8xi32>
      }
    }
    return
  }
}
// line 41: 'memref.store' at 44:7 may overwrite what 'memref.load' at 43:15 read, at distance (+, *), as their memrefs may alias
