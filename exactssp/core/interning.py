"""Find the distinct rows of a ragged array in linear time.

Large models repeat a few numbers and a few equations many times. Exact arithmetic is done once for each.
"""

from collections.abc import Callable
from typing import TypeAlias, TypeVar

import numpy as np
import numpy.typing as npt

from exactssp.core.arrays import Column, Index, Indices
from exactssp.core.kernel import Unsigned, helper, inner_helper, kernel
from exactssp.core.lazy_table import entries_at

T = TypeVar("T")
U = TypeVar("U")
V = TypeVar("V")
_Digests: TypeAlias = npt.NDArray[np.uint64]

_ODD_MULTIPLIER, _FOLD, _ONE = np.uint64(0x2545F4914F6CDD1D), np.uint64(29), np.uint64(1)
_EMPTY = 0


def distinct_rows(keys: Indices, begin: Indices, end: Indices, heads: Indices | None = None) -> tuple[Indices, Indices]:
    """Number the rows `(heads[r], *keys[begin[r]:end[r]])` so that just the equal ones share a number.

    Returns each row's number and each number's first row. Rows are compared in full, so a hash collision costs
    time only.
    """
    return _number_rows(heads, keys, begin, end)


def distinct(keys: Indices) -> tuple[Indices, Indices]:
    """`distinct_rows` for rows of one integer each."""
    nothing = np.empty(0, Index)
    return _number_rows(keys.astype(np.int64, copy=False), None, nothing, nothing)


def paired(left: Indices, right: Indices) -> Indices:
    """One 64-bit key for each two non-negative 32-bit indices."""
    keys = left.astype(np.int64)
    keys <<= 32
    keys |= right
    return keys


def combined(function: Callable[[T, U], V], left: Column[T], right: Column[U]) -> Column[V]:
    """`function` of each two entries that stand side by side. It is called once for each distinct two."""
    index, first = distinct(paired(left.index, right.index))
    sides = (entries_at(left.table, left.index[first]), entries_at(right.table, right.index[first]))
    return Column(index, list(map(function, *sides)))


@kernel()
def _number_rows(
    heads: Indices | None, keys: Indices | None, begin: Unsigned, end: Unsigned
) -> tuple[Indices, Indices]:
    """Look each row up in a hash table of the distinct rows so far, and give it the next number if it is new.

    A row's search starts at the slot that its digest's leading bits name, and goes on to the first empty slot. A full
    slot holds one more than a number. The outer loop makes the table larger whenever a quarter of it is full.
    """
    count = len(begin) if heads is None else len(heads)
    number = np.empty(count, Index)
    first_row, digests = np.empty(count, np.uint32), np.empty(count, np.uint64)  # of each number
    slot_bits, found, row = 6, 0, 0
    while row < count:
        slot_bits += 2
        table = _hash_table(digests[:found], slot_bits)
        shift, last_slot = np.uint64(64 - slot_bits), np.uint64(len(table) - 1)
        while 0 <= row < count and 4 * found < len(table):
            digest = _digest(heads, keys, begin, end, row)
            slot = digest >> shift
            while table[slot] != _EMPTY:
                known = np.uint32(table[slot] - 1)
                if digests[known] == digest and _is_true_match(heads, keys, begin, end, row, first_row[known]):
                    break
                slot = (slot + _ONE) & last_slot
            if table[slot] == _EMPTY:
                first_row[found], digests[found] = row, digest
                found += 1
                table[slot] = found
            number[row] = table[slot] - 1
            row += 1
    return number, first_row[:found].astype(Index)


@helper
def _hash_table(digests: _Digests, slot_bits: int) -> Unsigned:
    """A table of 2^`slot_bits` slots that holds the numbers with these digests."""
    table = np.zeros(1 << slot_bits, np.uint32)
    shift, last_slot = np.uint64(64 - slot_bits), np.uint64(len(table) - 1)
    for number in range(len(digests)):
        slot = digests[number] >> shift
        while table[slot] != _EMPTY:
            slot = (slot + _ONE) & last_slot
        table[slot] = number + 1
    return table


@inner_helper
def _digest(heads: Indices | None, keys: Indices | None, begin: Unsigned, end: Unsigned, row: int) -> np.uint64:
    """A row's hash."""
    digest = _ODD_MULTIPLIER if heads is None else np.uint64(heads[row]) * _ODD_MULTIPLIER
    if keys is not None:
        for position in range(begin[row], end[row]):
            digest = (digest + (digest >> _FOLD) + np.uint64(keys[position])) * _ODD_MULTIPLIER
    return digest


@inner_helper
def _is_true_match(
    heads: Indices | None, keys: Indices | None, begin: Unsigned, end: Unsigned, row: int, other: int
) -> bool:
    """Whether two rows with one digest are equal."""
    if keys is None:
        return True  # multiplying a head by an odd number is one-to-one
    same: bool = end[other] - begin[other] == end[row] - begin[row]
    if heads is not None:
        same &= heads[other] == heads[row]
    if same:
        for offset in range(end[row] - begin[row]):
            same &= keys[begin[row] + offset] == keys[begin[other] + offset]
    return same
