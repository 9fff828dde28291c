"""The `loopwright` command."""

import signal
import sys

from . import _native


def main() -> int:
    """Runs the command on this process's arguments, and returns its exit status."""
    # Python's own handler would only set a flag, which the command never looks at.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(["loopwright", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
