module {
  func.func @constant(%arg0: i32) -> (i32, i32) {
    %0 = arith.muli %arg0, %arg0 : i32
    return %0, %0 : i32, i32
  }
  func.func @results(%arg0: i1, %arg1: i32, %arg2: i32) -> (i32, i32, i32, i32, i1) {
    %0 = arith.select %arg0, %arg2, %arg1 : i32
    %1 = scf.if %arg0 -> (i32) {
      scf.yield %arg2 : i32
    } else {
      %2 = arith.divsi %arg1, %arg2 : i32
      scf.yield %2 : i32
    }
    return %arg1, %0, %1, %1, %arg0 : i32, i32, i32, i32, i1
  }
  func.func @adjacent(%arg0: i1, %arg1: i32, %arg2: i32) -> (i32, i32) {
    %0:2 = scf.if %arg0 -> (i32, i32) {
      %1 = arith.divsi %arg1, %arg2 : i32
      scf.yield %1, %1 : i32, i32
    } else {
      vector.print %arg2 : i32
      %1 = arith.remsi %arg1, %arg2 : i32
      scf.yield %arg2, %1 : i32, i32
    }
    return %0#0, %0#1 : i32, i32
  }
  func.func @nested(%arg0: i32, %arg1: i32) -> i32 {
    %c32_i32 = arith.constant 32 : i32
    %false = arith.constant false
    %0 = arith.cmpi ult, %arg1, %c32_i32 : i32
    %1 = arith.shli %arg0, %arg1 : i32
    %2 = arith.cmpi sgt, %1, %c32_i32 : i32
    %3 = arith.select %0, %2, %false : i1
    %4 = scf.if %3 -> (i32) {
      %5 = arith.divsi %arg0, %1 : i32
      scf.yield %5 : i32
    } else {
      scf.yield %arg0 : i32
    }
    return %4 : i32
  }
  func.func @nested_with_two_elses(%arg0: i1, %arg1: i1, %arg2: i32, %arg3: i32) -> i32 {
    %0 = scf.if %arg0 -> (i32) {
      %1 = scf.if %arg1 -> (i32) {
        %2 = arith.divsi %arg2, %arg3 : i32
        scf.yield %2 : i32
      } else {
        scf.yield %arg3 : i32
      }
      scf.yield %1 : i32
    } else {
      scf.yield %arg2 : i32
    }
    return %0 : i32
  }
  func.func @execute_region(%arg0: i1, %arg1: i32) -> (i32, i32) {
    cf.cond_br %arg0, ^bb1, ^bb2(%arg1 : i32)
  ^bb1:  // pred: ^bb0
    %0 = arith.muli %arg1, %arg1 : i32
    cf.br ^bb2(%0 : i32)
  ^bb2(%1: i32):  // 2 preds: ^bb0, ^bb1
    scf.execute_region no_inline {
      vector.print %1 : i32
      scf.yield
    }
    return %1, %arg1 : i32, i32
  }
  func.func @blocks(%arg0: i1, %arg1: i32, %arg2: i32) -> i32 {
    %0 = arith.select %arg0, %arg1, %arg2 : i32
    return %0 : i32
  }
}
