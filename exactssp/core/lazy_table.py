"""Tables whose entries are made when they are asked for.

A model made of floats can have millions of different numbers. To make a Python object of each takes far longer than to
solve the model, so such a table keeps arrays, and most work is done on those.
"""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, TypeVar, overload

import numpy as np
import numpy.typing as npt

T = TypeVar("T", covariant=True)
U = TypeVar("U")
_SLOWNESS_OF_ONE = 64
"""To make a single entry takes about as long as to make this many together."""


class LazyTable(Sequence[T]):
    """To go through it makes every entry, once. It is pickled as a tuple."""

    _lookups = 0

    @abstractmethod
    def make(self, positions: npt.NDArray[Any]) -> list[T]:
        """The entries at `positions`."""

    @abstractmethod
    def take(self, positions: npt.NDArray[Any]) -> "LazyTable[T]":
        """The same as a table of this kind."""

    @cached_property
    def _entries(self) -> tuple[T, ...]:
        return tuple(self.make(np.arange(len(self))))

    def __iter__(self) -> Iterator[T]:
        return iter(self._entries)

    @overload
    def __getitem__(self, position: int) -> T: ...
    @overload
    def __getitem__(self, position: slice) -> Sequence[T]: ...
    def __getitem__(self, position: int | slice) -> T | Sequence[T]:
        self._lookups += 1
        if isinstance(position, slice) or self._lookups * _SLOWNESS_OF_ONE > len(self) or "_entries" in vars(self):
            return self._entries[position]
        return self.make(np.array([range(len(self))[position]]))[0]

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return tuple, (self._entries,)


def entries_at(table: Sequence[U], positions: npt.NDArray[Any]) -> list[U]:
    """Some entries of any table."""
    return table.make(positions) if isinstance(table, LazyTable) else list(map(table.__getitem__, positions.tolist()))


def part_of(table: Sequence[U], positions: npt.NDArray[Any]) -> Sequence[U]:
    """The same as a table, which is lazy if the whole is."""
    return table.take(positions) if isinstance(table, LazyTable) else tuple(entries_at(table, positions))
