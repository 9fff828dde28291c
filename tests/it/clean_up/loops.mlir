func.func @no_trip_and_one_trip(%n: i8, %x: i8) -> (i8, i8, i8) {
  %c1 = arith.constant 1 : i8
  %c100 = arith.constant 100 : i8
  %minus100 = arith.constant -100 : i8
  %none = scf.for %i = %c100 to %minus100 step %c1 iter_args(%a = %x) -> i8 : i8 {
    scf.yield %i : i8
  }
  %end = arith.addi %n, %c1 overflow<nsw> : i8
  %one = scf.for %i = %n to %end step %c1 iter_args(%a = %x) -> i8 : i8 {
    %next = arith.muli %a, %i : i8
    scf.yield %next : i8
  }
  %many = scf.for unsigned %i = %c100 to %minus100 step %c1 iter_args(%a = %x) -> i8 : i8 {
    scf.yield %i : i8
  }
  return %none, %one, %many : i8, i8, i8
}

func.func @iter_args(%n: index, %x: index, %y: index) -> (index, index, index, index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r:7 = scf.for %i = %c0 to %n step %c1
      iter_args(%ping = %x, %pong = %x, %sum = %y, %twin = %y, %left = %x, %right = %y, %unused = %y)
      -> (index, index, index, index, index, index, index) {
    %next = arith.addi %twin, %pong : index
    %wasted = arith.muli %unused, %i : index
    scf.yield %pong, %ping, %next, %next, %right, %left, %wasted : index, index, index, index, index, index, index
  }
  return %r#0, %r#2, %r#3, %r#4, %r#5 : index, index, index, index, index
}

func.func @an_outer_yield_needs_a_trip(%n: index, %x: i32, %y: i32) -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c9 = arith.constant 9 : index
  %surely = scf.for %i = %c0 to %c9 step %c1 iter_args(%a = %x) -> i32 { scf.yield %y : i32 }
  %maybe = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x) -> i32 { scf.yield %y : i32 }
  return %surely, %maybe : i32, i32
}

func.func @while_never_repeats(%x: i32) -> i32 {
  %false = arith.constant false
  %r = scf.while (%a = %x) : (i32) -> i32 {
    %square = arith.muli %a, %a : i32
    scf.condition(%false) %square : i32
  } do {
  ^bb0(%b: i32):
    scf.yield %b : i32
  }
  return %r : i32
}

func.func @while_carries_too_much(%x: i8, %limit: i8) -> (i8, i8, i1) {
  %c1 = arith.constant 1 : i8
  %r:4 = scf.while (%i = %x, %end = %limit, %unused = %x) : (i8, i8, i8) -> (i8, i8, i8, i1) {
    %goes_on = arith.cmpi slt, %i, %end : i8
    scf.condition(%goes_on) %i, %i, %end, %goes_on : i8, i8, i8, i1
  } do {
  ^bb0(%j: i8, %twin: i8, %last: i8, %went_on: i1):
    %is_done = arith.cmpi sge, %twin, %last : i8
    vector.print %is_done : i1
    vector.print %went_on : i1
    %next = arith.addi %j, %c1 : i8
    scf.yield %next, %last, %twin : i8, i8, i8
  }
  return %r#1, %r#2, %r#3 : i8, i8, i1
}

func.func @parallel_dimensions(%m: memref<4x4xindex>, %n: index, %x: index) -> (index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  scf.parallel (%i, %j) = (%c3, %c0) to (%c4, %c4) step (%c1, %c1) {
    memref.store %x, %m[%i, %j] : memref<4x4xindex>
  } {kept}
  %once = scf.parallel (%i) = (%c3) to (%c4) step (%c3) init (%x) -> index {
    scf.reduce(%i : index) {
    ^bb0(%a: index, %b: index):
      %product = arith.muli %a, %b : index
      scf.reduce.return %product : index
    }
  }
  %never = scf.parallel (%i, %j) = (%c0, %n) to (%c4, %n) step (%c1, %c1) init (%x) -> index {
    scf.reduce(%i : index) {
    ^bb0(%a: index, %b: index):
      scf.reduce.return %b : index
    }
  }
  return %once, %never : index, index
}

// The second nest stays: its inner step may be 0 where the outer loop has no trips.
func.func @parallel_nests(%m: memref<4x4xindex>, %n: index, %step: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    scf.parallel (%j) = (%c0) to (%c4) step (%c1) {
      memref.store %i, %m[%i, %j] : memref<4x4xindex>
    }
  }
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    scf.parallel (%j) = (%c0) to (%c4) step (%step) {
      memref.store %j, %m[%i, %j] : memref<4x4xindex>
    }
  }
  return
}

func.func @forall_once(%t: tensor<4xi32>, %s: tensor<1xi32>) -> tensor<4xi32> {
  %r = scf.forall (%i) = (2) to (3) step (5) shared_outs(%o = %t) -> tensor<4xi32> {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [1] [1] : tensor<1xi32> into tensor<4xi32>
      tensor.parallel_insert_slice %s into %o[0] [1] [1] : tensor<1xi32> into tensor<4xi32>
    }
  }
  return %r : tensor<4xi32>
}

func.func @forall_outputs(%t: tensor<4xi32>, %u: tensor<4xi32>) -> (tensor<4xi32>, tensor<4xi32>) {
  %c4 = arith.constant 4 : index
  %r:3 = scf.forall (%i, %j) in (%c4, 1) shared_outs(%read = %t, %unused = %t, %written = %u)
      -> (tensor<4xi32>, tensor<4xi32>, tensor<4xi32>) {
    %s = tensor.extract_slice %read[%j] [1] [1] : tensor<4xi32> to tensor<1xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %unused[%i] [1] [1] : tensor<1xi32> into tensor<4xi32>
      tensor.parallel_insert_slice %s into %written[%i] [1] [1] : tensor<1xi32> into tensor<4xi32>
    }
  }
  return %r#0, %r#2 : tensor<4xi32>, tensor<4xi32>
}

func.func @forall_mapped(%x: index) {
  scf.forall (%i) in (1) {
    vector.print %i : index
  } {mapping = [#gpu.thread<x>]}
  return
}

func.func @forall_casts(%t: tensor<4xi32>, %s: tensor<1xi32>) -> tensor<4xi32> {
  %dynamic = tensor.cast %t : tensor<4xi32> to tensor<?xi32>
  %r = scf.forall (%i) in (2) shared_outs(%o = %dynamic) -> tensor<?xi32> {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [1] [1] : tensor<1xi32> into tensor<?xi32>
    }
  }
  %static = tensor.cast %r : tensor<?xi32> to tensor<4xi32>
  return %static : tensor<4xi32>
}

// As a number, the offset would make the op invalid, though it may never run.
func.func @an_offset_out_of_bounds(%t: tensor<4xi32>, %s: tensor<1xi32>, %c: i1) -> tensor<1xi32> {
  %c4 = arith.constant 4 : index
  %r = scf.if %c -> tensor<1xi32> {
    %part = tensor.extract_slice %t[%c4] [1] [1] : tensor<4xi32> to tensor<1xi32>
    scf.yield %part : tensor<1xi32>
  } else {
    scf.yield %s : tensor<1xi32>
  }
  return %r : tensor<1xi32>
}

func.func @while_ends_with_a_branch(%x: i8, %limit: i8) -> (i8, i8) {
  %c1 = arith.constant 1 : i8
  %r:3 = scf.while (%i = %x, %sum = %x) : (i8, i8) -> (i8, i8, i8) {
    %goes_on = arith.cmpi slt, %i, %limit : i8
    %next = scf.if %goes_on -> i8 {
      %more = arith.addi %i, %c1 : i8
      scf.yield %more : i8
    } else {
      scf.yield %sum : i8
    }
    scf.condition(%goes_on) %next, %next, %sum : i8, i8, i8
  } do {
  ^bb0(%j: i8, %twin: i8, %partial: i8):
    %total = arith.addi %partial, %twin : i8
    scf.yield %j, %total : i8, i8
  }
  return %r#1, %r#2 : i8, i8
}
