#!/usr/bin/env python3
"""Time loopwright beside MLIR 22, and print the speed-ups as Markdown tables.

usage: compare.py phases|command [SEED]

  phases   each phase in process, on one thread: the best of three runs
  command  the whole command: the median of five runs, turn by turn, and the peak memory

It needs cargo, a C++ compiler and Debian's mlir-22-tools, libmlir-22-dev and llvm-22-dev.
"""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from workloads import SHAPES

ROOT = Path(__file__).resolve().parents[1]
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"))

# A workload, its size, and the phases to time on it; all of them where none is named.
PHASES = [("many", 10_000, []), ("fat", 300_000, []), ("wide", 10_000, ["new-yields"])]

YIELDS = ["--test-scf-for-utils=test-replace-with-new-yields"]
CLEAN_UP = ["--canonicalize", "--cse", "--loop-invariant-code-motion"]
# A job, its passes or None to run the program, a workload and its size.
COMMANDS = [
    ("new yields", YIELDS, "many", 1),
    ("new yields", YIELDS, "many", 10_000),
    ("new yields", YIELDS, "fat", 300_000),
    ("new yields", YIELDS, "wide", 10_000),
    ("new yields", YIELDS, "deep", 200),
    ("read and print", [], "many", 10_000),
    ("clean up", CLEAN_UP, "many", 10_000),
    ("clean up", CLEAN_UP, "fat", 300_000),
    ("run", None, "many", 1),
    ("run", None, "scalar", 200_000_000),
    ("run", None, "matmul", 400),
]
LOWERING = ["--convert-scf-to-cf", "--convert-to-llvm", "--reconcile-unrealized-casts"]


def output(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, cwd=ROOT).stdout


def llvm_config(*flags: str) -> list[str]:
    return output("llvm-config-22", *flags).split()


def write_workload(folder: Path, shape: str, size: int, seed: int) -> Path:
    path = folder / f"{shape}.mlir"
    # Line by line, since a child's peak memory counts what this process held when it forked.
    with path.open("w") as file:
        file.writelines(f"{line}\n" for line in SHAPES[shape](size, random.Random(seed)))
    return path


def milliseconds_by_phase(*command: str | Path) -> dict[str, float]:
    return {name: float(took) for name, took in map(str.split, output(*command).splitlines())}


def compare_phases(folder: Path, seed: int) -> None:
    baseline = folder / "mlir_phases"
    libraries = ["-lMLIR", "-lLLVM", f"-Wl,-rpath,{llvm_config('--libdir')[0]}"]
    flags = llvm_config("--cxxflags", "--ldflags")
    output("c++", "-O2", "benches/mlir_phases.cpp", "-o", baseline, *flags, *libraries)
    print("| workload | phase | ours | MLIR | speed-up |\n|---|---|---|---|---|")
    for shape, size, phases in PHASES:
        path = write_workload(folder, shape, size, seed)
        bench = ["cargo", "bench", "-q", "--bench", "phases", "--"]
        ours = milliseconds_by_phase(*bench, path, *phases)
        for phase, theirs in milliseconds_by_phase(baseline, path, *phases).items():
            times = f"{ours[phase]:.1f} ms | {theirs:.1f} ms"
            print(f"| `{shape}` | {phase} | {times} | {theirs / ours[phase]:.1f}x |", flush=True)


def measure(command: list[str | Path]) -> tuple[float, int]:
    """The wall time and the peak memory of one run."""
    start = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"{command[0]} failed")
    return time.perf_counter() - start, usage.ru_maxrss


def commands(path: Path, passes: list[str] | None) -> list[list[str | Path]]:
    """Ours and MLIR's. To run a program, MLIR gets it already lowered to the LLVM dialect."""
    ours, tools = TARGET / "release/loopwright", Path(llvm_config("--bindir")[0])
    if passes is not None:
        return [[ours, "opt", path, *passes], [tools / "mlir-opt", path, *passes]]
    lowered = path.with_suffix(".llvm")
    output(tools / "mlir-opt", path, *LOWERING, "-o", lowered)
    # The runner takes no entry that returns an f64.
    result = "i64" if "@main() -> i64" in path.read_text() else "f64"
    entry = f"""llvm.func @entry() -> i64 {{
      %result = llvm.call @main() : () -> {result}
      %bits = llvm.bitcast %result : {result} to i64
      llvm.return %bits : i64
    }}"""
    lowered.write_text(lowered.read_text().rstrip().removesuffix("}") + entry + "}")
    flags = ["-O3", "-e=entry", "--entry-point-result=i64"]
    return [[ours, "run", path], [tools / "mlir-runner", *flags, lowered]]


def compare_command(folder: Path, seed: int) -> None:
    output("cargo", "build", "-q", "--release")
    print("| job | workload | ours | MLIR | speed-up | memory |\n|---|---|---|---|---|---|")
    for job, passes, shape, size in COMMANDS:
        sides = commands(write_workload(folder, shape, size, seed), passes)
        runs = [[measure(side) for side in sides] for _ in range(5)]
        ours, theirs = (statistics.median(run[side][0] for run in runs) for side in (0, 1))
        times = f"{ours * 1e3:.1f} ms | {theirs * 1e3:.0f} ms | {theirs / ours:.2f}x"
        memory = runs[0][0][1] / runs[0][1][1]
        print(f"| {job} | `{shape}` {size:,} | {times} | {memory:.2f} |", flush=True)


if __name__ == "__main__":
    jobs = {"phases": compare_phases, "command": compare_command}
    if len(sys.argv) < 2 or sys.argv[1] not in jobs:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        jobs[sys.argv[1]](Path(scratch), int(sys.argv[2]) if len(sys.argv) > 2 else 0)
