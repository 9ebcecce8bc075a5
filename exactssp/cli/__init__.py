"""The `exactssp` command: arguments in, one library call, a report out."""

import os
import sys
from collections.abc import Sequence
from typing import NoReturn

_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    from exactssp.cli.running import execute

    return execute(arguments)


def run() -> NoReturn:
    """The entry point. It ends the process at once, as compiled loops do not notice Ctrl-C."""
    try:
        status = main()
        sys.stdout.flush()
    except KeyboardInterrupt:
        print("\nexactssp: interrupted", file=sys.stderr, flush=True)
        os._exit(_INTERRUPTED)
    except BrokenPipeError:
        os._exit(141)  # what a shell reports when the reader of a pipe has left
    sys.exit(status)
