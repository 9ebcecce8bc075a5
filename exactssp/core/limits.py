"""How much memory and work exact numbers may take.

GMP ends the process when it cannot allocate, so whatever is about to make many long numbers asks here first.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from exactssp.core.errors import BudgetError

UNCHECKED_BYTES = 2**24
"""Less than this is taken without asking the system."""
RESERVE_BYTES = 2**27
"""What is kept free for all that is taken without asking."""
LARGEST_ANSWER_BYTES = 4 * 10**9
MOST_OPERATIONS = 5 * 10**11
"""In products of machine words: about half an hour."""

_CONTROL_GROUPS, _OWN_GROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
_GROUP_FILES = {
    "": ("memory.max", "memory.current", "inactive_file"),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}
"""By controller, for versions 2 and 1: the limit, the use, and the statistic for file cache that can be dropped."""
_way_to_bounds: ContextVar[str | None] = ContextVar("way_to_bounds", default="use enclose")


@contextmanager
def advising(way_to_bounds: str | None) -> Iterator[None]:
    """Within this block, `too_long` tells the user this way to get bounds. None is for work that already gives them."""
    token = _way_to_bounds.set(way_to_bounds)
    try:
        yield
    finally:
        _way_to_bounds.reset(token)


def too_long(reason: str) -> BudgetError:
    """The error for exact work that is beyond a limit."""
    way = _way_to_bounds.get()
    return BudgetError(reason if way is None else f"{reason}; for proved bounds on the values in short numbers, {way}")


def require_memory(size: float, what: str = "the exact numbers") -> None:
    """Raise `BudgetError` unless `size` more bytes can be had."""
    if size >= UNCHECKED_BYTES and size > (free := free_memory()):
        raise too_long(f"{what} would need about {_amount(size)} more memory, and {_amount(free)} is free")


def require_answer_size(size: float) -> None:
    """Raise `BudgetError` if the solution of one system, of `size` bytes, is too long on any machine."""
    if size > LARGEST_ANSWER_BYTES:
        limit = _amount(LARGEST_ANSWER_BYTES)
        raise too_long(f"the exact values would have about {_amount(size)} of digits, and the limit is {limit}")


def require_operations(count: float) -> None:
    """Raise `BudgetError` if one system takes too many operations to solve."""
    if count > MOST_OPERATIONS:
        raise too_long(
            f"the exact values would take about {count:.1e} operations, and the limit is {MOST_OPERATIONS:.0e}"
        )


def _amount(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"


def free_memory() -> int:
    """The bytes that this process can still take: the least that the machine and the process's limits allow."""
    import psutil

    rooms, process = [psutil.virtual_memory().available, *_room_in_control_groups()], psutil.Process()
    if hasattr(process, "rlimit"):
        used = process.memory_info()
        for kind, taken in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            if (limit := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                rooms.append(limit - taken)
    return max(int(min(rooms)) - RESERVE_BYTES, 0)


def _room_in_control_groups() -> Iterator[int]:
    """What Linux leaves to each group that holds this process, such as a container or a batch job."""
    with suppress(OSError, ValueError):
        for line in _OWN_GROUPS.read_text().splitlines():
            _, controller, path = line.split(":", 2)
            if controller in _GROUP_FILES:
                own = Path(path.lstrip("/"))
                for group in (own, *own.parents):
                    with suppress(OSError, ValueError, KeyError):  # no such group here, or no limit
                        yield _room_in(_CONTROL_GROUPS / controller / group, *_GROUP_FILES[controller])


def _room_in(folder: Path, limit: str, use: str, cache: str) -> int:
    room = int((folder / limit).read_text()) - int((folder / use).read_text())
    statistics = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
    return room + int(statistics[cache])
