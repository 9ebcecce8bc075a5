"""The loop that factors a sparse system. `elimination` says what the system is."""

from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np

from exactssp.core.arrays import Array, Index, Indices
from exactssp.core.kernel import (
    Unsigned,
    array_behind,
    checkpoint,
    compiled_as,
    helper,
    inner_helper,
    kernel,
    plain,
    signed,
)
from exactssp.graph.searches import Groups
from exactssp.linalg.arithmetic import Number, inverse, plus, plus_times_at_once, times

_FEWEST_FOR_NUMPY = 24
_SMALLEST_TAIL, _FULL_ROWS_BEFORE_TAIL = 48, 4
_SHARE_THAT_LEAKS = 1 / 16
"""Of a dropped weight. The rest stays at its state, which is right for smooth solutions but alone is unstable."""


class System(NamedTuple):
    """State i has a leak, and the weight `table[entry_of[k]]` on `column[k]` for k from `begin[i]` up to `end[i]`."""

    begin: Unsigned
    end: Unsigned
    column: Unsigned
    entry_of: Unsigned
    table: Array
    leak: Array


class Triangles(NamedTuple):
    """The lower and upper factors. Rows and columns count the coupled states in the order of their elimination.

    Row r holds its weights on earlier states from `row_start[r]`, and from `split[r]` those on later states, divided
    by the pivot.
    """

    row_start: Indices
    split: Indices
    columns: Indices
    weights: Array
    inverse_pivot: Array


@helper
def _grown(array: Array, used: int, needed: int) -> Array:
    """An array with twice the room needed, which starts with the `used` entries of `array`."""
    larger = plain(np.empty(2 * needed, array_behind(array).dtype))
    for position in range(used):
        larger[position] = array[position]
    return larger


class _Row(NamedTuple):
    """The row that is being reduced. It has `weight[c]` in column c if `last_row[c]` is its number, and else none.

    Its columns before a *limit* are to be eliminated and are in the heap `earlier`. The others are at the start of
    `later`. The limit is the diagonal, or the start of the tail.
    """

    weight: Array
    last_row: Indices
    earlier: list[int]
    later: Indices


@helper
def _new_entry(current: _Row, row: int, limit: int, column: int, weight: Number, later_count: int) -> int:
    """Give the current row a weight in a column where it had none. Returns the new number of later columns."""
    current.last_row[column], current.weight[column] = row, weight
    if column < limit:
        heappush(current.earlier, signed(column))
        return later_count
    current.later[later_count] = column
    return later_count + 1


@compiled_as(lambda *_: 0)
def _add_at_once(
    current: _Row,
    row: int,
    limit: int,
    share: Number,
    columns: Indices,
    weights: Array,
    later_count: int,
    prime: int | None,
) -> int:
    """Add `share` times some entries to the current row, through numpy. Returns the new number of later columns."""
    columns, weight_on = np.asarray(columns, np.intp), array_behind(current.weight)
    for column in columns[array_behind(current.last_row)[columns] != row].tolist():
        later_count = _new_entry(current, row, limit, column, 0, later_count)
    weight_on[columns] = plus_times_at_once(weight_on[columns], share, array_behind(weights), prime)
    return later_count


@compiled_as(lambda _: False)
def _is_faster_at_once(count: int) -> bool:
    """Whether numpy beats a loop over this many entries. In compiled code it never does."""
    return count >= _FEWEST_FOR_NUMPY


@helper
def _total_weight(current: _Row, later_count: int, outflow: float) -> float:
    for column in current.earlier:
        outflow += current.weight[column]
    for slot in range(later_count):
        outflow += current.weight[current.later[slot]]
    return outflow


@inner_helper
def _drop_later_weights(current: _Row, later_count: int, least: float) -> tuple[int, float]:
    """Keep the later columns whose weight is at least `least`. Returns their number, and the weight of the others."""
    kept, dropped = 0, 0.0
    for slot in range(later_count):
        column = current.later[slot]
        if current.weight[column] < least:
            dropped += current.weight[column]
        else:
            current.later[kept] = column
            kept += 1
    return kept, dropped


@kernel()
def factor(
    system: System, coupled: Groups, component: Indices, prime: int | None, negligible: float | None
) -> tuple[Indices, Indices, Indices, Array, Array, Array, Indices]:
    """The fields of `Triangles`, by elimination within each component of several states, row by row.

    A row's *outflow* is its leak plus its weights on other components. Its weight on an earlier state is passed on
    along that state's finished row, of which the share `escape` is outflow and the rest goes to later states.

    Once rows come out rather full, the rest of the component is its *tail*, whose states are left to be eliminated
    among themselves. So the outflows of their rows are returned too, and the row at which each tail starts.
    """
    begin, end, column, entry_of, table, leak = plain(system)
    states, count, kind = plain(coupled.members), len(coupled.members), system.table.dtype
    row_of, component, edge_count = plain(np.empty(len(begin), np.uint32)), plain(component), 0
    for row in range(count):
        row_of[states[row]] = row
        edge_count += end[states[row]] - signed(begin[states[row]])
    row_start, split = plain(np.zeros(count + 1, np.uint64)), plain(np.empty(count, np.uint64))
    columns, weights, used = plain(np.empty(2 * edge_count, np.uint32)), plain(np.empty(2 * edge_count, kind)), 0
    inverse_pivot, escape = plain(np.zeros(count, kind)), plain(np.empty(count, kind))
    weight_on, last_row, later = (
        plain(np.empty(count, kind)),
        plain(np.full(count, -1, Index)),
        plain(np.empty(count, np.uint32)),
    )
    earlier = [0 for _ in range(0)]  # an empty list whose type numba can tell
    current, tail_start = _Row(weight_on, last_row, earlier, later), np.empty(len(coupled.start) - 1, np.int64)
    for block in range(len(coupled.start) - 1):
        low, high = signed(coupled.start[block]), signed(coupled.start[block + 1])
        tail, full_rows = high, 0
        for row in range(low, high):
            checkpoint()
            needed = used + high - low
            if needed > len(columns):
                columns, weights = _grown(columns, used, needed), _grown(weights, used, needed)

            # Load the state's weights. Returns to the state itself collect on the diagonal, which is never read.
            state = states[row]
            outflow, later_count, limit = leak[state], 0, min(row, tail)
            last_row[row], weight_on[row] = row, outflow
            for edge in range(begin[state], end[state]):
                other, weight = row_of[column[edge]], table[entry_of[edge]]
                if component[column[edge]] != component[state]:
                    outflow = plus(outflow, weight, prime)
                elif last_row[other] == row:
                    weight_on[other] = plus(weight_on[other], weight, prime)
                else:
                    later_count = _new_entry(current, row, limit, other, weight, later_count)

            if negligible is not None:
                least = negligible * _total_weight(current, later_count, outflow)

            # Eliminate the earlier states, first to last. Their weights are the row's part of the lower factor.
            while earlier:
                pivot = heappop(earlier)
                share = weight_on[pivot]
                if negligible is not None and share < least:
                    outflow += _SHARE_THAT_LEAKS * share
                    continue
                columns[used], weights[used] = pivot, share
                used += 1
                outflow = plus(outflow, times(share, escape[pivot], prime), prime)
                first, beyond = split[pivot], row_start[pivot + 1]
                if _is_faster_at_once(beyond - first):
                    run = slice(first, beyond)
                    later_count = _add_at_once(
                        current, row, limit, share, columns[run], weights[run], later_count, prime
                    )
                    continue
                for entry in range(first, beyond):
                    other, weight = columns[entry], times(share, weights[entry], prime)
                    if last_row[other] == row:
                        weight_on[other] = plus(weight_on[other], weight, prime)
                    else:
                        later_count = _new_entry(current, row, limit, other, weight, later_count)

            if row >= tail:
                escape[row], split[row] = outflow, used + row - tail
                for ahead in range(tail, high):
                    if ahead != row:
                        columns[used], weights[used] = ahead, weight_on[ahead] if last_row[ahead] == row else 0
                        used += 1
                row_start[row + 1] = used
                continue

            if negligible is not None:
                later_count, dropped = _drop_later_weights(current, later_count, least)
                outflow += _SHARE_THAT_LEAKS * dropped

            # The pivot is the sum of all that remains. Divided by it, that is the row's part of the upper factor.
            total = outflow
            for slot in range(later_count):
                total = plus(total, weight_on[later[slot]], prime)
            inverse_pivot[row] = inverse(total, prime)
            escape[row], split[row] = times(outflow, inverse_pivot[row], prime), used
            for slot in range(later_count):
                columns[used], weights[used] = later[slot], times(weight_on[later[slot]], inverse_pivot[row], prime)
                used += 1
            row_start[row + 1] = used

            left = high - row - 1
            full_rows = full_rows + 1 if negligible is None and 3 * later_count >= 2 * left else 0
            if full_rows >= _FULL_ROWS_BEFORE_TAIL and _SMALLEST_TAIL**2 <= left * left <= 16 * (used + edge_count):
                tail = row + 1
        tail_start[block] = tail
    return (
        array_behind(row_start),
        array_behind(split),
        array_behind(columns[:used]),
        array_behind(weights[:used]),
        array_behind(inverse_pivot),
        array_behind(escape),
        tail_start,
    )
