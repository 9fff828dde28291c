"""The exceptions. All of them derive from `Error`, and can be pickled."""


class Error(Exception):
    """Any error of this package. Its first argument is its message."""

    def __str__(self) -> str:
        return str(self.args[0]) if self.args else ""


class MLIRError(Error):
    """A text cannot be read, or a module is invalid. `line` is 0 where there is no place."""

    def __init__(self, message: str, filename: str, line: int, col: int) -> None:
        super().__init__(message, filename, line, col)
        self.filename, self.line, self.col = filename, line, col


class StaleHandleError(Error):
    """An op, block, region or value is used after it was erased."""


class EditError(Error):
    """An edit would corrupt the IR. The module is as it was."""


class NewYieldsError(EditError):
    """The inits or the yields do not fit the loop. The module is as it was."""


class Declined(Error):
    """A transformation leaves its loop alone, for this reason."""


class TransformError(Error):
    """A pass failed, or patterns never settle. The module is as it was."""


class RunError(Error):
    """A program did not return: it hit a limit, or an op that cannot be run."""


class UndefinedBehaviour(RunError):
    """A program divided by zero, went out of bounds, or the like."""


class Counterexample(Error):
    """An input on which two modules differ.

    `arguments` shows the input to a person. `check(…, arguments=dict(enumerate(replay)),
    seed=seed)` runs it again.
    """

    def __init__(
        self,
        message: str,
        function: str,
        arguments: list[str],
        replay: list[str],
        seed: int,
        difference: str,
    ) -> None:
        super().__init__(message, function, arguments, replay, seed, difference)
        self.function, self.arguments, self.replay = function, arguments, replay
        self.seed, self.difference = seed, difference


class Inconclusive(Error):
    """A check saw no difference, but could not check some function."""
