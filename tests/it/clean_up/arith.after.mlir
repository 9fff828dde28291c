module {
  func.func @constants_merge_and_rise(%arg0: i1) -> i32 {
    %c5_i32 = arith.constant 5 : i32
    "t.first"() : () -> ()
    scf.if %arg0 {
      vector.print %c5_i32 : i32
    }
    return %c5_i32 : i32
  }
  func.func @offsets(%arg0: i8) -> (i8, i8, i8, i8, i8) {
    %c-59_i8 = arith.constant -59 : i8
    %c103_i8 = arith.constant 103 : i8
    %c-56_i8 = arith.constant -56 : i8
    %c-97_i8 = arith.constant -97 : i8
    %0 = arith.addi %arg0, %c103_i8 overflow<nsw> : i8
    %1 = arith.addi %arg0, %c-56_i8 : i8
    %2 = arith.subi %c-97_i8, %arg0 : i8
    %3 = arith.addi %arg0, %c-59_i8 : i8
    return %0, %1, %arg0, %2, %3 : i8, i8, i8, i8, i8
  }
  func.func @associative(%arg0: i8) -> (i8, i8, i8) {
    %c52_i8 = arith.constant 52 : i8
    %c44_i8 = arith.constant 44 : i8
    %c2_i8 = arith.constant 2 : i8
    %0 = arith.muli %arg0, %c44_i8 : i8
    %1 = arith.andi %arg0, %c2_i8 : i8
    %2 = arith.xori %arg0, %c52_i8 : i8
    return %0, %1, %2 : i8, i8, i8
  }
  func.func @casts(%arg0: i8) -> (i64, i64, i16, i4, i8) {
    %0 = arith.extsi %arg0 : i8 to i32
    %1 = arith.extui %arg0 : i8 to i64
    %2 = arith.extui %0 : i32 to i64
    %3 = arith.extsi %arg0 : i8 to i16
    %4 = arith.trunci %arg0 : i8 to i4
    %5 = arith.extsi %4 : i4 to i8
    return %1, %2, %3, %4, %5 : i64, i64, i16, i4, i8
  }
  func.func @conditions(%arg0: i1, %arg1: i32, %arg2: i32) -> (i1, i32, i32, i32) {
    %c1_i32 = arith.constant 1 : i32
    %0 = arith.cmpi ule, %arg1, %c1_i32 : i32
    %1 = arith.select %arg0, %arg2, %arg1 : i32
    %2 = arith.select %arg0, %arg2, %c1_i32 : i32
    %3 = arith.extui %arg0 : i1 to i32
    return %0, %1, %2, %3 : i1, i32, i32, i32
  }
  func.func @only_freed(%arg0: i1) {
    return
  }
  func.func @a_cycle_in_a_graph_region() {
    "t.graph"() ({
      %c2_i32 = arith.constant 2 : i32
      %0 = arith.addi %0, %c2_i32 : i32
      %1 = arith.addi %0, %c2_i32 : i32
      "t.use"(%1) : (i32) -> ()
    }) : () -> ()
    return
  }
}
