// Adds 3 for each number from `from` to below `to`.
func.func @count(%from: index, %to: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %total = scf.for %i = %from to %to step %c1 iter_args(%counter = %c0) -> (index) {
    %next = arith.addi %counter, %c3 : index
    scf.yield %next : index
  }
  return %total : index
}
