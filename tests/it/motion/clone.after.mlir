module {
  func.func @chain(%arg0: index, %arg1: index) -> index {
    %0 = "fake_read"() : () -> f32
    %1:2 = scf.for %arg2 = %arg0 to %arg0 step %arg0 iter_args(%arg3 = %arg1, %arg4 = %0) -> (index, f32) {
      %2 = "fake_compute"(%arg4, %arg2) : (f32, index) -> f32
      scf.yield %arg2, %2 : index, f32
    }
    "fake_write"(%1#1, %arg1) : (f32, index) -> ()
    return %1#0 : index
  }
  func.func @stays(%arg0: index) {
    scf.for %arg1 = %arg0 to %arg0 step %arg0 {
      %0 = "fake_read"(%arg1) : (index) -> f32
      %1 = "fake_compute"(%0) : (f32) -> f32
      "fake_write"(%1) : (f32) -> ()
    }
    return
  }
}
