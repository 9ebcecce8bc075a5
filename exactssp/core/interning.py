"""Find the distinct rows of a ragged array in linear time.

Large models repeat a few numbers and a few equations many times. Exact arithmetic is done once for each.
"""

import numpy as np

from exactssp.core.arrays import Array, Index
from exactssp.core.kernel import Indices, helper, kernel

_ODD_MULTIPLIER = 0x2545F4914F6CDD1D


@helper
def _slot(digest: np.int64, slots: int) -> np.int64:
    return (digest ^ (digest >> 32)) & (slots - 1)


@kernel()
def distinct_rows(heads: Array, keys: Array, begin: Indices, end: Indices) -> tuple[Array, Array]:
    """Number the rows `(heads[r], *keys[begin[r]:end[r]])` so that just the equal ones share a number.

    Returns each row's number and each number's first row. An empty `heads` or `begin` leaves that part
    out of every row. Rows are compared in full, so a hash collision costs time only.
    """
    count = max(len(heads), len(begin))
    number, first, digests = np.empty(count, Index), np.empty(count, Index), np.empty(count, np.int64)
    table = np.full(64, -1, Index)
    found = row = 0
    while row < count:
        table = np.full(4 * len(table), -1, Index)
        for known in range(found):
            slot = _slot(digests[known], len(table))
            while table[slot] >= 0:
                slot = (slot + 1) & (len(table) - 1)
            table[slot] = known
        while row < count and 2 * found < len(table):
            head = np.int64(heads[row]) if len(heads) else np.int64(0)
            low, high = (begin[row], end[row]) if len(begin) else (Index(0), Index(0))
            digest = (head + 1) * _ODD_MULTIPLIER
            for position in range(low, high):
                digest = (digest + (digest >> 29) + np.int64(keys[position])) * _ODD_MULTIPLIER
            slot = _slot(digest, len(table))
            while table[slot] >= 0:
                other = first[table[slot]]
                same = digests[table[slot]] == digest and (len(heads) == 0 or heads[other] == head)
                if same and len(begin):
                    same = end[other] - begin[other] == high - low
                    offset = 0
                    while same and offset < high - low:
                        same = keys[low + offset] == keys[begin[other] + offset]
                        offset += 1
                if same:
                    break
                slot = (slot + 1) & (len(table) - 1)
            if table[slot] < 0:
                table[slot], first[found], digests[found] = found, row, digest
                found += 1
            number[row] = table[slot]
            row += 1
    return number, first[:found].copy()


def distinct(keys: Array) -> tuple[Array, Array]:
    """`distinct_rows` for rows of one integer each."""
    nothing = np.empty(0, Index)
    return distinct_rows(keys.astype(np.int64, copy=False), np.empty(0, np.int64), nothing, nothing)


def paired(left: Array, right: Array) -> Array:
    """One 64-bit key for each two non-negative 32-bit indices."""
    keys = left.astype(np.int64)
    keys <<= 32
    keys |= right
    return keys
