func.func @scopes(%c: i1, %x: i32, %y: i32) -> (i32, i32, i32) {
  %sum = arith.addi %x, %y : i32
  %r = scf.if %c -> i32 {
    %swapped = arith.addi %y, %x : i32
    %product = arith.muli %swapped, %y : i32
    scf.yield %product : i32
  } else {
    %product = arith.muli %sum, %y : i32
    scf.yield %product : i32
  }
  %product = arith.muli %sum, %y : i32
  %flagged = arith.addi %x, %y overflow<nsw> : i32
  %unused = arith.subi %x, %y : i32
  return %r, %product, %flagged : i32, i32, i32
}

func.func @blocks(%c: i1, %x: i32) -> i32 {
  cf.br ^top
^end:
  %merged = arith.muli %x, %x : i32
  %kept = arith.addi %merged, %x : i32
  return %kept : i32
^top:
  %square = arith.muli %x, %x : i32
  cf.cond_br %c, ^side, ^end
^side:
  %sum = arith.addi %square, %x : i32
  vector.print %sum : i32
  cf.br ^end
}

func.func @loads(%m: memref<i32>, %other: memref<i32>, %c: i1, %n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %first = memref.load %m[] : memref<i32>
  scf.for %i = %c0 to %n step %c1 {
    %merged = memref.load %m[] : memref<i32>
    vector.print %merged : i32
  }
  scf.if %c {
    memref.store %first, %other[] : memref<i32>
  } else {
    %merged = memref.load %m[] : memref<i32>
    vector.print %merged : i32
  }
  %second = memref.load %m[] : memref<i32>
  scf.for %i = %c0 to %n step %c1 {
    %kept = memref.load %m[] : memref<i32>
    %sum = arith.addi %kept, %second : i32
    memref.store %sum, %m[] : memref<i32>
  }
  return %first : i32
}

func.func @loops(%n: index, %x: index) -> (index, index, index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = scf.for %i = %c0 to %n step %c1 iter_args(%s = %x) -> index {
    %next = arith.subi %s, %i : index
    scf.yield %next : index
  }
  %b = scf.for %i = %c0 to %n step %c1 iter_args(%s = %x) -> index {
    %next = arith.subi %i, %s : index
    scf.yield %next : index
  }
  %same_as_a = scf.for %i = %c0 to %n step %c1 iter_args(%s = %x) -> index {
    %next = arith.subi %s, %i : index
    scf.yield %next : index
  }
  %unsigned = scf.for unsigned %i = %c0 to %n step %c1 iter_args(%s = %x) -> index {
    %next = arith.subi %s, %i : index
    scf.yield %next : index
  }
  return %a, %b, %same_as_a, %unsigned : index, index, index, index
}

func.func private @square(%x: i32) -> i32 {
  %square = arith.muli %x, %x : i32
  return %square : i32
}

func.func @calls_and_allocations(%x: i32) -> (memref<i32>, memref<i32>) {
  %a = call @square(%x) : (i32) -> i32
  %b = call @square(%x) : (i32) -> i32
  %first = memref.alloc() : memref<i32>
  %second = memref.alloc() : memref<i32>
  memref.store %a, %first[] : memref<i32>
  memref.store %b, %second[] : memref<i32>
  return %first, %second : memref<i32>, memref<i32>
}

func.func @an_unknown_op_may_be_isolated() -> i32 {
  %outer = arith.constant 1 : i32
  "t.region"() ({
    %inner = arith.constant 1 : i32
    "t.use"(%inner) : (i32) -> ()
  }) : () -> ()
  return %outer : i32
}
