// The second statement feeds the first on the next trip, so its loop comes first.
func.func @backward(%a: memref<8xindex> {llvm.noalias}, %b: memref<8xindex>) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c7 = arith.constant 7 : index
  %sum = scf.for %i = %c0 to %c7 step %c1 iter_args(%acc = %c0) -> index {
    %ahead = arith.addi %i, %c1 : index
    %item = memref.load %a[%i] : memref<8xindex>
    memref.store %item, %b[%i] : memref<8xindex>
    memref.store %i, %a[%ahead] : memref<8xindex>
    %next = arith.addi %acc, %ahead : index
    scf.yield %next : index
  } {kept}
  return %sum : index
}

func.func @cycle(%a: memref<8xindex> {llvm.noalias}, %b: memref<8xindex>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c7 = arith.constant 7 : index
  scf.for %i = %c0 to %c7 step %c1 {
    %ahead = arith.addi %i, %c1 : index
    %x = memref.load %a[%i] : memref<8xindex>
    memref.store %x, %b[%i] : memref<8xindex>
    %y = memref.load %b[%i] : memref<8xindex>
    memref.store %y, %a[%ahead] : memref<8xindex>
  }
  return
}
