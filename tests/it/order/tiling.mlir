func.func @run_time(%a: memref<?x?xindex>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %a, %c0 : memref<?x?xindex>
  scf.for %i = %c0 to %n step %c1 {
    %m = memref.dim %a, %c1 : memref<?x?xindex>
    scf.for %j = %c0 to %m step %c1 {
      memref.store %j, %a[%i, %j] : memref<?x?xindex>
    }
  }
  return
}

func.func @triangle(%a: memref<10x10xindex>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c10 = arith.constant 10 : index
  scf.for %i = %c0 to %c10 step %c1 {
    scf.for %j = %c0 to %i step %c1 {
      memref.store %j, %a[%i, %j] : memref<10x10xindex>
    }
  }
  return
}

// One loop keeps its order, so any carried value will do.
func.func @near_the_maximum(%lower: i8, %upper: i8) -> i8 {
  %c3 = arith.constant 3 : i8
  %hash = scf.for unsigned %i = %lower to %upper step %c3 iter_args(%acc = %c3) -> i8 : i8 {
    %scaled = arith.muli %acc, %c3 : i8
    %next = arith.addi %scaled, %i : i8
    scf.yield %next : i8
  }
  return %hash : i8
}

func.func @may_alias(%a: memref<8x8xi32>, %b: memref<8x8xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  scf.for %i = %c0 to %c8 step %c1 {
    scf.for %j = %c0 to %c8 step %c1 {
      %item = memref.load %a[%j, %i] : memref<8x8xi32>
      memref.store %item, %b[%i, %j] : memref<8x8xi32>
    }
  }
  return
}
