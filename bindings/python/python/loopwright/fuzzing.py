"""Fuzzing campaigns, in this process or spread over an executor."""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, as_completed
from dataclasses import dataclass, field, replace
from pathlib import Path

from . import _native
from ._native import Module
from .checking import CheckOptions
from .errors import Inconclusive


@dataclass(frozen=True)
class Finding:
    """A reduced program on which a transformation fails."""

    name: str
    """The same on every machine for findings of one fault, such as `crash-1f0c92ab`."""
    kind: str
    message: str
    seed: int | None
    text: str = field(repr=False)
    """A self-contained `.mlir` file, whose header says what was expected and what happened."""

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Writes `NAME.mlir` into `folder`, whole or not at all, and returns its path."""
        path = Path(folder, f"{self.name}.mlir")
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            draft = Path(scratch, path.name)
            draft.write_text(self.text, encoding="utf-8")
            return draft.replace(path)


@dataclass(frozen=True)
class FuzzReport:
    """How many programs a campaign tried, and what it found. `+` merges two reports."""

    programs: int = 0
    transformed: int = 0
    conclusive: int = 0
    unreadable: int = 0
    failed: int = 0
    findings: Sequence[Finding] = ()

    def __add__(self, other: "FuzzReport") -> "FuzzReport":
        # Of the findings of one fault, the shortest stays, whichever came first.
        both = sorted([*self.findings, *other.findings], key=lambda it: (len(it.text), it.text))
        shortest = {finding.name: finding for finding in reversed(both)}
        return FuzzReport(
            self.programs + other.programs,
            self.transformed + other.transformed,
            self.conclusive + other.conclusive,
            self.unreadable + other.unreadable,
            self.failed + other.failed,
            [shortest[name] for name in sorted(shortest)],
        )

    def assert_clean(self) -> None:
        """Fails on a finding, and raises `Inconclusive` if no program was changed and checked."""
        if self.findings:
            raise AssertionError(f"{len(self.findings)} finding(s):\n{self.findings[0].text}")
        if not self.conclusive:
            raise Inconclusive("no program was changed and checked")


@dataclass(frozen=True)
class Job:
    """A range of seeds to try. It can be pickled if `transform` can."""

    transform: Callable[[Module], object] | None
    passes: str | None
    tool: str | None
    seed: int
    count: int | None
    seconds: float | None
    jobs: int | None
    size: int | None
    loop_attr: str | None
    corpus: Sequence[Module]
    check: CheckOptions

    def run(self) -> FuzzReport:
        """Tries them in this process."""
        counts, findings = _native.fuzz(self)
        return FuzzReport(*counts, findings=[Finding(*finding) for finding in findings])


def fuzz(
    transform: Callable[[Module], object] | None = None,
    *,
    passes: str | None = None,
    tool: str | None = None,
    count: int | None = None,
    seconds: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
    size: int | None = None,
    loop_attr: str | None = None,
    corpus: Iterable[Module] = (),
    check: CheckOptions | None = None,
    out: str | os.PathLike[str] | None = None,
    executor: Executor | None = None,
    chunk_size: int = 1000,
) -> FuzzReport:
    """Tests a transformation on random programs, and reduces those on which it fails.

    The transformation is a function that changes a module in place, a pipeline of `passes`, or a
    `tool`: a shell command that reads and prints MLIR. An exception in the function is a finding.

    The seeds from `seed` on are tried until `count` or `seconds` is used up; 1,000 by default. With
    a `corpus`, its modules are mutated instead. Findings are also saved in the folder `out`.

    With an `executor`, each `chunk_size` seeds are one task, which uses `jobs` threads, by default
    one. A program depends on its seed alone, so the tasks can run anywhere.
    """
    if count is None and seconds is None:
        count = 1000
    options = (size, loop_attr, list(corpus), check or CheckOptions())
    job = Job(transform, passes, tool, seed, count, seconds, jobs, *options)
    if out is not None:
        Path(out).mkdir(parents=True, exist_ok=True)
    total = FuzzReport()
    for report in [job.run()] if executor is None else _spread(job, executor, chunk_size):
        known, total = total.findings, total + report
        for finding in total.findings:
            if out is not None and finding not in known:
                finding.save(out)
    return total


def _spread(job: Job, executor: Executor, chunk_size: int) -> Iterator[FuzzReport]:
    """The reports of the chunks of `job`, as they finish."""
    if job.count is None or job.seconds is not None or chunk_size < 1:
        raise ValueError(
            "an executor takes a count of seeds, no seconds, and a positive chunk size"
        )
    end = job.seed + job.count
    chunks = (
        replace(job, seed=first, count=min(chunk_size, end - first), jobs=job.jobs or 1)
        for first in range(job.seed, end, chunk_size)
    )
    futures = [executor.submit(Job.run, chunk) for chunk in chunks]
    try:
        yield from (future.result() for future in as_completed(futures))
    finally:
        for future in futures:
            future.cancel()
