"""Checking that a transformed module behaves as the original does."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from . import _native
from ._native import Module
from .errors import Counterexample, Inconclusive


@dataclass(frozen=True, kw_only=True)
class CheckOptions:
    """The options of `loopwright check`, under the same names."""

    entries: Sequence[str] = ()
    """The functions to check, each `NAME` or `OLD=NEW`. By default, every public one."""
    arguments: Mapping[int, str] = field(default_factory=dict)
    """What is known of the arguments, by position, such as `{0: "1..8"}`."""
    assume_no_alias: bool = False
    seed: int = 0
    fuel: int | None = None
    inputs: int | None = None
    float_tolerance: float | None = None
    observe_allocs: bool = False
    lower: str | None = None


@dataclass(frozen=True)
class FunctionReport:
    """What a check found of one function. `str()` gives the lines that the command prints."""

    name: str
    text: str = field(repr=False)
    unchecked: str | None
    """Why nothing was shown either way, if so."""
    counterexample: Counterexample | None
    inputs: int
    conclusive: int
    unreached: list[str]
    """The loops and branches that no input reached."""

    @property
    def passed(self) -> bool:
        """Whether some inputs were conclusive, and none showed a difference."""
        return self.unchecked is None and self.counterexample is None

    def __str__(self) -> str:
        return self.text


def compare(
    before: Module, after: Module, options: CheckOptions | None = None, **changes: Any
) -> list[FunctionReport]:
    """Runs the functions of two modules side by side. Keywords set fields of the options."""
    functions = _native.compare(before, after, replace(options or CheckOptions(), **changes))
    return [
        FunctionReport(name, text, unchecked, Counterexample(*found) if found else None, *counts)
        for name, text, unchecked, found, *counts in functions
    ]


def check(
    before: Module, after: Module, options: CheckOptions | None = None, **changes: Any
) -> list[FunctionReport]:
    """`compare`, which raises `Counterexample` or `Inconclusive` unless every function passes."""
    reports = compare(before, after, options, **changes)
    for report in reports:
        if report.counterexample:
            raise report.counterexample
    unchecked = [report.text for report in reports if not report.passed]
    if unchecked or not reports:
        raise Inconclusive("\n".join(unchecked) or "there is no function to check")
    return reports
