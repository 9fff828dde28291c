func.func @narrow(%lower: i8, %upper: i8, %start: i8) -> (i8, i8) {
  %c3 = arith.constant 3 : i8
  %r:2 = scf.for unsigned %i = %lower to %upper step %c3
      iter_args(%rest = %start, %least = %start) -> (i8, i8) : i8 {
    %next = arith.subi %rest, %i overflow<nsw> : i8
    %lesser = arith.minsi %i, %least : i8
    scf.yield %next, %lesser : i8, i8
  } {kept}
  return %r#0, %r#1 : i8, i8
}

// The range may cross the sign of `index`.
func.func @unsigned_index(%lower: index, %upper: index) -> index {
  %c2 = arith.constant 2 : index
  %sum = scf.for unsigned %i = %lower to %upper step %c2 iter_args(%acc = %c2) -> index {
    %next = arith.addi %acc, %i : index
    scf.yield %next : index
  }
  return %sum : index
}

// Each trip of the outer loop has a buffer of its own.
func.func @scratch(%a: memref<4xindex>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.for %i = %c0 to %c4 step %c1 {
    %last = memref.alloca() : memref<index>
    scf.for %j = %i to %c4 step %c1 {
      memref.store %j, %last[] : memref<index>
    }
    %item = memref.load %last[] : memref<index>
    memref.store %item, %a[%i] : memref<4xindex>
  }
  scf.for %i = %c0 to %c4 step %c1 {
    vector.print %i : index
  }
  return
}
