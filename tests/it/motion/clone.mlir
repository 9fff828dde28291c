func.func @chain(%n: index, %x: index) -> index {
  %r = scf.for %i = %n to %n step %n iter_args(%a = %x) -> index {
    %read = "fake_read"() : () -> f32
    %computed = "fake_compute"(%read, %i) : (f32, index) -> f32
    "fake_write"(%computed, %x) : (f32, index) -> ()
    scf.yield %i : index
  }
  return %r : index
}

// The read needs the induction variable, so it cannot move.
func.func @stays(%n: index) {
  scf.for %i = %n to %n step %n {
    %read = "fake_read"(%i) : (index) -> f32
    %computed = "fake_compute"(%read) : (f32) -> f32
    "fake_write"(%computed) : (f32) -> ()
  }
  return
}
