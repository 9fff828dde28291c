"""Patterns and listeners written in Python."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from . import _native
from ._native import Block, InsertionPoint, Module, Operation, Value

Rewrite = Callable[[Operation, InsertionPoint], bool | None]


class Event(NamedTuple):
    """One step of an edit, as `Module.listen` reports it. Its handles are live during the call.

    `kind` is one of `op_inserted`, `op_moved`, `operands_changed`, `op_modified`, `op_replacing`,
    `op_erasing`, `block_inserted`, `block_moved`, `arguments_changed` and `block_erasing`. A kind
    that ends in "ing" is sent before its step.
    """

    kind: str
    op: Operation | None
    block: Block | None
    """The block that changed, or the one that a moved op left."""
    values: list[Value]
    """The replacements of an op's results, or the operands that were overwritten."""


@dataclass(frozen=True)
class Pattern:
    """A rewrite that is tried on the ops called `root`, or with `None` on every op.

    `rewrite(op, builder)` may replace or erase any op. It has matched if it edits anything, unless
    it returns `False`, which takes its edits back. Of two patterns, the higher benefit goes first.
    """

    root: str | None
    rewrite: Rewrite
    benefit: int = 1


def pattern(root: str | None, benefit: int = 1) -> Callable[[Rewrite], Pattern]:
    """A decorator that makes a function a `Pattern`."""
    return lambda rewrite: Pattern(root, rewrite, benefit)


def apply_patterns(
    scope: Module | Operation,
    patterns: Iterable[Pattern],
    *,
    fold: bool = True,
    max_rewrites: int | None = None,
) -> int:
    """Applies patterns in `scope` until none matches, and returns the number of rewrites.

    Ops are folded, and dead ones erased, on the way. If a pattern raises, or the patterns never
    settle, the module is as it was before the call.
    """
    described = [
        (it.root, getattr(it.rewrite, "__name__", repr(it.rewrite)), it.benefit, it.rewrite)
        for it in patterns
    ]
    return _native.apply_patterns(scope.operation, described, fold, max_rewrites)
