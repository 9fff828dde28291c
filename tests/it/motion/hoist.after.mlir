module {
  func.func @nest(%arg0: index, %arg1: index, %arg2: i32, %arg3: memref<i32>) -> i32 {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %0 = arith.muli %arg2, %arg2 : i32
    %1 = arith.cmpi slt, %c0, %arg1 : index
    %c0_i32 = arith.constant 0 : i32
    %2 = arith.cmpi slt, %c0, %arg0 : index
    %c0_i32_0 = arith.constant 0 : i32
    %3 = scf.if %2 -> (i32) {
      %5 = scf.if %1 -> (i32) {
        %6 = memref.load %arg3[] : memref<i32>
        %7 = arith.divui %0, %6 : i32
        scf.yield %7 : i32
      } else {
        scf.yield %c0_i32 : i32
      }
      scf.yield %5 : i32
    } else {
      scf.yield %c0_i32_0 : i32
    }
    %4 = scf.for %arg4 = %c0 to %arg0 step %c1 iter_args(%arg5 = %arg2) -> (i32) {
      %5 = scf.for %arg6 = %c0 to %arg1 step %c1 iter_args(%arg7 = %arg5) -> (i32) {
        %6 = arith.addi %arg7, %3 : i32
        scf.yield %6 : i32
      }
      scf.yield %5 : i32
    }
    return %4 : i32
  }
  func.func @stores(%arg0: memref<8xi32>, %arg1: memref<i32>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    %0 = memref.load %arg0[%c0] : memref<8xi32>
    scf.for %arg2 = %c1 to %c8 step %c1 {
      %1 = memref.load %arg0[%c1] : memref<8xi32>
      %2 = memref.load %arg1[] : memref<i32>
      %3 = arith.addi %0, %1 : i32
      %4 = arith.addi %3, %2 : i32
      memref.store %4, %arg0[%arg2] : memref<8xi32>
    }
    return
  }
  func.func @stays(%arg0: i32, %arg1: i1) {
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    scf.for %arg2 = %c1 to %c8 step %c1 {
      cf.assert %arg1, "the divisor is not zero"
      %0 = arith.remsi %arg0, %arg0 : i32
      %alloc = memref.alloc() : memref<i32>
      memref.store %0, %alloc[] : memref<i32>
      vector.print %0 : i32
    }
    return
  }
  func.func @while(%arg0: i8, %arg1: i8) -> i8 {
    %0 = arith.remui %arg0, %arg1 : i8
    %c1_i8 = arith.constant 1 : i8
    %1 = scf.while (%arg2 = %arg0) : (i8) -> i8 {
      %2 = arith.cmpi ugt, %arg2, %0 : i8
      scf.condition(%2) %arg2 : i8
    } do {
    ^bb0(%arg2: i8):
      %2 = arith.divui %arg0, %arg0 : i8
      %3 = arith.muli %c1_i8, %2 : i8
      %4 = arith.subi %arg2, %3 : i8
      scf.yield %4 : i8
    }
    return %1 : i8
  }
  func.func @parallel(%arg0: index, %arg1: index, %arg2: index, %arg3: memref<?x?xindex>) {
    %c1 = arith.constant 1 : index
    %0 = arith.cmpi slt, %c1, %arg0 : index
    %1 = arith.cmpi slt, %c1, %arg1 : index
    %false = arith.constant false
    %2 = arith.select %0, %1, %false : i1
    %c0 = arith.constant 0 : index
    %3 = scf.if %2 -> (index) {
      %6 = arith.divui %arg0, %arg2 : index
      scf.yield %6 : index
    } else {
      scf.yield %c0 : index
    }
    scf.parallel (%arg4, %arg5) = (%c1, %c1) to (%arg0, %arg1) step (%c1, %c1) {
      memref.store %3, %arg3[%arg4, %arg5] : memref<?x?xindex>
      scf.reduce 
    }
    %c0_0 = arith.constant 0 : index
    %4 = arith.cmpi slt, %c0_0, %arg0 : index
    %c0_1 = arith.constant 0 : index
    %5 = scf.if %4 -> (index) {
      %6 = arith.divui %arg1, %arg0 : index
      scf.yield %6 : index
    } else {
      scf.yield %c0_1 : index
    }
    scf.forall (%arg4) in (%arg0) {
      memref.store %5, %arg3[%arg4, %c1] : memref<?x?xindex>
    }
    return
  }
}
