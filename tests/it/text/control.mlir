module @outer attributes {my.note = "kept"} {
  func.func private @declared(i32, memref<?xf32> {llvm.noalias}) -> (f32 {my.result})
  func.func nested @"odd name"() -> (() -> ()) attributes {my.flag, no_inline}
  func.func @calls(%arg0: i32 {my.argument = 1 : i64}, %arg1: memref<?xf32>) -> (f32, i32) {
    %f = constant @declared : (i32, memref<?xf32>) -> f32
    %0 = call @declared(%arg0, %arg1) {no_inline} : (i32, memref<?xf32>) -> f32
    %1 = call_indirect %f(%arg0, %arg1) {note} : (i32, memref<?xf32>) -> f32
    %2:2 = builtin.unrealized_conversion_cast %0, %1 : f32, f32 to f32, i32
    %3 = builtin.unrealized_conversion_cast to !my.token {note}
    %sum, %overflow = arith.addui_extended %arg0, %2#1 : i32, i1
    %4 = arith.muli %sum, %arg0 overflow<nsw, nuw> : i32
    %5 = arith.addf %0, %1 fastmath<nnan,ninf> : f32
    return %2#0, %4 : f32, i32
  }
  func.func @branches(%arg0: i1, %arg1: i8) -> i8 {
    cf.assert %arg0, "must \22hold\22"
    cf.cond_br %arg0 weights([3, 1]), ^bb1(%arg1 : i8), ^bb5(%arg1 : i8)
  ^bb1(%0: i8):  // pred: ^bb0
    cf.switch %0 : i8, [
      default: ^bb2,
      255: ^bb5(%0 : i8),
      7: ^bb3
    ] {note}
  ^bb2:  // 3 preds: ^bb1, ^bb3, ^bb3
    cf.switch %arg1 : i8, [
      default: ^bb5(%arg1 : i8)]
  ^bb3:  // pred: ^bb1
    cf.cond_br %arg0, ^bb2, ^bb2
  ^bb4:  // no predecessors
    cf.br ^bb5(%arg1 : i8)
  ^bb5(%1: i8):  // 4 preds: ^bb0, ^bb1, ^bb2, ^bb4
    return %1 : i8
  }
  func.func @loops(%arg0: index, %arg1: i16, %arg2: i1) -> (f32, i16) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %cst = arith.constant 1.000000e+00 : f32
    %c1_i16 = arith.constant 1 : i16
    %alloca = memref.alloca() : memref<4xf32>
    %0:2 = scf.for %arg3 = %c0 to %c3 step %c1 iter_args(%arg4 = %cst, %arg5 = %arg1) -> (f32, i16) {
      %cst_0 = arith.constant 2.000000e+00 : f32
      scf.for unsigned %arg6 = %c1_i16 to %arg5 step %c1_i16  : i16 {
        memref.store %arg4, %alloca[%arg3] : memref<4xf32>
      } {my.unroll = 2 : i64}
      %5 = scf.if %arg2 -> (f32) {
        scf.yield %arg4 : f32
      } else {
        scf.yield %cst_0 : f32
      }
      scf.if %arg2 {
        "my.event"(%5) : (f32) -> ()
      } {note}
      scf.if %arg2 {
      } else {
      }
      scf.yield %5, %arg5 : f32, i16
    }
    %1 = scf.while (%arg3 = %c0, %arg4 = %cst) : (index, f32) -> index {
      %5 = arith.cmpi slt, %arg3, %c3 : index
      scf.condition(%5) {note} %arg3 : index
    } do {
    ^bb0(%arg3: index):
      %5 = arith.addi %arg3, %c1 : index
      scf.yield %5, %cst : index, f32
    } attributes {note}
    scf.while : () -> () {
      scf.condition(%arg2)
    } do {
      scf.yield
    }
    %2:2 = scf.parallel (%arg3, %arg4) = (%c0, %c0) to (%arg0, %c3) step (%c1, %c1) init (%cst, %arg1) -> (f32, i16) {
      scf.reduce(%cst, %c1_i16 : f32, i16) {
      ^bb0(%arg5: f32, %arg6: f32):
        %5 = arith.maximumf %arg5, %arg6 : f32
        scf.reduce.return %5 : f32
      }, {
      ^bb0(%arg5: i16, %arg6: i16):
        %5 = arith.addi %arg5, %arg6 : i16
        scf.reduce.return %5 : i16
      }
    }
    scf.parallel (%arg3) = (%c0) to (%c3) step (%c1) {
      memref.store %cst, %alloca[%arg3] : memref<4xf32>
      scf.reduce 
    } {note}
    %3 = scf.index_switch %1 {note} -> f32 
    case 2 {
      scf.yield %cst : f32
    }
    case -5 {
      scf.yield %2#0 : f32
    }
    default {
      scf.yield %0#0 : f32
    }
    scf.index_switch %arg0 
    case 0 {
      scf.yield
    }
    default {
    }
    %4 = scf.execute_region -> i16 no_inline {
      cf.br ^bb1
    ^bb1:  // pred: ^bb0
      scf.yield %2#1 : i16
    }
    scf.execute_region {
      scf.yield
    } {note}
    return %3, %4 : f32, i16
  }
  func.func @shared(%arg0: index) -> tensor<4xf32> {
    %cst = arith.constant dense<[1.000000e+00, 2.000000e+00, 3.000000e+00, 4.000000e+00]> : tensor<4xf32>
    %cst_0 = arith.constant dense<5.000000e-01> : tensor<1xf32>
    %0 = scf.forall (%arg1) in (4) shared_outs(%arg2 = %cst) -> (tensor<4xf32>) {
      scf.forall.in_parallel {
        tensor.parallel_insert_slice %cst_0 into %arg2[%arg1] [1] [1] : tensor<1xf32> into tensor<4xf32>
      }
    }
    scf.forall (%arg1, %arg2) = (1, %arg0) to (%arg0, 8) step (2, 1) {
      "my.event"(%arg1, %arg2) : (index, index) -> ()
    } {mapping = [#gpu.thread<x>, #gpu.thread<y>]}
    return %0 : tensor<4xf32>
  }
  module {
  }
}
