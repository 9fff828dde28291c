#!/usr/bin/env python3
"""Time every pass and subcommand on modules of size n and 10n, and print how much each cost grows.

A pass is timed by `--mlir-timing`, without parsing and printing. A subcommand is timed by its
processor time, and memory is the peak of the process, both less what an empty module takes.
The exit status is 1 if a ratio is above twelve where the output is linear.
It needs GNU time, and valgrind to count instructions.
"""

import argparse
import filecmp
import math
import os
import re
import resource
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from dimensions import DIMENSIONS

FACTOR = 10
LIMIT = 12
# Smaller costs than these are noise, and count as these.
LEAST_SECONDS = 0.0005
LEAST_KILOBYTES = 2048
LEAST_INSTRUCTIONS = 100_000

FILE = "in.mlir"
SUBCOMMANDS = {
    "parse-and-print": ["opt", FILE],
    "run": ["run", FILE],
    "check": ["check", FILE, FILE],
    "loops": ["loops", FILE],
    "reduce": ["reduce", FILE, "--test", "grep -q @main"],
}
# The options that make a pass take another path.
VARIANTS = [
    "test-scf-for-utils=test-replace-with-new-yields",
    "scf-for-loop-unroll=full",
    "scf-for-loop-peeling=peel-front",
]


def suits(job: str, dimension: str) -> bool:
    if job == "reduce":
        return dimension in ("functions", "sibling-loops", "ops-in-a-block", "iter-args")
    # Peeling the first trip of every loop copies each inner nest, which prints a gigabyte.
    return not ("depth" in dimension and job.endswith("peel-front"))


@dataclass(frozen=True)
class Cost:
    work: float
    kilobytes: float
    printed: int = 0


@dataclass(frozen=True)
class Row:
    job: str
    large: Cost
    work: float
    memory: float
    output: float
    fires: bool

    @property
    def is_above(self) -> bool:
        """Whether a cost grows by more than the limit, where the output does not."""
        return max(self.work, self.memory) > LIMIT >= self.output


@dataclass(frozen=True)
class Bench:
    command: str
    seconds: int
    counts_instructions: bool

    def jobs(self) -> list[str]:
        listed = subprocess.check_output([self.command, "opt", "--list-passes"], text=True)
        return [*SUBCOMMANDS, *(line.split()[0] for line in listed.splitlines()), *VARIANTS]

    def measure(self, job: str, folder: Path) -> Cost:
        """Runs `job` on the module in `folder`. One that runs out of time costs infinitely much."""
        arguments = SUBCOMMANDS.get(job, ["opt", FILE, f"--{job}", "--mlir-timing"])
        wrapper, seconds = ["time", "--quiet", "--format=%M", "--output=peak"], self.seconds
        if self.counts_instructions:
            wrapper += ["valgrind", "--tool=callgrind", "--callgrind-out-file=/dev/null"]
            wrapper += [] if job in SUBCOMMANDS else ["--toggle-collect=*::Step::run_on"]
            seconds *= 50
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        path = folder / ("printed" if job == "parse-and-print" else "output")
        with path.open("w") as output:
            done = subprocess.run(
                [*wrapper, self.command, *arguments],
                cwd=folder,
                check=False,
                stdout=output,
                stderr=subprocess.PIPE,
                text=True,
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds)),
            )
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        work = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        kilobytes = int((folder / "peak").read_text())
        if work > 0.95 * seconds:
            return Cost(math.inf, kilobytes)
        if done.returncode != 0:
            sys.exit(f"{job} failed on {folder.name}:\n{done.stderr[:2000]}")
        if self.counts_instructions:
            work, kilobytes = int(re.findall(r"Collected : (\d+)", done.stderr)[0]), 0
        elif job not in SUBCOMMANDS:
            lines = (line.split() for line in done.stderr.splitlines() if " ms " in line)
            phases = {words[-1]: float(words[0]) / 1000 for words in lines}
            work = min(work, phases[job.partition("=")[0]])
        # Printing pays for indentation, and a pass only for ops.
        printed = path.stat().st_size if job in SUBCOMMANDS else path.read_bytes().count(b"\n")
        return Cost(work, kilobytes, printed)

    def row(self, job: str, folders: list[Path], start_up: Cost) -> Row:
        """The growth of `job`. A ratio above the limit is measured again, and the best costs count."""
        least = LEAST_INSTRUCTIONS if self.counts_instructions else LEAST_SECONDS
        overhead = start_up.work if job in SUBCOMMANDS else 0
        if job in SUBCOMMANDS:
            least = max(least, overhead)
        runs: list[list[Cost]] = []
        while True:
            runs.append([self.measure(job, folder) for folder in folders])
            small, large = (
                Cost(
                    max(least, min(cost.work for cost in costs) - overhead),
                    max(LEAST_KILOBYTES, min(c.kilobytes for c in costs) - start_up.kilobytes),
                )
                for costs in zip(*runs, strict=True)
            )
            work = math.inf if large.work == math.inf else large.work / small.work
            if work <= LIMIT or large.work > 1 or self.counts_instructions or len(runs) == 3:
                break
        outputs = folders[0] / "printed", folders[0] / "output"
        fires = job in SUBCOMMANDS or not filecmp.cmp(*outputs, shallow=False)
        output = runs[0][1].printed / max(1, runs[0][0].printed)
        return Row(job, large, work, large.kilobytes / small.kilobytes, output, fires)

    def describe(self, row: Row) -> str:
        job = row.job + ("" if row.fires else " (changes nothing)")
        if row.output > LIMIT:
            job += f" (prints {row.output:.0f}x as much)"
        if self.counts_instructions:
            return f"{row.work:6.1f}x {row.large.work / 1e6:9.1f} M instructions  {job}"
        time = f"{row.work:6.1f}x {row.large.work * 1000:7.1f} ms"
        return f"{time} {row.memory:5.1f}x {row.large.kilobytes / 1024:5.0f} MB  {job}"


def write(folder: Path, text: str) -> Path:
    folder.mkdir()
    (folder / FILE).write_text(text)
    return folder


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dimension", default="", help="a pattern for the dimensions to grow")
    parser.add_argument("--job", default="", help="a pattern for the passes and subcommands")
    parser.add_argument("--scale", type=float, default=1, help="multiplies each size")
    parser.add_argument("--seconds", type=int, default=5, help="the most time for one run")
    parser.add_argument("--instructions", action="store_true", help="count instead of timing")
    parser.add_argument("--all", action="store_true", help="print every row, not just the worst")
    parser.add_argument("--write", metavar="DIMENSION", choices=DIMENSIONS, help="print a module")
    options = parser.parse_args()
    if options.write:
        dimension = DIMENSIONS[options.write]
        print("\n".join(dimension.write(round(dimension.size * options.scale))))
        return 0
    command = os.path.abspath(os.environ.get("LOOPWRIGHT", "target/release/loopwright"))
    bench = Bench(command, options.seconds, options.instructions)
    jobs = [job for job in bench.jobs() if re.search(options.job, job)]
    status = 0
    with tempfile.TemporaryDirectory() as scratch:
        empty = write(Path(scratch, "empty"), "")
        start_up = min(
            (bench.measure("parse-and-print", empty) for _ in range(3)), key=lambda c: c.work
        )
        for name, dimension in DIMENSIONS.items():
            suited = [job for job in jobs if suits(job, name)]
            if not suited or not re.search(options.dimension, name):
                continue
            size = round(dimension.size * options.scale)
            folders = [
                write(Path(scratch, f"{name}-{n}"), "\n".join(dimension.write(n)))
                for n in (size, FACTOR * size)
            ]
            bench.measure("parse-and-print", folders[0])
            rows = [bench.row(job, folders, start_up) for job in suited]
            slowest = max(rows, key=lambda row: row.work)
            fattest = max(rows, key=lambda row: row.memory)
            print(f"{name}, {size} to {FACTOR * size}")
            for row in sorted(rows, key=lambda row: -row.work):
                status |= row.is_above
                if options.all or max(row.work, row.memory) > LIMIT or row in (slowest, fattest):
                    print(bench.describe(row), flush=True)
    return status


if __name__ == "__main__":
    sys.exit(main())
