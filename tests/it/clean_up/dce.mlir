func.func @cycles(%n: index, %x: index, %c: i1) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r:4 = scf.for %i = %c0 to %n step %c1 iter_args(%ping = %x, %pong = %n, %last = %x, %feeds = %c0)
      -> (index, index, index, index) {
    %inner = scf.for %j = %c0 to %n step %c1 iter_args(%a = %pong) -> index {
      %product = arith.muli %a, %j : index
      scf.yield %product : index
    }
    %s:2 = scf.if %c -> (index, index) {
      scf.yield %inner, %i : index, index
    } else {
      scf.yield %ping, %x : index, index
    }
    scf.yield %s#0, %ping, %feeds, %s#1 : index, index, index, index
  } {kept}
  return %r#2 : index
}

func.func @while(%x: i8, %limit: i8) -> i8 {
  %c1 = arith.constant 1 : i8
  %r:3 = scf.while (%dead = %x, %i = %x) : (i8, i8) -> (i8, i8, i8) {
    %goes_on = arith.cmpi slt, %i, %limit : i8
    %square = arith.muli %i, %i : i8
    scf.condition(%goes_on) %i, %dead, %square : i8, i8, i8
  } do {
  ^bb0(%j: i8, %dead_too: i8, %unread: i8):
    %next = arith.addi %j, %c1 : i8
    %wasted = arith.addi %dead_too, %unread : i8
    scf.yield %wasted, %next : i8, i8
  }
  return %r#2 : i8
}

func.func @blocks(%x: i8, %limit: i8) -> i8 {
  %c1 = arith.constant 1 : i8
  cf.br ^head(%x, %x : i8, i8)
^unreachable:
  vector.print %x : i8
  cf.br ^unreachable
^head(%dead: i8, %i: i8):
  %next = arith.addi %i, %c1 : i8
  %wasted = arith.muli %dead, %i : i8
  cf.switch %i : i8, [default: ^head(%wasted, %next : i8, i8), 9: ^end(%wasted, %limit : i8, i8), 7: ^end(%x, %i : i8, i8)]
^end(%unused: i8, %r: i8):
  return %r : i8
}

func.func private @declared(i32) -> i32

func.func private @reads(%m: memref<i32>) -> i32 {
  %x = memref.load %m[] : memref<i32>
  return %x : i32
}

func.func @effects(%m: memref<i32>, %x: i32, %t: tensor<4xi32>, %s: tensor<1xi32>) {
  %gone = call @reads(%m) : (memref<i32>) -> i32
  %kept = call @declared(%x) : (i32) -> i32
  %unused = memref.alloc() : memref<i32>
  %filled = scf.forall (%i) in (4) shared_outs(%o = %t) -> tensor<4xi32> {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [1] [1] : tensor<1xi32> into tensor<4xi32>
    }
  }
  %r = scf.execute_region -> i32 {
    memref.store %x, %m[] : memref<i32>
    scf.yield %x : i32
  }
  return
}

func.func @a_cycle_in_a_graph_region() {
  "t.graph"() ({
    %a = arith.addi %b, %b : i32
    %b = arith.addi %a, %a : i32
    "t.end"() : () -> ()
  }) : () -> ()
  return
}
