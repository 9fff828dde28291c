import loopwright as lw
import pytest

SUM = """
func.func @main() -> i64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %zero = arith.constant 0 : i64
  %sum = scf.for %i = %c0 to %c5 step %c1 iter_args(%acc = %zero) -> i64 {
    %wide = arith.index_cast %i : index to i64
    %next = arith.addi %acc, %wide : i64
    scf.yield %next : i64
  }
  return %sum : i64
}
"""


@pytest.fixture
def module():
    return lw.Module.parse(SUM)


def find(module, name, nth=0):
    return [op for op in module.walk() if op.name == name][nth]
