"""Running a function. NumPy is needed only for memrefs, tensors and vectors."""

from collections.abc import Sequence
from typing import Any

from . import _native
from ._native import Module, Type

Packed = tuple[Sequence[int], str, bytes, bytes]
"""An array's shape, the NumPy kind of its words, its words of eight bytes, and its mask, if any."""


def run(
    module: Module,
    entry: str | None = None,
    *arguments: Any,
    fuel: int | None = None,
    seed: int = 0,
    events: list[tuple[str, list[Any]]] | None = None,
) -> list[Any]:
    """Runs the function `entry`, by default `main`, and returns its results.

    A scalar is a Python number, and poison is `None`. A memref, tensor or vector is a NumPy array,
    which is masked where it holds poison. The array for a memref is updated in place if the
    function returns, and may be passed several times. The name and the operands of each event, such
    as a `vector.print`, are appended to `events`.

    Raises `UndefinedBehaviour`, or `RunError` after `fuel` steps or at an op that cannot be run.
    Ctrl-C ends a run, and leaves the arrays as they were.
    """
    input_types, result_types = _native.signature(module, entry)
    if len(arguments) != len(input_types):
        raise TypeError(f"expected {len(input_types)} argument(s), but got {len(arguments)}")
    buffers: dict[int, Any] = {}
    inputs: list[Any] = []
    for position, (argument, type_) in enumerate(zip(arguments, input_types, strict=True)):
        if type_.element_type is None:
            inputs.append(_scalar(argument))
            continue
        array = _numpy().asanyarray(argument)
        earlier = _earlier_position(array, buffers) if _is_memref(type_) else None
        inputs.append(_pack(array) if earlier is None else (earlier,))
        if _is_memref(type_) and earlier is None:
            buffers[position] = array

    results, final, trace = _native.run(module, entry, inputs, fuel, seed, events is not None)
    for position, array in buffers.items():
        _write_back(array, _value(input_types[position], final[position]))
    if events is not None:
        events.extend((name, [_value(*it) for it in operands]) for name, operands in trace)
    return [_value(*result) for result in zip(result_types, results, strict=True)]


def _numpy() -> Any:
    import numpy

    return numpy


def _scalar(argument: Any) -> Any:
    if isinstance(argument, tuple):
        raise TypeError("expected a number or None, but got a tuple")
    return argument.item() if hasattr(argument, "item") else argument


def _pack(array: Any) -> Packed:
    numpy = _numpy()
    data, mask = numpy.ma.getdata(array), numpy.ma.getmask(array)
    if data.dtype == object:
        mask = mask | numpy.equal(data, None)
        items = numpy.where(mask, 0, data).ravel().tolist()
        data = numpy.array(items)
        if data.dtype.kind == "f" and all(isinstance(item, int) for item in items):
            # NumPy makes floats of integers that only an unsigned word holds, beside small ones.
            data = numpy.array(items, "u8")
    kind = "i" if data.dtype == bool else data.dtype.kind
    if kind not in "iuf":
        raise TypeError(f"expected an array of 64-bit or narrower numbers, but got {data.dtype}")
    words = data.astype(f"{kind}8", copy=False).tobytes()
    return array.shape, kind, words, mask.tobytes() if mask.any() else b""


def _is_memref(type_: Type) -> bool:
    return str(type_).startswith("memref")


def _earlier_position(array: Any, buffers: dict[int, Any]) -> int | None:
    """The position of the earlier memref argument that is the same buffer as `array`."""
    for position, other in buffers.items():
        if array.__array_interface__ == other.__array_interface__:
            return position
        if _numpy().shares_memory(array, other):
            raise ValueError("two arrays overlap without being the same; pass a copy of one")
    return None


def _dtype(element: Type) -> str:
    """The least NumPy type that holds every `element`."""
    name, width = str(element), element.width or 64
    if name == "i1":
        return "bool"
    if name in ("f16", "bf16", "f32", "f64"):
        return "float32" if name == "bf16" else f"float{width}"
    bits = next((bits for bits in (8, 16, 32) if width <= bits), 64)
    return f"uint{bits}" if name.startswith("ui") else f"int{bits}"


def _value(type_: Type, value: Packed | float | None) -> Any:
    element = type_.element_type
    if not isinstance(value, tuple) or element is None:
        return value
    numpy, (shape, kind, words, mask) = _numpy(), value
    array = numpy.frombuffer(words, f"{kind}8").astype(_dtype(element))
    if mask:
        array = numpy.ma.array(array, mask=numpy.frombuffer(mask, bool).copy())
    return array.reshape(shape)


def _write_back(array: Any, contents: Any) -> None:
    """Copies what changed. A plain array keeps its old element where the memref holds poison."""
    numpy = _numpy()
    if contents is None:
        return
    if numpy.ma.isMaskedArray(array):
        array[...] = contents
        return
    # Compared in the memref's type, so that an element that was only rounded on the way stays.
    old, new = array.astype(contents.dtype), numpy.ma.getdata(contents)
    bits = f"u{new.itemsize}"
    changed = (old.view(bits) != new.view(bits)) & ~numpy.ma.getmaskarray(contents)
    if changed.any():
        numpy.copyto(array, new, casting="unsafe", where=changed)
