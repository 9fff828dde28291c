module {
  func.func @any_count(%arg0: i8, %arg1: i8, %arg2: memref<256xi32>, %arg3: i32) -> (i32, i32) {
    %c3_i8 = arith.constant 3 : i8
    %c1_i8 = arith.constant 1 : i8
    %0 = arith.maxui %arg1, %arg0 : i8
    %1 = arith.subi %0, %arg0 : i8
    %2 = arith.ceildivui %1, %c3_i8 : i8
    %3 = arith.cmpi slt, %c1_i8, %2 : i8
    %4 = arith.addi %arg0, %c3_i8 : i8
    %c6_i8 = arith.constant 6 : i8
    %5 = arith.addi %arg0, %c6_i8 : i8
    %6:2 = scf.if %3 -> (i32, i32) {
      %7 = arith.index_castui %arg0 : i8 to index
      %8 = memref.load %arg2[%7] : memref<256xi32>
      %9 = arith.index_castui %4 : i8 to index
      %10 = memref.load %arg2[%9] : memref<256xi32>
      %11:4 = scf.for unsigned %arg4 = %5 to %arg1 step %c3_i8 iter_args(%arg5 = %arg3, %arg6 = %arg3, %arg7 = %10, %arg8 = %8) -> (i32, i32, i32, i32)  : i8 {
        %16 = arith.index_castui %arg4 : i8 to index
        %17 = memref.load %arg2[%16] : memref<256xi32>
        %18 = arith.muli %arg8, %arg6 : i32
        %19 = arith.addi %arg5, %18 : i32
        scf.yield %19, %arg8, %17, %arg7 : i32, i32, i32, i32
      } {tag}
      %12 = arith.muli %11#3, %11#1 : i32
      %13 = arith.addi %11#0, %12 : i32
      %14 = arith.muli %11#2, %11#3 : i32
      %15 = arith.addi %13, %14 : i32
      scf.yield %15, %11#2 : i32, i32
    } else {
      %7:2 = scf.for unsigned %arg4 = %arg0 to %arg1 step %c3_i8 iter_args(%arg5 = %arg3, %arg6 = %arg3) -> (i32, i32)  : i8 {
        %8 = arith.index_castui %arg4 : i8 to index
        %9 = memref.load %arg2[%8] : memref<256xi32>
        %10 = arith.muli %9, %arg6 : i32
        %11 = arith.addi %arg5, %10 : i32
        scf.yield %11, %9 : i32, i32
      } {tag}
      scf.yield %7#0, %7#1 : i32, i32
    }
    return %6#0, %6#1 : i32, i32
  }
  func.func @recurrence(%arg0: memref<16xi32>) {
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index
    %c16 = arith.constant 16 : index
    %c4 = arith.constant 4 : index
    %c5 = arith.constant 5 : index
    %c2_0 = arith.constant 2 : index
    %c14 = arith.constant 14 : index
    %c15 = arith.constant 15 : index
    %0 = arith.subi %c3, %c3 : index
    %1 = memref.load %arg0[%0] : memref<16xi32>
    %2 = arith.subi %c4, %c3 : index
    %3 = memref.load %arg0[%2] : memref<16xi32>
    %4:2 = scf.for %arg1 = %c5 to %c16 step %c1 iter_args(%arg2 = %3, %arg3 = %1) -> (i32, i32) {
      %11 = arith.subi %arg1, %c3 : index
      %12 = memref.load %arg0[%11] : memref<16xi32>
      %13 = arith.subi %arg1, %c2_0 : index
      %14 = arith.subi %13, %c2 : index
      %15 = memref.load %arg0[%14] : memref<16xi32>
      %16 = arith.addi %15, %arg3 : i32
      memref.store %16, %arg0[%13] : memref<16xi32>
      scf.yield %12, %arg2 : i32, i32
    }
    %5 = arith.subi %c14, %c2 : index
    %6 = memref.load %arg0[%5] : memref<16xi32>
    %7 = arith.addi %6, %4#1 : i32
    memref.store %7, %arg0[%c14] : memref<16xi32>
    %8 = arith.subi %c15, %c2 : index
    %9 = memref.load %arg0[%8] : memref<16xi32>
    %10 = arith.addi %9, %4#0 : i32
    memref.store %10, %arg0[%c15] : memref<16xi32>
    return
  }
}
