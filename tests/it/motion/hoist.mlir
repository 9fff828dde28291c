// Pure ops leave the whole nest. The load and the division leave each loop under a test that it runs.
func.func @nest(%n: index, %m: index, %d: i32, %in: memref<i32>) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %d) -> i32 {
    %s = scf.for %j = %c0 to %m step %c1 iter_args(%b = %a) -> i32 {
      %square = arith.muli %d, %d : i32
      %x = memref.load %in[] : memref<i32>
      %q = arith.divui %square, %x : i32
      %sum = arith.addi %b, %q : i32
      scf.yield %sum : i32
    }
    scf.yield %s : i32
  }
  return %r : i32
}

// Only the load that no store reaches leaves, and a loop that surely runs needs no test.
func.func @stores(%m: memref<8xi32>, %other: memref<i32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  scf.for %i = %c1 to %c8 step %c1 {
    %before = memref.load %m[%c0] : memref<8xi32>
    %inside = memref.load %m[%c1] : memref<8xi32>
    %aliased = memref.load %other[] : memref<i32>
    %x = arith.addi %before, %inside : i32
    %y = arith.addi %x, %aliased : i32
    memref.store %y, %m[%i] : memref<8xi32>
  }
  return
}

// The division stays behind the assertion that makes it safe; the allocation is one for each trip.
func.func @stays(%d: i32, %ok: i1) {
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  scf.for %i = %c1 to %c8 step %c1 {
    cf.assert %ok, "the divisor is not zero"
    %q = arith.remsi %d, %d : i32
    %cell = memref.alloc() : memref<i32>
    memref.store %q, %cell[] : memref<i32>
    vector.print %q : i32
  }
  return
}

// The first region of a `while` surely runs, and the second may not.
func.func @while(%x: i8, %d: i8) -> i8 {
  %r = scf.while (%a = %x) : (i8) -> i8 {
    %limit = arith.remui %x, %d : i8
    %go = arith.cmpi ugt, %a, %limit : i8
    scf.condition(%go) %a : i8
  } do {
  ^bb0(%a: i8):
    %one = arith.constant 1 : i8
    %also_one = arith.divui %x, %x : i8
    %less = arith.muli %one, %also_one : i8
    %next = arith.subi %a, %less : i8
    scf.yield %next : i8
  }
  return %r : i8
}

func.func @parallel(%n: index, %m: index, %d: index, %out: memref<?x?xindex>) {
  %c1 = arith.constant 1 : index
  scf.parallel (%i, %j) = (%c1, %c1) to (%n, %m) step (%c1, %c1) {
    %q = arith.divui %n, %d : index
    memref.store %q, %out[%i, %j] : memref<?x?xindex>
  }
  scf.forall (%i) in (%n) {
    %q = arith.divui %m, %n : index
    memref.store %q, %out[%i, %c1] : memref<?x?xindex>
  }
  return
}
