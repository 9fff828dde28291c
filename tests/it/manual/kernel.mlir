func.func @gemm(%n: index, %a: memref<4x4xi32>, %c: memref<4x4xi32> {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.for %i = %c0 to %c4 step %c1 {
    scf.for %j = %c0 to %c4 step %c1 {
      scf.for %k = %c0 to %c4 step %c1 {
        %x = memref.load %a[%i, %k] : memref<4x4xi32>
        %y = memref.load %a[%k, %j] : memref<4x4xi32>
        %old = memref.load %c[%i, %j] : memref<4x4xi32>
        %product = arith.muli %x, %y : i32
        %new = arith.addi %old, %product : i32
        memref.store %new, %c[%i, %j] : memref<4x4xi32>
      }
    }
  } {hot}
  return
}

func.func @dot(%a: memref<2xf32>, %b: memref<2xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %zero = arith.constant 0.0 : f32
  %sum = scf.for %i = %c0 to %c2 step %c1 iter_args(%partial = %zero) -> (f32) {
    %x = memref.load %a[%i] : memref<2xf32>
    %y = memref.load %b[%i] : memref<2xf32>
    %product = arith.mulf %x, %y : f32
    %next = arith.addf %partial, %product : f32
    scf.yield %next : f32
  }
  return %sum : f32
}

func.func @main() -> i64 {
  %answer = arith.constant 42 : i64
  return %answer : i64
}
