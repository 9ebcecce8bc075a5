"""The process in which Storm builds models.

Storm may crash, prints as it likes, and does not hear Ctrl-C, so it never runs in ours. Starting it takes longer than
building a small model, so a process that has done its work waits for more. One that has failed is never used again.
"""

import atexit
import json
import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_LARGE_BYTES = 20_000_000
"""After a model whose files are larger, the process ends, which gives back its memory."""


class StormError(Exception):
    """What Storm said as it failed. That is nothing if it crashed."""


class Request(NamedTuple):
    """A model to build, and the `folder` that gets the files which `storm_export.py` describes."""

    source: str
    is_jani: bool
    constants: str
    properties: list[str]
    """Those of a JANI file whose rewards are wanted too."""
    allows_any_sum: bool
    """Whether probabilities may miss 1. A variable that leaves its range then leads to a state with a label."""
    folder: str


class _Worker:
    def __init__(self) -> None:
        self._messages = tempfile.TemporaryFile()  # noqa: SIM115 (it lasts as long as the process)
        their_end, self._lifeline = os.pipe()
        command = [sys.executable, "-P", str(Path(__file__).with_name("storm_export.py")), str(their_end)]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._messages, pass_fds=[their_end]
        )
        os.close(their_end)

    def build(self, request: Request) -> None:
        assert self.process.stdin is not None
        assert self.process.stdout is not None
        with suppress(BrokenPipeError):
            self.process.stdin.write(json.dumps(request._asdict()).encode() + b"\n")
            self.process.stdin.flush()
        if not self.process.stdout.readline():
            self.process.wait()
            self._messages.seek(0)
            raise StormError(self._messages.read().decode(errors="replace"))

    def end(self) -> None:
        """In a forked copy of our process this only lets go, since the worker is no child of the copy."""
        self.process.kill()
        with suppress(BrokenPipeError):
            self.process.__exit__(None, None, None)
        self._messages.close()
        os.close(self._lifeline)


_idle: list[_Worker] = []
"""A thread takes a worker from here, and has it to itself until it puts it back."""


def build(request: Request) -> None:
    """Have Storm write a model's files, or raise `StormError`."""
    worker = _idle_worker() or _Worker()
    try:
        worker.build(request)
    except BaseException:
        worker.end()
        raise
    if _idle or sum(file.stat().st_size for file in Path(request.folder).iterdir()) > _LARGE_BYTES:
        worker.end()
    else:
        _idle.append(worker)


def _idle_worker() -> _Worker | None:
    with suppress(IndexError):
        while (worker := _idle.pop()).process.poll() is not None:
            worker.end()
        return worker
    return None


@atexit.register
def end_idle_workers() -> None:
    """The next model will get a new process."""
    while (worker := _idle_worker()) is not None:
        worker.end()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=end_idle_workers)
