// The outer loop may be empty, and the step of the inner one may then be 0.
func.func @guarded_sum(%n: i8, %step: i8, %start: i8) -> i8 {
  %c0 = arith.constant 0 : i8
  %c1 = arith.constant 1 : i8
  %c9 = arith.constant 9 : i8
  %sum = scf.for %i = %c0 to %n step %c1 iter_args(%outer = %start) -> i8 : i8 {
    %square = arith.muli %i, %i : i8
    %row = scf.for unsigned %j = %c0 to %c9 step %step iter_args(%acc = %outer) -> i8 : i8 {
      %item = arith.xori %square, %j : i8
      %next = arith.addi %acc, %item overflow<nsw> : i8
      scf.yield %next : i8
    } {columns}
    scf.yield %row : i8
  } {rows}
  return %sum : i8
}

func.func @triangle(%a: memref<8x8xindex>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  scf.for %i = %c0 to %c8 step %c1 {
    %past = arith.addi %i, %c1 : index
    scf.for %j = %past to %c8 step %c1 {
      %item = memref.load %a[%j, %i] : memref<8x8xindex>
      memref.store %item, %a[%i, %j] : memref<8x8xindex>
    }
  }
  return
}

func.func @skewed(%a: memref<8x8xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c7 = arith.constant 7 : index
  scf.for %i = %c0 to %c7 step %c1 {
    scf.for %j = %c0 to %c7 step %c1 {
      %below = arith.addi %i, %c1 : index
      %right = arith.addi %j, %c1 : index
      %item = memref.load %a[%i, %right] : memref<8x8xi32>
      memref.store %item, %a[%below, %j] : memref<8x8xi32>
    }
  } {skewed}
  return
}

func.func @strict_floats(%a: memref<4x4xf32>, %start: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %sum = scf.for %i = %c0 to %c4 step %c1 iter_args(%outer = %start) -> f32 {
    %row = scf.for %j = %c0 to %c4 step %c1 iter_args(%acc = %outer) -> f32 {
      %item = memref.load %a[%i, %j] : memref<4x4xf32>
      %next = arith.addf %acc, %item : f32
      scf.yield %next : f32
    }
    scf.yield %row : f32
  }
  return %sum : f32
}
