"""Transforms loops in MLIR's `scf` dialect, and checks each result by running it.

The names follow MLIR's `mlir.ir` wherever it has one. A handle to something that was erased raises
`StaleHandleError`, and an exception in a callback takes the edit back.
"""

from enum import Enum

from . import scf, transform
from ._native import (
    VERSION,
    Attribute,
    Block,
    Context,
    InsertionPoint,
    Location,
    Module,
    OpAttributeMap,
    Operation,
    OpOperand,
    OpOperandList,
    Region,
    Subscription,
    ThreadPool,
    Type,
    Value,
    generate,
    reduce,
)
from .checking import CheckOptions, FunctionReport, check, compare
from .errors import (
    Counterexample,
    Declined,
    EditError,
    Error,
    Inconclusive,
    MLIRError,
    NewYieldsError,
    RunError,
    StaleHandleError,
    TransformError,
    UndefinedBehaviour,
)
from .fuzzing import Finding, FuzzReport, fuzz
from .rewrite import Event, Pattern, apply_patterns, pattern
from .running import run

__version__ = VERSION

Builder = InsertionPoint
"""What callbacks build ops with."""


class WalkOrder(str, Enum):
    """Whether a walk visits an op before or after those that it holds."""

    PRE_ORDER = "pre"
    POST_ORDER = "post"


class WalkResult(str, Enum):
    """What the callback of a walk may return. `SKIP` leaves out what the op holds."""

    ADVANCE = "advance"
    INTERRUPT = "interrupt"
    SKIP = "skip"


__all__ = [
    "Attribute", "Block", "Builder", "CheckOptions", "Context", "Counterexample", "Declined",
    "EditError", "Error", "Event", "Finding", "FunctionReport", "FuzzReport", "Inconclusive",
    "InsertionPoint", "Location", "MLIRError", "Module", "NewYieldsError", "OpAttributeMap",
    "OpOperand", "OpOperandList", "Operation", "Pattern", "Region", "RunError", "StaleHandleError",
    "Subscription", "ThreadPool", "TransformError", "Type", "UndefinedBehaviour", "Value",
    "WalkOrder", "WalkResult", "apply_patterns", "check", "compare", "fuzz", "generate", "pattern",
    "reduce", "run", "scf", "transform",
]  # fmt: skip
