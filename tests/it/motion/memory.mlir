// The cell leaves the whole nest, and is touched only if both loops run.
func.func @nest(%n: i8, %m: i8, %sums: memref<4xi8>, %at: index) {
  %c1 = arith.constant 1 : i8
  scf.for unsigned %i = %c1 to %n step %c1 : i8 {
    scf.for %j = %c1 to %m step %c1 : i8 {
      %one = arith.constant 1 : index
      %read = arith.addi %at, %one : index
      %old = memref.load %sums[%read] : memref<4xi8>
      %new = arith.addi %old, %j : i8
      %written = arith.addi %one, %at : index
      memref.store %new, %sums[%written] : memref<4xi8>
    }
  }
  return
}

// Values pass through branches, and a cell that is never read is not loaded.
func.func @branch(%m: memref<2xindex>, %limit: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c9 = arith.constant 9 : index
  scf.for %i = %c0 to %c9 step %c1 {
    %small = arith.cmpi ult, %i, %limit : index
    scf.if %small {
      memref.store %i, %m[%c0] : memref<2xindex>
    }
    %x = memref.load %m[%c0] : memref<2xindex>
    %y = arith.addi %x, %x : index
    memref.store %y, %m[%c0] : memref<2xindex>
    memref.store %c1, %m[%c1] : memref<2xindex>
  }
  return
}

// The other load is always below the cell.
func.func @triangle(%x: memref<6xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c6 = arith.constant 6 : index
  scf.for %i = %c0 to %c6 step %c1 {
    scf.for %j = %c0 to %i step %c1 {
      %a = memref.load %x[%i] : memref<6xf32>
      %b = memref.load %x[%j] : memref<6xf32>
      %c = arith.subf %a, %b : f32
      memref.store %c, %x[%i] : memref<6xf32>
    }
  }
  return
}

// Nothing changes here: a store that may never run, and a cell that another memref may hold.
func.func @stays(%m: memref<?xindex>, %other: memref<index>, %at: index, %c: i1) {
  %c1 = arith.constant 1 : index
  %c9 = arith.constant 9 : index
  scf.for %i = %c1 to %c9 step %c1 {
    scf.if %c {
      memref.store %i, %m[%at] : memref<?xindex>
    }
  }
  scf.for %i = %c1 to %c9 step %c1 {
    %x = memref.load %other[] : memref<index>
    %y = arith.addi %x, %i : index
    memref.store %y, %m[%c1] : memref<?xindex>
  }
  return
}
