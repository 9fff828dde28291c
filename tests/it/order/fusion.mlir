// The load between the nests must follow the first, and can follow the second.
func.func @nests(%a: memref<4x4xindex> {llvm.noalias}, %b: memref<4x4xindex>) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.for %i = %c0 to %c4 step %c1 {
    scf.for %j = %c0 to %c4 step %c1 {
      memref.store %j, %a[%i, %j] : memref<4x4xindex>
    }
  } {first}
  %corner = memref.load %a[%c1, %c1] : memref<4x4xindex>
  %four = arith.constant 4 : index
  scf.for %i = %c0 to %four step %c1 {
    scf.for %j = %c0 to %four step %c1 {
      %item = memref.load %a[%i, %j] : memref<4x4xindex>
      memref.store %item, %b[%j, %i] : memref<4x4xindex>
    }
  } {second}
  return %corner : index
}

func.func @refusals(%a: memref<5xindex>) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.for %i = %c0 to %c4 step %c1 {
    memref.store %i, %a[%i] : memref<5xindex>
  }
  %sum = scf.for %i = %c0 to %c4 step %c1 iter_args(%acc = %c0) -> index {
    %ahead = arith.addi %i, %c1 : index
    %item = memref.load %a[%ahead] : memref<5xindex>
    %next = arith.addi %acc, %item : index
    scf.yield %next : index
  }
  scf.for %i = %c0 to %c4 step %c1 {
    memref.store %sum, %a[%i] : memref<5xindex>
  }
  memref.store %c0, %a[%c1] : memref<5xindex>
  scf.for %i = %c0 to %c4 step %c1 {
    memref.store %c1, %a[%i] : memref<5xindex>
  }
  scf.for unsigned %i = %c0 to %c4 step %c1 {
  }
  return %sum : index
}

func.func @reductions(%a: memref<4xi32>, %start: i32) -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %sum = scf.parallel (%i) = (%c0) to (%c4) step (%c1) init (%start) -> i32 {
    %item = memref.load %a[%i] : memref<4xi32>
    memref.store %start, %a[%i] : memref<4xi32>
    scf.reduce(%item : i32) {
    ^bb0(%x: i32, %y: i32):
      %z = arith.addi %x, %y : i32
      scf.reduce.return %z : i32
    }
  }
  %product = scf.parallel (%i) = (%c0) to (%c4) step (%c1) init (%start) -> i32 {
    %item = memref.load %a[%i] : memref<4xi32>
    scf.reduce(%item : i32) {
    ^bb0(%x: i32, %y: i32):
      %z = arith.muli %x, %y : i32
      scf.reduce.return %z : i32
    }
  }
  scf.parallel (%i) = (%c0) to (%c4) step (%c1) {
    %mirror = affine.apply affine_map<(d0) -> (3 - d0)>(%i)
    memref.store %start, %a[%mirror] : memref<4xi32>
  }
  return %sum, %product : i32, i32
}
