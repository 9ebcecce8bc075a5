"""Flat arrays that hold rows of unequal length, and columns that hold few distinct entries.

Row r of a ragged array occupies positions `start[r]` up to `start[r + 1]`.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeAlias, TypeVar

import numpy as np
import numpy.typing as npt

from exactssp.core.kernel import Unsigned, kernel
from exactssp.core.lazy_table import part_of

Array: TypeAlias = npt.NDArray[Any]
"""Any numpy array, for code that serves several kinds of entry."""
Mask: TypeAlias = npt.NDArray[np.bool_]
"""A set of states, pairs or outcomes: true at its members."""
Indices: TypeAlias = npt.NDArray[np.integer[Any]]
"""Positions in other arrays, or counts."""
Floats: TypeAlias = npt.NDArray[np.floating[Any]]
"""Estimates. They suggest answers and never decide one."""
Integers: TypeAlias = npt.NDArray[Any]
"""Exact integers: machine words where a bound rules out overflow, and otherwise objects of any length."""
Index = np.int32
T = TypeVar("T", covariant=True)
U = TypeVar("U")
_SAMPLE_STRIDE, _MOST_TO_SEARCH_FOR = 31, 8


def starts(lengths: npt.ArrayLike) -> Array:
    """The `start` array of rows with these lengths."""
    lengths = np.asarray(lengths)
    start = np.zeros(len(lengths) + 1, Index)
    np.cumsum(lengths, out=start[1:], dtype=Index)
    return start


def row_of(start: Array, position: int) -> int:
    """The row that holds one position."""
    return int(np.searchsorted(start, position, side="right")) - 1


@kernel()
def rows_of(start: Unsigned) -> Array:
    """The row that holds each position."""
    rows = np.empty(start[-1], Index)
    for row in range(len(start) - 1):
        for position in range(start[row], start[row + 1]):
            rows[position] = row
    return rows


@kernel()
def _renumbered(index: Unsigned, numbers: Indices) -> Indices:
    """`numbers[index]`, for which numpy would first make a wider copy of `index`."""
    result = np.empty(len(index), Index)
    for position in range(len(index)):
        result[position] = numbers[index[position]]
    return result


def select_rows(start: Array, rows: Array) -> tuple[Array, Array]:
    """The `start` array of the chosen rows, and the positions that they take from the original."""
    return gather(start[rows], start[rows + 1])


def gather(begin: Array, end: Array) -> tuple[Array, Array]:
    """The `start` array of the spans `begin[r]:end[r]` laid end to end, and the positions in them."""
    lengths = end - begin
    start = starts(lengths)
    return start, np.repeat(begin - start[:-1], lengths) + np.arange(start[-1], dtype=Index)


@kernel()
def end_to_end(entries: Array, begin: Unsigned, start: Unsigned) -> Array:
    """The ragged array with this `start`, whose row r is copied from `entries[begin[r]:]`."""
    result = np.empty(start[-1], entries.dtype)
    for row in range(len(begin)):
        for offset in range(start[row + 1] - start[row]):
            result[start[row] + offset] = entries[begin[row] + offset]
    return result


def any_in_rows(start: Array, flags: Array) -> Array:
    """Whether each row holds a true flag."""
    running = starts(flags)[start]
    result: Array = running[1:] > running[:-1]
    return result


def mask_of(size: int, positions: npt.ArrayLike) -> Array:
    """A mask of length `size` that is true at `positions`."""
    mask = np.zeros(size, np.bool_)
    mask[np.asarray(positions, Index)] = True
    return mask


def objects(items: Iterable[Any]) -> Array:
    """A flat array of Python objects, which numpy does not look into."""
    return np.fromiter(items, object)


@dataclass(frozen=True, eq=False)
class Column(Generic[T]):
    """A long sequence stored as positions in a short table: entry k is `table[index[k]]`."""

    index: Array
    table: Sequence[T]

    @staticmethod
    def of(entries: Sequence[Hashable]) -> "Column[Any]":
        """Intern `entries`; the table lists them in order of first appearance."""
        position = {entry: k for k, entry in enumerate(dict.fromkeys(entries))}
        return Column(np.fromiter(map(position.__getitem__, entries), Index, len(entries)), tuple(position))

    @staticmethod
    def of_numbers(numbers: Sequence[object]) -> "Column[Any]":
        """Intern numbers. Equal ones of different types, such as 0.1 and Fraction(0.1), are read differently."""
        return Column.of(list(zip(map(type, numbers), numbers, strict=True))).map(lambda key: key[1])

    def __len__(self) -> int:
        return len(self.index)

    def __getitem__(self, position: int) -> T:
        entry: T = self.table[self.index[position]]
        return entry

    def take(self, positions: Array) -> "Column[T]":
        """The entries at `positions`, which may be a mask."""
        return Column(self.index[positions], self.table)

    def map(self, function: Callable[[T], U]) -> "Column[U]":
        """Apply `function` once to each entry of the table."""
        return Column(self.index, tuple(map(function, self.table)))

    def where(self, test: Callable[[T], bool]) -> Array:
        """A mask of the entries that pass `test`."""
        passes = np.fromiter(map(test, self.table), np.bool_, len(self.table))
        return passes.take(self.index) if passes.any() else np.zeros(len(self), np.bool_)

    def replace(self, positions: Array, entries: "Column[T]") -> "Column[T]":
        """A copy with `entries` at `positions`."""
        return Column(self.index_with(positions, entries), (*self.table, *entries.table))

    def index_with(self, positions: Array, entries: "Column[T]") -> Array:
        """The index of that copy, whose table is this one followed by that of `entries`."""
        index = self.index.copy()
        index[positions] = entries.index + len(self.table)
        return index

    def used(self) -> "Column[T]":
        """The same entries over a table in which each is used."""
        if 16 * len(self) < len(self.table):  # so that the time does not depend on the rest of a long table
            kept, index = np.unique(self.index, return_inverse=True)
            return Column(index.astype(Index), part_of(self.table, kept))
        is_used = mask_of(len(self.table), self.index[::_SAMPLE_STRIDE])  # a sample usually meets nearly every entry
        if len(missed := np.flatnonzero(~is_used)) <= _MOST_TO_SEARCH_FOR:
            is_used[missed] = [(self.index == entry).any() for entry in missed.tolist()]
        else:
            is_used = mask_of(len(self.table), self.index)
        if is_used.all():
            return self
        return Column(_renumbered(self.index, starts(is_used)), part_of(self.table, np.flatnonzero(is_used)))

    def compact(self) -> "Column[T]":
        """The same entries over a table in which each is used and stands once."""
        used = self.used()
        distinct = Column.of(used.table)
        return Column(
            used.index if len(distinct.table) == len(used.table) else _renumbered(used.index, distinct.index),
            distinct.table,
        )

    def tolist(self) -> list[T]:
        """Every entry, in order."""
        entries: list[T] = objects(self.table)[self.index].tolist()
        return entries


def concatenated(first: Column[U], second: Column[U]) -> Column[U]:
    """The entries of one column, and then those of another."""
    return Column(np.concatenate([first.index, second.index + len(first.table)]), (*first.table, *second.table))


def as_asked(made: Array, dtype: "npt.DTypeLike | None", copy: bool | None) -> Array:
    """What `__array__` returns for an array that it has just made."""
    if copy is False:
        raise ValueError("the entries are not stored as an array, so they must be copied")
    return made if dtype is None else made.astype(dtype)
