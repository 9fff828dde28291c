func.func @types(%n: index, %f: f32, %v: vector<2xi8>, %m: memref<f32>) -> f32 {
  scf.for %i = %n to %n step %n {
    %r:3 = scf.for %j = %i to %n step %n iter_args(%a = %f, %b = %v, %c = %m) -> (f32, vector<2xi8>, memref<f32>) {
      %sum = arith.addf %a, %f : f32
      scf.yield %sum, %b, %c : f32, vector<2xi8>, memref<f32>
    }
    memref.store %r#0, %r#2[] : memref<f32>
  }
  return %f : f32
}
