module {
  func.func @rows(%arg0: memref<5x4xi32>, %arg1: i32) -> (i32, i32) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %c5 = arith.constant 5 : index
    %c4_0 = arith.constant 4 : index
    %c2 = arith.constant 2 : index
    %c0_i32 = arith.constant 0 : i32
    %0:2 = scf.for %arg2 = %c0 to %c4_0 step %c2 iter_args(%arg3 = %arg1, %arg4 = %arg1) -> (i32, i32) {
      %3 = arith.addi %arg2, %c1 : index
      %4:4 = scf.for %arg5 = %c0 to %c4 step %c1 iter_args(%arg6 = %arg1, %arg7 = %arg4, %arg8 = %arg1, %arg9 = %c0_i32) -> (i32, i32, i32, i32) {
        %8 = memref.load %arg0[%arg2, %arg5] : memref<5x4xi32>
        %9 = arith.maxsi %arg6, %8 : i32
        %10 = arith.addi %arg7, %8 : i32
        %11 = memref.load %arg0[%3, %arg5] : memref<5x4xi32>
        %12 = arith.maxsi %arg8, %11 : i32
        %13 = arith.addi %arg9, %11 : i32
        scf.yield %9, %10, %12, %13 : i32, i32, i32, i32
      } {inner}
      %5 = arith.subi %4#0, %arg3 : i32
      %6 = arith.subi %4#2, %5 : i32
      %7 = arith.addi %4#1, %4#3 : i32
      scf.yield %6, %7 : i32, i32
    }
    %1:2 = scf.for %arg2 = %c0 to %c4 step %c1 iter_args(%arg3 = %arg1, %arg4 = %0#1) -> (i32, i32) {
      %3 = memref.load %arg0[%c4_0, %arg2] : memref<5x4xi32>
      %4 = arith.maxsi %arg3, %3 : i32
      %5 = arith.addi %arg4, %3 : i32
      scf.yield %4, %5 : i32, i32
    } {inner}
    %2 = arith.subi %1#0, %0#0 : i32
    return %2, %1#1 : i32, i32
  }
  func.func @epilogue_feeds_prologue(%arg0: memref<index>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    scf.for %arg1 = %c0 to %c4 step %c1 {
      %0 = memref.load %arg0[] : memref<index>
      %1 = scf.for %arg2 = %c0 to %c4 step %c1 iter_args(%arg3 = %0) -> (index) {
        %2 = arith.addi %arg3, %arg2 : index
        scf.yield %2 : index
      }
      memref.store %1, %arg0[] : memref<index>
    }
    return
  }
}
// line 25: 'memref.load' at 26:14 may read what 'memref.store' at 31:5 wrote, at distance (+)
// line 27: the loop holds no loop to jam
