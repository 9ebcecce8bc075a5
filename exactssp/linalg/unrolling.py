"""Most unknowns of a sparse system follow from a few *seeds*: an equation with one unknown left gives that one.

A band needs as many seeds as it is wide, and a grid one line of them. In floats such a recurrence would lose all
accuracy. In integers it costs a few passes over each long number, far less than building that from its digits.
"""

from itertools import islice
from typing import NamedTuple

import numpy as np
from gmpy2 import gcd, mpz

from exactssp.core import progress
from exactssp.core.arrays import Index, Indices, Integers, Mask, objects, rows_of, select_rows, starts
from exactssp.core.kernel import Unsigned, inner_helper, kernel, plain
from exactssp.core.numbers import Exact
from exactssp.linalg.integer_system import IntegerSystem

_LONGEST_MEAN_ROW = 64
"""Longer rows leave nearly all unknowns as seeds."""
_BITS_PER_REPORT = 2**27


class Unrolling:
    """The seeds of a system, and the way from them to the other unknowns. It divides by no multiple of `prime`."""

    def __init__(self, system: IntegerSystem, prime: int) -> None:
        self._size = size = len(system.diagonal)
        self.seeds: Indices = np.arange(size)
        self._steps: list[list[Exact]] = [[], [], [], []]
        self._terms: list[list[Exact]] = [[], []]
        if len(system.weight) > _LONGEST_MEAN_ROW * size:
            return
        start, column, entry = system.matrix
        row, uses = rows_of(start), starts(np.bincount(column, minlength=size))
        self.seeds, solved = _plan(start, column, uses, row[np.argsort(column, kind="stable")], entry % prime != 0)
        bounds, positions = select_rows(start, row[solved])
        others = positions[positions != np.repeat(solved, np.diff(bounds))]
        steps = column[solved], entry[solved], system.constants[row[solved]], np.diff(bounds) - 1
        self._steps, self._terms = [part.tolist() for part in steps], [column[others].tolist(), entry[others].tolist()]

    def numerators(self, of_seeds: Integers, denominator: Exact, limit: Exact) -> tuple[Integers, Exact] | None:
        """All numerators and their denominator, which may have to grow. None if it passes `limit`."""
        known: list[Exact] = [mpz(0)] * self._size
        for seed, numerator in zip(self.seeds.tolist(), of_seeds.tolist(), strict=True):
            known[seed] = numerator
        stride, terms = 1 + _BITS_PER_REPORT // limit.bit_length(), zip(*self._terms, strict=True)
        for done, (unknown, divisor, constant, term_count) in enumerate(zip(*self._steps, strict=True), 1):
            if not done % stride:
                progress.report(f"assembling {self._size:,} exact values", done / self._size)
            total = denominator * constant
            for column, entry in islice(terms, term_count):
                total -= entry * known[column]
            known[unknown], rest = divmod(total, divisor)
            if rest:
                factor = abs(divisor) // gcd(rest, divisor)
                if (denominator := denominator * factor) > limit:
                    return None
                for position in range(self._size):
                    known[position] *= factor
                known[unknown] = total * factor // divisor
        return objects(known), denominator


class _Queues(NamedTuple):
    """Linked lists of rows. Queue q has the slots from `first[q]` to `last[q]`, and is empty if the first is -1."""

    first: Indices
    last: Indices
    next_slot: Indices
    row_in: Indices


@inner_helper
def _append(queues: _Queues, queue: int, slot: int, row: int) -> None:
    if queues.first[queue] < 0:
        queues.first[queue] = slot
    else:
        queues.next_slot[queues.last[queue]] = slot
    queues.last[queue], queues.next_slot[slot], queues.row_in[slot] = slot, -1, row


@kernel()
def _plan(
    start: Unsigned, column: Unsigned, uses: Unsigned, users: Unsigned, may_divide: Mask
) -> tuple[Indices, Indices]:
    """The seeds, and in turn the entries whose unknown follows from their row.

    Unknown j occurs in the rows `users[uses[j]:uses[j + 1]]`. The next unknown comes from a row with the fewest open
    entries, so a row joins the queue for that number whenever it falls. Untouched rows wait in the last queue, which
    keeps the known part in one piece.
    """
    size, longest = len(start) - 1, 0
    open_count, is_known = np.empty(size, Index), np.zeros(size, np.bool_)
    for row in range(size):
        open_count[row] = start[row + 1] - start[row]
        longest = max(longest, open_count[row])
    ends, slots = np.full((2, longest + 1), -1, Index), np.empty((2, size + len(column)), Index)
    queues = plain(_Queues(ends[0], ends[1], slots[0], slots[1]))
    for slot in range(size):
        _append(queues, longest, slot, size - 1 - slot)
    seeds, entries = np.empty(size, Index), np.empty(size, Index)
    seed_count, entry_count, slot_count, fewest = 0, 0, size, 1
    while seed_count + entry_count < size:
        while queues.first[fewest] < 0:
            fewest += 1
        slot = queues.first[fewest]
        row, queues.first[fewest] = queues.row_in[slot], queues.next_slot[slot]
        if not open_count[row]:
            continue
        entry = np.int64(start[row])
        while is_known[column[entry]]:
            entry += 1
        unknown = column[entry]
        is_known[unknown] = True
        if open_count[row] == 1 and may_divide[entry]:
            entries[entry_count] = entry
            entry_count += 1
        else:
            seeds[seed_count] = unknown
            seed_count += 1
        for user in users[uses[unknown] : uses[unknown + 1]]:
            open_count[user] = count = open_count[user] - 1
            if count:
                _append(queues, count, slot_count, user)
                slot_count, fewest = slot_count + 1, min(fewest, count)
    return seeds[:seed_count], entries[:entry_count]
