import signal
import subprocess
import sys
import threading

import loopwright as lw
import numpy as np
import pytest
from conftest import SUM, find

SCALE = """
func.func @scale(%from: memref<?xf32>, %to: memref<?xf32>, %by: f32) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %from, %c0 : memref<?xf32>
  scf.for %i = %c0 to %n step %c1 {
    %x = memref.load %from[%i] : memref<?xf32>
    %y = arith.mulf %x, %by : f32
    memref.store %y, %to[%i] : memref<?xf32>
  }
  vector.print %by : f32
  return %n : index
}
func.func @insert(%t: tensor<2x2xi8>, %x: i8) -> (tensor<2x2xi8>, tensor<2xi8>, i1) {
  %c1 = arith.constant 1 : index
  %u = tensor.insert %x into %t[%c1, %c1] : tensor<2x2xi8>
  %e = tensor.empty() : tensor<2xi8>
  %f = tensor.insert %x into %e[%c1] : tensor<2xi8>
  %yes = arith.constant true
  return %u, %f, %yes : tensor<2x2xi8>, tensor<2xi8>, i1
}
"""


def test_arrays_are_memrefs():
    module, events = lw.Module.parse(SCALE), []
    source, target = np.array([0.1, 2.0]), np.zeros(4, np.float32)
    assert module.run("scale", source, target[::2], 0.5, events=events) == [2]
    assert source.tolist() == [0.1, 2.0] and target.tolist() == [np.float32(0.05), 0, 1, 0]
    assert events == [("vector.print", [0.5])]
    lw.run(module, "scale", target, target, np.float32(3))
    assert target[2] == 3
    with pytest.raises(ValueError, match="overlap"):
        module.run("scale", target[1:], target[:-1], 1.0)
    with pytest.raises(lw.UndefinedBehaviour, match=r":9:\d+: error"):
        module.run("scale", target, source, 1.0)


def test_arrays_are_tensors_and_poison_is_masked():
    module, matrix = lw.Module.parse(SCALE), np.arange(4).reshape(2, 2)
    full, partial, yes = module.run("insert", matrix, -7)
    assert (full.tolist(), full.dtype, matrix[1, 1]) == ([[0, 1], [2, -7]], np.int8, 3)
    assert partial.tolist() == [None, -7] and yes is True
    assert module.run("insert", matrix, None)[0].mask[1, 1]
    with pytest.raises(ValueError, match="no tensor<2x2xi8>"):
        module.run("insert", np.arange(4), 0)
    with pytest.raises(OverflowError):
        module.run("insert", matrix, 300)
    with pytest.raises(TypeError, match="2 argument"):
        module.run("insert")


def identity(element):
    tensor = f"tensor<?x{element}>"
    return lw.Module.parse(f"func.func @main(%t: {tensor}) -> {tensor} {{ return %t : {tensor} }}")


@pytest.mark.parametrize(
    ("element", "given", "expected", "dtype"),
    [
        ("i1", [True, False], None, np.bool_),
        ("i8", [255, -128], [-1, -128], np.int8),
        ("ui8", [255, -2], [255, 254], np.uint8),
        ("i64", np.array([2**64 - 1], np.uint64), [-1], np.int64),
        ("ui64", [2**64 - 1, None, 1], None, np.uint64),
        ("index", np.arange(6, dtype=">i2")[::-2], [5, 3, 1], np.int64),
        ("i32", np.ma.array([2**40, 7], mask=[True, False]), [None, 7], np.int32),
        ("i32", [], None, np.int32),
        ("f16", [1, 2049], [1.0, 2048.0], np.float16),
        ("bf16", [1.00390625, np.inf], [1.0, np.inf], np.float32),
        ("f64", [0.1, None], None, np.float64),
    ],
)
def test_an_array_crosses_exactly(element, given, expected, dtype):
    [result] = identity(element).run("main", given)
    assert (result.tolist(), result.dtype) == (expected or given, dtype)
    assert result.flags.writeable


def test_an_array_of_the_wrong_kind_is_refused():
    for given, error in (([0.5], TypeError), (["1"], TypeError), ([1, 256], OverflowError)):
        with pytest.raises(error):
            identity("i8").run("main", given)


def test_ctrl_c_ends_a_run():
    # A process that was started in the background ignores the signal.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    endless = lw.Module.parse(SUM.replace("constant 5 ", f"constant {2**62} "))
    threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        endless.run(fuel=10**10)
    assert endless.verify()


def test_a_module_is_verified_again_after_each_edit(module):
    total = find(module, "scf.for").result

    def spoil():
        total.set_type(lw.Type.parse("f32"))
        for call in (module.run, module.clone().run, lambda: module.run_pipeline("cse")):
            with pytest.raises(lw.MLIRError):
                call()
        assert '"scf.for"' in str(module)

    def mend_and_give_up():
        total.set_type(lw.Type.parse("i64"))
        assert module.run() == [10]
        raise KeyError

    assert module.run() == [10]
    module.transaction(spoil)
    with pytest.raises(KeyError):
        module.transaction(mend_and_give_up)
    with pytest.raises(lw.MLIRError):
        module.run()


def test_a_run_ends_with_its_fuel(module):
    with pytest.raises(lw.RunError):
        module.run(fuel=3)


def test_check_raises_a_counterexample_that_replays():
    before, after = lw.Module.parse(SCALE), lw.Module.parse(SCALE.replace("mulf", "addf"))
    assert [report.passed for report in lw.compare(before, after)] == [False, True]
    with pytest.raises(lw.Counterexample) as caught:
        lw.check(before, after)
    found = caught.value
    replay = {"entries": ["scale"], "arguments": dict(enumerate(found.replay)), "seed": found.seed}
    assert lw.compare(before, after, **replay)[0].counterexample.difference == found.difference
    silent = lw.Module.parse("func.func @f() { return }")
    with pytest.raises(lw.Inconclusive):
        lw.check(silent, silent)


def test_declared_ops(tmp_path):
    (tmp_path / "ops.toml").write_text('"my.*" = { pure = true }')
    text, context = '%x = "my.op"() : () -> i32', lw.Context()
    context.load_ops(tmp_path / "ops.toml")
    with context:
        declared = lw.Module.parse(text)
    for module, ops_left in ((declared, 0), (lw.Module.parse(text), 1)):
        module.run_pipeline("dce")
        assert len(module.body.operations) == ops_left


def test_generate_and_reduce():
    assert str(lw.generate(3)) == str(lw.generate(3)) != str(lw.generate(4))
    program = next(it for it in map(lw.generate, range(50)) if "scf.for" in str(it))
    small = lw.reduce(program, lambda module: "scf.for" in str(module))
    assert find(small, "scf.for") and len(str(small)) < len(str(program)) / 2
    with pytest.raises(ZeroDivisionError):
        lw.reduce(program, lambda module: str(module) == str(program) or 1 / 0)


def test_the_command_is_in_the_package():
    command = [sys.executable, "-m", "loopwright", "run", "-"]
    for text, expected in ((SUM, (0, "10\n")), ("oops", (2, ""))):
        done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
        assert (done.returncode, done.stdout) == expected
