// The sum of `i * k` for `i` below `n`.
func.func @sum(%n: index, %k: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %sum = scf.for %i = %c0 to %n step %c1 iter_args(%acc = %c0) -> (index) {
    %term = arith.muli %i, %k : index
    %next = arith.addi %acc, %term : index
    scf.yield %next : index
  }
  return %sum : index
}
