module {
  func.func @nest(%arg0: i8, %arg1: i8, %arg2: memref<4xi8>, %arg3: index) {
    %c1_i8 = arith.constant 1 : i8
    %c1 = arith.constant 1 : index
    %0 = arith.addi %c1, %arg3 : index
    %1 = arith.cmpi ult, %c1_i8, %arg0 : i8
    %2 = arith.cmpi slt, %c1_i8, %arg1 : i8
    %false = arith.constant false
    %3 = arith.select %1, %2, %false : i1
    %c0_i8 = arith.constant 0 : i8
    %4 = scf.if %3 -> (i8) {
      %6 = memref.load %arg2[%0] : memref<4xi8>
      scf.yield %6 : i8
    } else {
      scf.yield %c0_i8 : i8
    }
    %5 = scf.for unsigned %arg4 = %c1_i8 to %arg0 step %c1_i8 iter_args(%arg5 = %4) -> (i8)  : i8 {
      %6 = scf.for %arg6 = %c1_i8 to %arg1 step %c1_i8 iter_args(%arg7 = %arg5) -> (i8)  : i8 {
        %7 = arith.addi %arg3, %c1 : index
        %8 = arith.addi %arg7, %arg6 : i8
        scf.yield %8 : i8
      }
      scf.yield %6 : i8
    }
    scf.if %3 {
      memref.store %5, %arg2[%0] : memref<4xi8>
    }
    return
  }
  func.func @branch(%arg0: memref<2xindex>, %arg1: index) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c9 = arith.constant 9 : index
    %0 = memref.load %arg0[%c0] : memref<2xindex>
    %c0_0 = arith.constant 0 : index
    %1:2 = scf.for %arg2 = %c0 to %c9 step %c1 iter_args(%arg3 = %0, %arg4 = %c0_0) -> (index, index) {
      %2 = arith.cmpi ult, %arg2, %arg1 : index
      %3 = scf.if %2 -> (index) {
        scf.yield %arg2 : index
      } else {
        scf.yield %arg3 : index
      }
      %4 = arith.addi %3, %3 : index
      scf.yield %4, %c1 : index, index
    }
    memref.store %1#0, %arg0[%c0] : memref<2xindex>
    memref.store %1#1, %arg0[%c1] : memref<2xindex>
    return
  }
  func.func @triangle(%arg0: memref<6xf32>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c6 = arith.constant 6 : index
    scf.for %arg1 = %c0 to %c6 step %c1 {
      %0 = arith.cmpi slt, %c0, %arg1 : index
      %cst = arith.constant 0.000000e+00 : f32
      %1 = scf.if %0 -> (f32) {
        %3 = memref.load %arg0[%arg1] : memref<6xf32>
        scf.yield %3 : f32
      } else {
        scf.yield %cst : f32
      }
      %2 = scf.for %arg2 = %c0 to %arg1 step %c1 iter_args(%arg3 = %1) -> (f32) {
        %3 = memref.load %arg0[%arg2] : memref<6xf32>
        %4 = arith.subf %arg3, %3 : f32
        scf.yield %4 : f32
      }
      scf.if %0 {
        memref.store %2, %arg0[%arg1] : memref<6xf32>
      }
    }
    return
  }
  func.func @stays(%arg0: memref<?xindex>, %arg1: memref<index>, %arg2: index, %arg3: i1) {
    %c1 = arith.constant 1 : index
    %c9 = arith.constant 9 : index
    scf.for %arg4 = %c1 to %c9 step %c1 {
      scf.if %arg3 {
        memref.store %arg4, %arg0[%arg2] : memref<?xindex>
      }
    }
    scf.for %arg4 = %c1 to %c9 step %c1 {
      %0 = memref.load %arg1[] : memref<index>
      %1 = arith.addi %0, %arg4 : index
      memref.store %1, %arg0[%c1] : memref<?xindex>
    }
    return
  }
}
