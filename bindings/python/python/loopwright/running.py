"""Running a function. NumPy is needed only for memrefs, tensors and vectors."""

from typing import Any

from . import _native
from ._native import Module, Type

Flat = tuple[list[int] | None, list[Any]]
"""A shape, which a scalar lacks, and the elements in row-major order, with `None` for poison."""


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
    """
    input_types, result_types = _native.signature(module, entry)
    if len(arguments) != len(input_types):
        raise TypeError(f"expected {len(input_types)} argument(s), but got {len(arguments)}")
    buffers: dict[int, Any] = {}
    inputs: list[Flat | int] = []
    for position, (argument, type_) in enumerate(zip(arguments, input_types, strict=True)):
        if type_.element_type is None:
            inputs.append((None, [argument.item() if hasattr(argument, "item") else argument]))
            continue
        array = _numpy().asanyarray(argument)
        earlier = _earlier_position(array, buffers) if _is_memref(type_) else None
        inputs.append((array.shape, array.ravel().tolist()) if earlier is None else earlier)
        if _is_memref(type_) and earlier is None:
            buffers[position] = array

    results, final, trace = _native.run(module, entry, inputs, fuel, seed)
    for position, array in buffers.items():
        _write_back(array, _value(input_types[position], final[position]))
    if events is not None:
        events.extend((name, [_value(*it) for it in operands]) for name, operands in trace)
    return [_value(*result) for result in zip(result_types, results, strict=True)]


def _numpy() -> Any:
    import numpy

    return numpy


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


def _value(type_: Type, flat: Flat) -> Any:
    (shape, elements), element = flat, type_.element_type
    if shape is None or element is None:
        return elements[0]
    numpy = _numpy()
    if None not in elements:
        return numpy.array(elements, _dtype(element)).reshape(shape)
    mask = [it is None for it in elements]
    return numpy.ma.array([it or 0 for it in elements], _dtype(element), mask=mask).reshape(shape)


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
