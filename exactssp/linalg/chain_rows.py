"""The rows of a Markov chain in floats, laid end to end in any order of its states."""

from typing import NamedTuple

import numpy as np

from exactssp.core.arrays import Floats, Index, Indices, Mask
from exactssp.core.kernel import Unsigned, kernel


class Chain(NamedTuple):
    """State i moves to `column[k]` with probability `table[entry_of[k]]`, for k from `begin[i]` up to `end[i]`."""

    begin: Unsigned
    end: Unsigned
    column: Unsigned
    entry_of: Unsigned
    table: Floats


class Rows(NamedTuple):
    """Row r has the entries from `start[r]` up to `start[r + 1]`. Columns count rows, and loops have the weight 0."""

    start: Unsigned
    column: Unsigned
    weight: Floats
    leaving: Floats
    """The probability not to loop, and 1 where the chain stops."""


NO_ROWS = Rows(np.zeros(1, Index), np.empty(0, Index), np.empty(0), np.empty(0))


@kernel()
def rearranged(rows: Rows, order: Unsigned, place: Unsigned) -> tuple[Indices, Indices, Floats, Floats]:
    """The fields of the `Rows` whose r-th is the `order[r]`-th of these."""
    start, columns = np.zeros(len(order) + 1, Index), np.empty(len(rows.column), Index)
    weights, leaving = np.empty(len(rows.column)), np.empty(len(order))
    used = np.uint32(0)
    for row in range(len(order)):
        for entry in range(rows.start[order[row]], rows.start[order[row] + 1]):
            columns[used], weights[used] = place[rows.column[entry]], rows.weight[entry]
            used = np.uint32(used + 1)
        start[row + 1], leaving[row] = used, rows.leaving[order[row]]
    return start, columns, weights, leaving


@kernel()
def rows_in_order(
    chain: Chain, order: Unsigned, place: Unsigned, is_changed: Mask, earlier: Rows
) -> tuple[Indices, Indices, Floats, Floats]:
    """The fields of `Rows`. To copy an `earlier` row is far kinder to the cache than to look it up in the chain."""
    begin, end, column, entry_of, table = chain
    edges = np.int64(0)
    for state in range(len(order)):
        edges += np.int64(end[state]) - np.int64(begin[state])
    start, columns = np.zeros(len(order) + 1, Index), np.empty(edges, Index)
    weights, leaving = np.empty(edges), np.empty(len(order))
    used = np.uint32(0)
    for row in range(len(order)):
        if is_changed[row]:
            state, total = order[row], 0.0
            for edge in range(begin[state], end[state]):
                weight = 0.0 if column[edge] == state else table[entry_of[edge]]
                columns[used], weights[used] = place[column[edge]], weight
                total, used = total + weight, np.uint32(used + 1)
            leaving[row] = total if begin[state] < end[state] else 1.0
        else:
            for entry in range(earlier.start[row], earlier.start[row + 1]):
                columns[used], weights[used] = earlier.column[entry], earlier.weight[entry]
                used = np.uint32(used + 1)
            leaving[row] = earlier.leaving[row]
        start[row + 1] = used
    return start, columns, weights, leaving


@kernel()
def left_sides(rows: Rows, values: Floats) -> Floats:
    """x − Px for x = `values`: the constants to which they are the solution."""
    sides = np.empty(len(values))
    for row in range(len(values)):
        total = rows.leaving[row] * values[row]
        for entry in range(rows.start[row], rows.start[row + 1]):
            total -= rows.weight[entry] * values[rows.column[entry]]
        sides[row] = total
    return sides
