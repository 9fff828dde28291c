// The hash takes the rows in turn; the total passes through the inner loop, and is split.
func.func @rows(%a: memref<5x4xi32>, %start: i32) -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c5 = arith.constant 5 : index
  %r:2 = scf.for %i = %c0 to %c5 step %c1 iter_args(%hash = %start, %total = %start) -> (i32, i32) {
    %s:2 = scf.for %j = %c0 to %c4 step %c1 iter_args(%most = %start, %acc = %total) -> (i32, i32) {
      %item = memref.load %a[%i, %j] : memref<5x4xi32>
      %greater = arith.maxsi %most, %item : i32
      %next = arith.addi %acc, %item : i32
      scf.yield %greater, %next : i32, i32
    } {inner}
    %mixed = arith.subi %s#0, %hash : i32
    scf.yield %mixed, %s#1 : i32, i32
  }
  return %r#0, %r#1 : i32, i32
}

// The next row starts from what this one stores after its inner loop.
func.func @epilogue_feeds_prologue(%cell: memref<index>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.for %i = %c0 to %c4 step %c1 {
    %start = memref.load %cell[] : memref<index>
    %sum = scf.for %j = %c0 to %c4 step %c1 iter_args(%acc = %start) -> index {
      %next = arith.addi %acc, %j : index
      scf.yield %next : index
    }
    memref.store %sum, %cell[] : memref<index>
  }
  return
}
