module {
  func.func @cycles(%arg0: index, %arg1: index, %arg2: i1) -> index {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %0:2 = scf.for %arg3 = %c0 to %arg0 step %c1 iter_args(%arg4 = %arg1, %arg5 = %c0) -> (index, index) {
      %1 = scf.if %arg2 -> (index) {
        scf.yield %arg3 : index
      } else {
        scf.yield %arg1 : index
      }
      scf.yield %arg5, %1 : index, index
    } {kept}
    return %0#0 : index
  }
  func.func @while(%arg0: i8, %arg1: i8) -> i8 {
    %c1_i8 = arith.constant 1 : i8
    %0:2 = scf.while (%arg2 = %arg0) : (i8) -> (i8, i8) {
      %1 = arith.cmpi slt, %arg2, %arg1 : i8
      %2 = arith.muli %arg2, %arg2 : i8
      scf.condition(%1) %arg2, %2 : i8, i8
    } do {
    ^bb0(%arg2: i8, %arg3: i8):
      %1 = arith.addi %arg2, %c1_i8 : i8
      scf.yield %1 : i8
    }
    return %0#1 : i8
  }
  func.func @blocks(%arg0: i8, %arg1: i8) -> i8 {
    %c1_i8 = arith.constant 1 : i8
    cf.br ^bb1(%arg0 : i8)
  ^bb1(%0: i8):  // 2 preds: ^bb0, ^bb1
    %1 = arith.addi %0, %c1_i8 : i8
    cf.switch %0 : i8, [
      default: ^bb1(%1 : i8),
      9: ^bb2(%arg1 : i8),
      7: ^bb2(%0 : i8)
    ]
  ^bb2(%2: i8):  // 2 preds: ^bb1, ^bb1
    return %2 : i8
  }
  func.func private @declared(i32) -> i32
  func.func private @reads(%arg0: memref<i32>) -> i32 {
    %0 = memref.load %arg0[] : memref<i32>
    return %0 : i32
  }
  func.func @effects(%arg0: memref<i32>, %arg1: i32, %arg2: tensor<4xi32>, %arg3: tensor<1xi32>) {
    %0 = call @declared(%arg1) : (i32) -> i32
    scf.execute_region {
      memref.store %arg1, %arg0[] : memref<i32>
      scf.yield
    }
    return
  }
  func.func @a_cycle_in_a_graph_region() {
    "t.graph"() ({
      "t.end"() : () -> ()
    }) : () -> ()
    return
  }
}
