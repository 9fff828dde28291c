import sys
import sysconfig
import threading
from concurrent.futures import ThreadPoolExecutor

import loopwright as lw
import pytest
from conftest import SUM, find


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="this Python has a GIL")
def test_importing_leaves_the_gil_off():
    assert not sys._is_gil_enabled()


def test_contexts_share_a_pool_and_the_output_is_the_same():
    text = "".join(SUM.replace("@main", f"@f{number}") for number in range(40))
    pool = lw.ThreadPool(3)

    def transform(threads):
        context = lw.Context()
        if threads:
            context.set_thread_pool(pool)
        module = lw.Module.parse(text, context)
        module.run_pipeline("scf-for-loop-unroll{factor=2},scf-for-loop-fusion,canonicalize")
        return context.get_num_threads(), str(module)

    with ThreadPoolExecutor(4) as executor:
        threads, outputs = zip(*executor.map(transform, [False, True, True, True]), strict=True)
    assert threads == (1, 3, 3, 3) and len(set(outputs)) == 1


def test_multithreading_is_switched():
    context = lw.Context()
    context.enable_multithreading(True)
    assert context.get_num_threads() == lw.ThreadPool().get_max_concurrency()
    context.enable_multithreading(False)
    assert context.get_num_threads() == 1


def test_threads_take_turns_on_one_module(module):
    before = module.clone()

    def add_yield():
        loop = find(module, "scf.for")
        lw.scf.replace_loop_keeping_init_uses(loop, [loop.operands[3]], lambda _, args: args)
        loop.erase()

    def work(_):
        for _ in range(10):
            module.transaction(add_yield)
            assert module.run() == [10]
            lw.check(before, module)
            lw.check(module, before)

    with ThreadPoolExecutor(4) as executor:
        list(executor.map(work, range(4)))
    assert len(find(module, "scf.for").results) == 41


def test_a_long_call_lets_other_threads_run():
    module = lw.Module.parse(SUM.replace("constant 5 ", "constant 3000000 "))
    runner = threading.Thread(target=module.run)
    # With so long an interval, this thread runs again only when the other lets go of the GIL.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(100)
    try:
        runner.start()
        turns = 0
        while runner.is_alive():
            turns += 1
            runner.join(0.0001)
    finally:
        sys.setswitchinterval(interval)
    assert turns > 10
