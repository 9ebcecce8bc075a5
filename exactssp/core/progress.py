"""What the library is working on right now, for a front end to show."""

from contextvars import ContextVar


class Status:
    """The latest stage that was reported."""

    stage = "working"


watcher: ContextVar[Status | None] = ContextVar("watcher", default=None)


def report(stage: str) -> None:
    """Tell the watcher, if there is one, that `stage` has begun."""
    if status := watcher.get():
        status.stage = stage
