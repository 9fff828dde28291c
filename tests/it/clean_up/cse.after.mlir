module {
  func.func @scopes(%arg0: i1, %arg1: i32, %arg2: i32) -> (i32, i32, i32) {
    %0 = arith.addi %arg1, %arg2 : i32
    %1 = scf.if %arg0 -> (i32) {
      %4 = arith.muli %0, %arg2 : i32
      scf.yield %4 : i32
    } else {
      %4 = arith.muli %0, %arg2 : i32
      scf.yield %4 : i32
    }
    %2 = arith.muli %0, %arg2 : i32
    %3 = arith.addi %arg1, %arg2 overflow<nsw> : i32
    return %1, %2, %3 : i32, i32, i32
  }
  func.func @blocks(%arg0: i1, %arg1: i32) -> i32 {
    cf.br ^bb2
  ^bb1:  // 2 preds: ^bb2, ^bb3
    %0 = arith.addi %1, %arg1 : i32
    return %0 : i32
  ^bb2:  // pred: ^bb0
    %1 = arith.muli %arg1, %arg1 : i32
    cf.cond_br %arg0, ^bb3, ^bb1
  ^bb3:  // pred: ^bb2
    %2 = arith.addi %1, %arg1 : i32
    vector.print %2 : i32
    cf.br ^bb1
  }
  func.func @loads(%arg0: memref<i32>, %arg1: memref<i32>, %arg2: i1, %arg3: index) -> i32 {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %0 = memref.load %arg0[] : memref<i32>
    scf.for %arg4 = %c0 to %arg3 step %c1 {
      vector.print %0 : i32
    }
    scf.if %arg2 {
      memref.store %0, %arg1[] : memref<i32>
    } else {
      vector.print %0 : i32
    }
    %1 = memref.load %arg0[] : memref<i32>
    scf.for %arg4 = %c0 to %arg3 step %c1 {
      %2 = memref.load %arg0[] : memref<i32>
      %3 = arith.addi %2, %1 : i32
      memref.store %3, %arg0[] : memref<i32>
    }
    return %0 : i32
  }
  func.func @loops(%arg0: index, %arg1: index) -> (index, index, index, index) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %0 = scf.for %arg2 = %c0 to %arg0 step %c1 iter_args(%arg3 = %arg1) -> (index) {
      %3 = arith.subi %arg3, %arg2 : index
      scf.yield %3 : index
    }
    %1 = scf.for %arg2 = %c0 to %arg0 step %c1 iter_args(%arg3 = %arg1) -> (index) {
      %3 = arith.subi %arg2, %arg3 : index
      scf.yield %3 : index
    }
    %2 = scf.for unsigned %arg2 = %c0 to %arg0 step %c1 iter_args(%arg3 = %arg1) -> (index) {
      %3 = arith.subi %arg3, %arg2 : index
      scf.yield %3 : index
    }
    return %0, %1, %0, %2 : index, index, index, index
  }
  func.func private @square(%arg0: i32) -> i32 {
    %0 = arith.muli %arg0, %arg0 : i32
    return %0 : i32
  }
  func.func @calls_and_allocations(%arg0: i32) -> (memref<i32>, memref<i32>) {
    %0 = call @square(%arg0) : (i32) -> i32
    %alloc = memref.alloc() : memref<i32>
    %alloc_0 = memref.alloc() : memref<i32>
    memref.store %0, %alloc[] : memref<i32>
    memref.store %0, %alloc_0[] : memref<i32>
    return %alloc, %alloc_0 : memref<i32>, memref<i32>
  }
  func.func @an_unknown_op_may_be_isolated() -> i32 {
    %c1_i32 = arith.constant 1 : i32
    "t.region"() ({
      %c1_i32_0 = arith.constant 1 : i32
      "t.use"(%c1_i32_0) : (i32) -> ()
    }) : () -> ()
    return %c1_i32 : i32
  }
}
