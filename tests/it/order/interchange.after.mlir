module {
  func.func @guarded_sum(%arg0: i8, %arg1: i8, %arg2: i8) -> i8 {
    %c0_i8 = arith.constant 0 : i8
    %c1_i8 = arith.constant 1 : i8
    %c9_i8 = arith.constant 9 : i8
    %0 = arith.cmpi slt, %c0_i8, %arg0 : i8
    %1 = scf.if %0 -> (i8) {
      %2 = scf.for unsigned %arg3 = %c0_i8 to %c9_i8 step %arg1 iter_args(%arg4 = %arg2) -> (i8)  : i8 {
        %3 = scf.for %arg5 = %c0_i8 to %arg0 step %c1_i8 iter_args(%arg6 = %arg4) -> (i8)  : i8 {
          %4 = arith.muli %arg5, %arg5 : i8
          %5 = arith.xori %4, %arg3 : i8
          %6 = arith.addi %arg6, %5 : i8
          scf.yield %6 : i8
        } {rows}
        scf.yield %3 : i8
      } {columns}
      scf.yield %2 : i8
    } else {
      scf.yield %arg2 : i8
    }
    return %1 : i8
  }
  func.func @triangle(%arg0: memref<8x8xindex>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    scf.for %arg1 = %c1 to %c8 step %c1 {
      scf.for %arg2 = %c0 to %arg1 step %c1 {
        %0 = memref.load %arg0[%arg1, %arg2] : memref<8x8xindex>
        memref.store %0, %arg0[%arg2, %arg1] : memref<8x8xindex>
      }
    }
    return
  }
  func.func @skewed(%arg0: memref<8x8xi32>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c7 = arith.constant 7 : index
    scf.for %arg1 = %c0 to %c7 step %c1 {
      scf.for %arg2 = %c0 to %c7 step %c1 {
        %0 = arith.addi %arg1, %c1 : index
        %1 = arith.addi %arg2, %c1 : index
        %2 = memref.load %arg0[%arg1, %1] : memref<8x8xi32>
        memref.store %2, %arg0[%0, %arg2] : memref<8x8xi32>
      }
    } {skewed}
    return
  }
  func.func @strict_floats(%arg0: memref<4x4xf32>, %arg1: f32) -> f32 {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %0 = scf.for %arg2 = %c0 to %c4 step %c1 iter_args(%arg3 = %arg1) -> (f32) {
      %1 = scf.for %arg4 = %c0 to %c4 step %c1 iter_args(%arg5 = %arg3) -> (f32) {
        %2 = memref.load %arg0[%arg2, %arg4] : memref<4x4xf32>
        %3 = arith.addf %arg5, %2 : f32
        scf.yield %3 : f32
      }
      scf.yield %1 : f32
    }
    return %0 : f32
  }
}
// line 36: 'memref.load' at 40:15 may read what 'memref.store' at 41:7 wrote, at distance (1, -1)
// line 51: iter_arg #0 is a float reduction without 'fastmath<reassoc>'
