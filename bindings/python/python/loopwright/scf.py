"""Making an `scf.for` carry more values."""

from collections.abc import Callable, Iterable, Sequence

from . import _native
from ._native import InsertionPoint, Operation, Value

Yields = Callable[[InsertionPoint, list[Value]], Iterable[Value]]
"""Gets a builder before the yield and the new iter_args, and returns a value for each."""


def replace_loop_with_new_yields(
    loop: Operation, new_inits: Sequence[Value], callback: Yields
) -> Operation:
    """Replaces `loop` by one that also carries `new_inits`, and returns that loop.

    **This changes what the program computes where the body reads a new init**: every such use is
    rewired to the new iter_arg. `replace_loop_keeping_init_uses` leaves those uses alone.

    The body moves, so handles to its ops stay valid. The old loop stays as a dead no-op, for the
    caller to erase. After an exception, also one in the callback, the module is as it was.
    """
    return replace_nest_with_new_yields([loop], new_inits, callback)[0]


def replace_loop_keeping_init_uses(
    loop: Operation, new_inits: Sequence[Value], callback: Yields
) -> Operation:
    """`replace_loop_with_new_yields` without the rewiring, so the old results keep their values."""
    return replace_nest_with_new_yields([loop], new_inits, callback, rewire=False)[0]


def replace_nest_with_new_yields(
    nest: Sequence[Operation], new_inits: Sequence[Value], callback: Yields, *, rewire: bool = True
) -> list[Operation]:
    """Threads the new values through loops that are listed from the outside in.

    `callback` is called once, in the innermost. Returns the new loops; the old ones stay as no-ops.
    """
    return _native.replace_nest(nest, new_inits, rewire, callback)


def clone_with_new_yields(
    loop: Operation,
    new_inits: Sequence[Value],
    new_yields: Sequence[Value],
    *,
    replace_results: bool = True,
) -> Operation:
    """Puts a copy of `loop` before it that also carries `new_inits`, and returns the copy.

    `new_yields` are values of the old body. The copy is rewired as by
    `replace_loop_with_new_yields`, and the old loop stays whole.
    """
    return _native.clone_with_new_yields(loop, new_inits, new_yields, replace_results)
