module {
  func.func @shared(%arg0: i8, %arg1: i8, %arg2: i8, %arg3: i8, %arg4: i1) {
    %0 = arith.muli %arg0, %arg3 : i8
    %1 = arith.muli %arg2, %arg3 : i8
    %2 = scf.for unsigned %arg5 = %arg0 to %arg1 step %arg2 iter_args(%arg6 = %0) -> (i8)  : i8 {
      vector.print %arg6 : i8
      scf.if %arg4 {
        vector.print %arg6 : i8
      }
      %3 = arith.muli %arg5, %arg5 : i8
      vector.print %3 : i8
      %4 = arith.addi %arg6, %1 : i8
      scf.yield %4 : i8
    }
    return
  }
  func.func @casts(%arg0: i8, %arg1: i8) {
    %c3_i8 = arith.constant 3 : i8
    %0 = arith.extsi %arg0 : i8 to i32
    %c1000_i32 = arith.constant 1000 : i32
    %1 = arith.muli %0, %c1000_i32 : i32
    %c3000_i32 = arith.constant 3000 : i32
    %2 = scf.for %arg2 = %arg0 to %arg1 step %c3_i8 iter_args(%arg3 = %1) -> (i32)  : i8 {
      %c1000_i32_0 = arith.constant 1000 : i32
      vector.print %arg3 : i32
      %3 = arith.extui %arg2 : i8 to i32
      %4 = arith.muli %3, %c1000_i32_0 : i32
      vector.print %4 : i32
      %5 = arith.addi %arg3, %c3000_i32 : i32
      scf.yield %5 : i32
    }
    return
  }
}
