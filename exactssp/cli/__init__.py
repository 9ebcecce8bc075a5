"""The `exactssp` command: arguments in, one library call, a report out."""

import gc
import os
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from exactssp.cli.exits import INTERRUPTED, OUT_OF_BUDGET, drop_unwritable_output, fail, fail_by_own_fault

_OBJECTS_PER_COLLECTION = 200_000
"""More than the imports make, which leave next to no garbage."""
_SECONDS_TO_TIDY_UP = 0.2


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    from exactssp.cli.running import execute

    return execute(arguments)


def _end_children() -> None:
    """End Coq and its like, and give the thread that waited for them a moment to remove its folder."""
    import psutil

    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            child.kill()
    for thread in threading.enumerate():
        if thread is not threading.main_thread():
            thread.join(_SECONDS_TO_TIDY_UP)


def run() -> NoReturn:
    """The entry point. It ends the process at once, as compiled loops do not notice Ctrl-C."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # numpy's threads are slow to start, and nothing here uses them
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    try:
        status = main()
    except KeyboardInterrupt:
        _end_children()
        os._exit(fail("interrupted", INTERRUPTED, start="\n"))
    except MemoryError:
        status = fail("the machine ran out of memory", OUT_OF_BUDGET)
    except Exception:  # such as a broken installation, which fails before any command starts
        status = fail_by_own_fault()
    finally:
        drop_unwritable_output()
    gc.freeze()  # or Python would search all objects for garbage several times as it exits
    sys.exit(status)
