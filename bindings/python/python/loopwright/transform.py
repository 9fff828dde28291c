"""The transformations, each on one op.

Each returns what it made, or raises `Declined` with its reason and changes nothing. Where one says
`None` for a loop, that loop would have had no trip or one. `vouch=True` promises that the new order
keeps every dependence through memory, so that none is looked for.
"""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple, cast

from . import _native
from ._native import Block, Location, Operation, Region, Value

_ARGUMENTS: dict[str, Any] = {
    "number": 0,
    "numbers": (),
    "groups": (),
    "flag": False,
    "name": "",
    "ops": (),
    "value": None,
    "region": None,
    "vouch": False,
}


def _apply(name: str, op: Operation, /, **arguments: Any) -> Any:
    return _native.transform(name, op, SimpleNamespace(**_ARGUMENTS | arguments))


class PassReport(NamedTuple):
    """What one pass of `Module.run_pipeline` did."""

    name: str
    applied: int
    seconds: float
    remarks: list[tuple[Location, str]]
    """The loops that it left alone, each with the reason."""


def passes() -> dict[str, str]:
    """The name of each pass, with its summary."""
    return dict(_native.list_passes())


class Unrolled(NamedTuple):
    """The loop over whole groups of trips, and that over the rest."""

    main: Operation | None
    remainder: Operation | None


class Peeled(NamedTuple):
    """The loop over whole steps, and that over the last partial one."""

    main: Operation | None
    partial: Operation | None


class Split(NamedTuple):
    """The loops below and from the point."""

    below: Operation | None
    above: Operation | None


class Nest(NamedTuple):
    """An outer loop, and the loop inside it."""

    outer: Operation
    inner: Operation


class Tiled(NamedTuple):
    """The loops over tiles and those within a tile, outermost first."""

    tiles: list[Operation]
    points: list[Operation]


class Unswitched(NamedTuple):
    """The branch, and the loop on each side of it."""

    branch: Operation
    then_loop: Operation
    else_loop: Operation


class Outlined(NamedTuple):
    """The new function, and the call of it."""

    function: Operation
    call: Operation


class Versioned(NamedTuple):
    """The new loop, and the old one if it stays for the cases that the new one cannot do."""

    transformed: Operation | None
    fallback: Operation | None


def canonicalize(scope: Operation) -> int:
    """Folds and simplifies all that `scope` holds. Returns the number of rewrites."""
    return cast(int, _apply("canonicalize", scope))


def cse(scope: Operation) -> int:
    """Merges equal ops in `scope`. Returns how many were erased."""
    return cast(int, _apply("cse", scope))


def dce(scope: Operation) -> int:
    """Erases what is dead in `scope`. Returns the number of erasures."""
    return cast(int, _apply("dce", scope))


def strength_reduce(loop: Operation) -> Operation:
    """Turns `iv * invariant` into a carried sum."""
    return cast(Operation, _apply("strength_reduce", loop))


def unroll(loop: Operation, factor: int) -> Unrolled:
    """Repeats the body `factor` times in each trip."""
    return Unrolled(*_apply("unroll", loop, number=factor))


def unroll_fully(loop: Operation) -> None:
    """Replaces a loop with a known trip count by copies of its body."""
    _apply("unroll_fully", loop)


def peel_first(loop: Operation) -> Operation | None:
    """Takes the first trip out. Returns the loop over the others."""
    return cast(Operation | None, _apply("peel_first", loop))


def peel_last(loop: Operation) -> Peeled:
    """Takes the last, partial step out."""
    return Peeled(*_apply("peel_last", loop))


def build_trip_count(loop: Operation) -> Value:
    """Builds the exact number of trips before the loop, as an `index` to be read as unsigned."""
    return cast(Value, _apply("build_trip_count", loop))


def normalize(loop: Operation) -> Operation | None:
    """Makes the loop count from 0 by 1."""
    return cast(Operation | None, _apply("normalize", loop))


def fold_range(loop: Operation) -> Versioned:
    """Moves a sum or product of the induction variable into the bounds."""
    return Versioned(*_apply("fold_range", loop))


def split(loop: Operation, point: Value) -> Split:
    """Cuts the range in two at `point`."""
    return Split(*_apply("split", loop, value=point))


def strip_mine(loop: Operation, size: int) -> Nest:
    """Cuts the trips into strips of `size`."""
    return Nest(*_apply("strip_mine", loop, number=size))


def coalesce(loop: Operation, depth: int) -> Operation | None:
    """Makes one loop of the first `depth` loops of a perfect nest."""
    return cast(Operation | None, _apply("coalesce", loop, number=depth))


def unswitch(loop: Operation) -> Unswitched:
    """Moves an invariant `scf.if` out of the loop."""
    return Unswitched(*_apply("unswitch", loop))


def collapse_parallel(loop: Operation, groups: Sequence[Sequence[int]]) -> Operation | None:
    """Makes one dimension of each group of dimensions of an `scf.parallel`."""
    return cast(Operation | None, _apply("collapse_parallel", loop, groups=groups))


def tile_parallel(loop: Operation, sizes: Sequence[int], *, guard: bool = False) -> Nest:
    """Tiles an `scf.parallel`. With `guard`, a tile at the edge is whole and tests each point."""
    return Nest(*_apply("tile_parallel", loop, numbers=sizes, flag=guard))


def for_to_while(loop: Operation) -> Operation:
    """Turns an `scf.for` into an `scf.while`."""
    return cast(Operation, _apply("for_to_while", loop))


def while_to_for(loop: Operation) -> Versioned:
    """Turns an `scf.while` that counts into an `scf.for`."""
    return Versioned(*_apply("while_to_for", loop))


def rotate_while(loop: Operation) -> Operation:
    """Turns an `scf.while` into a guarded do-while."""
    return cast(Operation, _apply("rotate_while", loop))


def forall_to_for(loop: Operation) -> list[Operation]:
    """Turns an `scf.forall` into a nest of `scf.for`."""
    return cast(list[Operation], _apply("forall_to_for", loop))


def forall_to_parallel(loop: Operation) -> Operation:
    """Turns an `scf.forall` into an `scf.parallel`."""
    return cast(Operation, _apply("forall_to_parallel", loop))


def parallel_to_for(loop: Operation) -> list[Operation]:
    """Turns an `scf.parallel` into a nest of `scf.for`."""
    return cast(list[Operation], _apply("parallel_to_for", loop))


def lower_to_cf(op: Operation) -> Block:
    """Turns an `scf` op into branches. Returns the block in which the program goes on."""
    return cast(Block, _apply("lower_to_cf", op))


def outline(op: Operation, name: str) -> Outlined:
    """Moves `op` into a new function."""
    return Outlined(*_apply("outline", op, name=name))


def outline_region(region: Region, name: str) -> Outlined:
    """Moves the ops of `region` into a new function."""
    return Outlined(*_apply("outline_region", region.owner, name=name, region=region))


def hoist_invariants(loop: Operation, *, vouch: bool = False) -> int:
    """Moves invariant ops, loads too, out of the loop. Returns how many moved."""
    return cast(int, _apply("hoist_invariants", loop, vouch=vouch))


def hoist_subsets(loop: Operation) -> Operation:
    """Carries the fixed slices of carried tensors as iter_args of their own."""
    return cast(Operation, _apply("hoist_subsets", loop))


def promote_memory(loop: Operation, *, vouch: bool = False) -> Operation:
    """Carries the cells that the loop writes at fixed places as iter_args."""
    return cast(Operation, _apply("promote_memory", loop, vouch=vouch))


def interchange(loop: Operation, order: Sequence[int], *, vouch: bool = False) -> list[Operation]:
    """Reorders a perfect nest: `order` lists the old positions, outermost first."""
    return cast(list[Operation], _apply("interchange", loop, numbers=order, vouch=vouch))


def tile(loop: Operation, sizes: Sequence[int], *, vouch: bool = False) -> Tiled:
    """Tiles a perfect nest."""
    return Tiled(*_apply("tile", loop, numbers=sizes, vouch=vouch))


def unroll_and_jam(loop: Operation, factor: int, *, vouch: bool = False) -> Unrolled:
    """Unrolls an outer loop, and fuses the copies of its inner loops."""
    return Unrolled(*_apply("unroll_and_jam", loop, number=factor, vouch=vouch))


def fuse(first: Operation, second: Operation, *, vouch: bool = False) -> Operation:
    """Makes one loop of two sibling `scf.for` over the same values."""
    return cast(Operation, _apply("fuse", first, ops=[second], vouch=vouch))


def fuse_parallel(first: Operation, second: Operation, *, vouch: bool = False) -> Operation:
    """Makes one loop of two sibling `scf.parallel` over the same box."""
    return cast(Operation, _apply("fuse_parallel", first, ops=[second], vouch=vouch))


def distribute(loop: Operation, *, vouch: bool = False) -> list[Operation]:
    """Splits the body into as many loops as its dependences allow."""
    return cast(list[Operation], _apply("distribute", loop, vouch=vouch))


def for_to_parallel(loop: Operation, *, vouch: bool = False) -> Operation:
    """Turns an `scf.for` with independent trips into an `scf.parallel`."""
    return cast(Operation, _apply("for_to_parallel", loop, vouch=vouch))


def schedule_early_loads(
    loop: Operation, stages: int = 2, *, vouch: bool = False
) -> list[tuple[Operation, int]]:
    """A schedule for `software_pipeline` with the loads in the first stage, the rest in the last."""
    schedule = _apply("schedule_early_loads", loop, number=stages, vouch=vouch)
    return [(op, stage) for op, stage in schedule]


def software_pipeline(
    loop: Operation, schedule: Sequence[tuple[Operation, int]], *, vouch: bool = False
) -> Operation:
    """Overlaps the trips. `schedule` lists each op of the body but the yield, with its stage."""
    ops, stages = [op for op, _ in schedule], [stage for _, stage in schedule]
    return cast(Operation, _apply("software_pipeline", loop, ops=ops, numbers=stages, vouch=vouch))
