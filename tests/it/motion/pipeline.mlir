// Too few trips to fill three stages take the other branch.
func.func @any_count(%lb: i8, %ub: i8, %in: memref<256xi32>, %x: i32) -> (i32, i32) {
  %step = arith.constant 3 : i8
  %r:2 = scf.for unsigned %i = %lb to %ub step %step iter_args(%sum = %x, %last = %x) -> (i32, i32) : i8 {
    %at = arith.index_castui %i : i8 to index
    %v = memref.load %in[%at] : memref<256xi32>
    %p = arith.muli %v, %last : i32
    %s = arith.addi %sum, %p : i32
    scf.yield %s, %v : i32, i32
  } {tag}
  return %r#0, %r#1 : i32, i32
}

// The load three trips behind the store can run two trips early; the one two trips behind cannot.
func.func @recurrence(%m: memref<16xi32>) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c16 = arith.constant 16 : index
  scf.for %i = %c3 to %c16 step %c1 {
    %near_at = arith.subi %i, %c2 : index
    %near = memref.load %m[%near_at] : memref<16xi32>
    %far_at = arith.subi %i, %c3 : index
    %far = memref.load %m[%far_at] : memref<16xi32>
    %sum = arith.addi %near, %far : i32
    memref.store %sum, %m[%i] : memref<16xi32>
  }
  return
}
