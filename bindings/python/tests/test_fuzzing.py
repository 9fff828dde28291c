from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import loopwright as lw
import pytest
from conftest import SUM


def drop_loops(module):
    for op in module.walk():
        if op.name == "scf.for":
            op.replace_with(op.operands[3:])


def test_a_wrong_transformation_is_found_reduced_and_saved(tmp_path):
    report = lw.fuzz(drop_loops, count=6, out=tmp_path / "found")
    finding = report.findings[0]
    program = lw.Module.parse_file(tmp_path / "found" / f"{finding.name}.mlir")
    broken = program.clone()
    drop_loops(broken)
    assert finding.kind == "different" and broken.run() != program.run()
    with pytest.raises(AssertionError, match="scf.for"):
        report.assert_clean()


def test_an_exception_is_a_finding():
    (finding,) = lw.fuzz(lambda _: 1 / 0, count=2).findings
    assert finding.kind == "crash" and "ZeroDivisionError" in finding.message


def test_right_passes_are_clean_and_an_idle_tool_is_not():
    lw.fuzz(passes="canonicalize,cse", count=20).assert_clean()
    with pytest.raises(lw.Inconclusive):
        lw.fuzz(tool="cat", count=4).assert_clean()
    with pytest.raises(ValueError, match="exactly one"):
        lw.fuzz(passes="cse", tool="cat")


# This pass changes what a loop computes if its body reads an init.
READS_INIT = SUM.replace("constant 0 : i64", "constant 3 : i64").replace(", %wide", ", %zero")
CHANGING = {
    "passes": "test-scf-for-utils{test-replace-with-new-yields}",
    "corpus": [lw.Module.parse(READS_INIT)],
    "count": 12,
    "seed": 5,
}


def assert_merges_as_in_one_process(executor, tmp_path):
    report = lw.fuzz(**CHANGING, executor=executor, chunk_size=5, out=tmp_path)
    alone = lw.fuzz(**CHANGING)
    assert (report.programs, report.failed) == (12, alone.failed) and report.failed > 0
    assert sorted(path.stem for path in tmp_path.iterdir()) == [it.name for it in report.findings]


def test_a_process_pool(tmp_path):
    with ProcessPoolExecutor(2, get_context("spawn")) as executor:
        assert_merges_as_in_one_process(executor, tmp_path)


def test_a_dask_cluster(tmp_path):
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    # Without a dashboard the scheduler still serves HTTP, by default on every interface.
    http = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    cluster = distributed.LocalCluster(host="127.0.0.1", scheduler_kwargs=http, **options)
    with cluster, distributed.Client(cluster) as client:
        assert_merges_as_in_one_process(client.get_executor(), tmp_path)
