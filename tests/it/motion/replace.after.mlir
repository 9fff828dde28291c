module {
  func.func @types(%arg0: index, %arg1: f32, %arg2: vector<2xi8>, %arg3: memref<f32>) -> f32 {
    scf.for %arg4 = %arg0 to %arg0 step %arg0 {
      %0:6 = scf.for %arg5 = %arg4 to %arg0 step %arg0 iter_args(%arg6 = %arg1, %arg7 = %arg2, %arg8 = %arg3, %arg9 = %arg1, %arg10 = %arg2, %arg11 = %arg3) -> (f32, vector<2xi8>, memref<f32>, f32, vector<2xi8>, memref<f32>) {
        %2 = arith.addf %arg6, %arg9 : f32
        %3 = arith.addf %2, %2 : f32
        %4 = arith.addi %arg7, %arg7 : vector<2xi8>
        scf.yield %2, %arg7, %arg8, %3, %4, %arg8 : f32, vector<2xi8>, memref<f32>, f32, vector<2xi8>, memref<f32>
      }
      %1:3 = scf.for %arg5 = %arg4 to %arg0 step %arg0 iter_args(%arg6 = %arg1, %arg7 = %arg2, %arg8 = %arg3) -> (f32, vector<2xi8>, memref<f32>) {
        scf.yield %arg6, %arg7, %arg8 : f32, vector<2xi8>, memref<f32>
      }
      memref.store %0#0, %0#2[] : memref<f32>
    }
    return %arg1 : f32
  }
}
