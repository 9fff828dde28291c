func.func @main() -> i64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %one = arith.constant 1 : i64
  %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%x = %one) -> i64 {
    %once = demo.left %x
    %twice = demo.left %once
    %back = demo.right %twice
    scf.yield %back : i64
  }
  return %r : i64
}
