module {
  func.func @backward(%arg0: memref<8xindex> {llvm.noalias}, %arg1: memref<8xindex>) -> index {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c7 = arith.constant 7 : index
    scf.for %arg2 = %c0 to %c7 step %c1 {
      %1 = arith.addi %arg2, %c1 : index
      memref.store %arg2, %arg0[%1] : memref<8xindex>
    } {kept}
    scf.for %arg2 = %c0 to %c7 step %c1 {
      %1 = memref.load %arg0[%arg2] : memref<8xindex>
      memref.store %1, %arg1[%arg2] : memref<8xindex>
    } {kept}
    %0 = scf.for %arg2 = %c0 to %c7 step %c1 iter_args(%arg3 = %c0) -> (index) {
      %1 = arith.addi %arg2, %c1 : index
      %2 = arith.addi %arg3, %1 : index
      scf.yield %2 : index
    } {kept}
    return %0 : index
  }
  func.func @cycle(%arg0: memref<8xindex> {llvm.noalias}, %arg1: memref<8xindex>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c7 = arith.constant 7 : index
    scf.for %arg2 = %c0 to %c7 step %c1 {
      %0 = arith.addi %arg2, %c1 : index
      %1 = memref.load %arg0[%arg2] : memref<8xindex>
      memref.store %1, %arg1[%arg2] : memref<8xindex>
      %2 = memref.load %arg1[%arg2] : memref<8xindex>
      memref.store %2, %arg0[%0] : memref<8xindex>
    }
    return
  }
}
// line 21: 'memref.load' at 23:10 may read what 'memref.store' at 26:5 wrote, at distance (1)
