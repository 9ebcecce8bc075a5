"""A Markov chain's rows in an order in which most of each state's probability goes to earlier ones.

Passes over the rows in that order carry a value all the way against the flow, where any other order may carry it only
a step. They work in floats, so nothing here decides an answer.
"""

import numpy as np

from exactssp.core.arrays import Floats, Index, Indices
from exactssp.core.kernel import kernel
from exactssp.linalg.chain_rows import NO_ROWS, Chain, Rows, rearranged, rows_in_order
from exactssp.linalg.elimination import Sparsity
from exactssp.linalg.passes import Passes

_MOST_WEAR = 1 / 2048
"""An order is renewed once this share of the states has stopped following it."""
_PASSES_TO_FIND_STOPS = 6


class OrderedChain:
    """The rows of a chain whose k-th probability is `table[index[k]]`.

    Row r belongs to the state `order[r]`, and state i has the row `place[i]`. The order and the unchanged rows of an
    `earlier` chain of the same problem are kept for as long as they serve.
    """

    order: Indices
    place: Indices
    passes: Passes
    most_strays: float

    def __init__(self, chain: Sparsity, index: Indices, table: Floats, earlier: "OrderedChain | None" = None) -> None:
        self.chain, self.surely_stops, size = chain, True, len(chain.begin)
        arrays = Chain(chain.begin, chain.end, chain.column, index, table)
        if earlier is None or not earlier.surely_stops:
            self.order = self.place = np.arange(size, dtype=Index)
            self.rows = Rows(*rows_in_order(arrays, self.order, self.place, np.ones(size, np.bool_), NO_ROWS))
            self._follow_flow()
            return
        self.order, self.place, self.most_strays = earlier.order, earlier.place, earlier.most_strays
        is_changed = (chain.begin != earlier.chain.begin) | (chain.end != earlier.chain.end)
        self.rows = Rows(*rows_in_order(arrays, self.order, self.place, is_changed.take(self.order), earlier.rows))
        is_worn = earlier.passes.follows_flow and _count_strays(self.rows) > self.most_strays
        if is_worn or not _soon_finds_stops(self.rows):
            self._follow_flow()
        else:
            self.passes = Passes(self.rows)

    def _follow_flow(self) -> None:
        """Put the rows in a new order."""
        size = len(self.order)
        if len(order := _order_by_flow(self.rows)) < size:
            self.surely_stops = False
            return
        place = np.empty(size, Index)
        place[order] = np.arange(size, dtype=Index)
        self.rows = Rows(*rearranged(self.rows, order, place))
        self.order, self.place = self.order.take(order), place.take(self.place)
        self.passes, self.most_strays = Passes(self.rows), _count_strays(self.rows) + _MOST_WEAR * size


@kernel()
def _count_strays(rows: Rows) -> int:
    """How many rows mostly lead to later ones."""
    strays = 0
    for row in range(len(rows.leaving)):
        to_earlier = 0.0
        for entry in range(rows.start[row], rows.start[row + 1]):
            to_earlier += rows.weight[entry] if rows.column[entry] < row else 0.0
        strays += 1 if 2 * to_earlier < rows.leaving[row] else 0
    return strays


@kernel()
def _order_by_flow(rows: Rows) -> Indices:
    """The rows that can stop. Each comes once half its probability goes to earlier ones, or else any."""
    start, column, weight, leaving = rows
    size = len(leaving)
    in_start = np.zeros(size + 2, np.uint32)
    for target in column:
        in_start[target + 2] += 1
    for state in range(size):
        in_start[state + 2] += in_start[state + 1]
    source, share = np.empty(len(column), np.uint32), np.empty(len(column), np.float32)
    for state in range(size):
        for entry in range(start[state], start[state + 1]):
            slot = in_start[column[entry] + 1]
            source[slot], share[slot] = state, weight[entry] / leaving[state]
            in_start[column[entry] + 1] += 1
    order, waiting = np.empty(size, np.uint32), np.empty(size, np.uint32)
    settled_share, is_listed, is_waiting = (
        np.zeros(size, np.float32),
        np.zeros(size, np.bool_),
        np.zeros(size, np.bool_),
    )
    head = listed = next_waiting = waiting_count = 0
    for state in range(size):
        if start[state] == start[state + 1]:
            order[listed], is_listed[state] = state, True
            listed += 1
    while head < listed or next_waiting < waiting_count:
        if head == listed:
            state = waiting[next_waiting]
            next_waiting += 1
            if not is_listed[state]:
                order[listed], is_listed[state] = state, True
                listed += 1
            continue
        for slot in range(in_start[order[head]], in_start[order[head] + 1]):
            state = source[slot]
            if is_listed[state]:
                continue
            settled_share[state] += share[slot]
            if settled_share[state] >= 0.5:
                order[listed], is_listed[state] = state, True
                listed += 1
            elif not is_waiting[state]:
                waiting[waiting_count], is_waiting[state] = state, True
                waiting_count += 1
        head += 1
    return order[:listed].view(Index)


@kernel()
def _soon_finds_stops(rows: Rows) -> bool:
    """Whether a few passes show that every row has a path to one that stops."""
    can_stop = np.zeros(len(rows.leaving), np.bool_)
    for _ in range(_PASSES_TO_FIND_STOPS):
        is_done = True
        for row in range(len(can_stop)):
            if not can_stop[row]:
                is_found = rows.start[row] == rows.start[row + 1]
                for entry in range(rows.start[row], rows.start[row + 1]):
                    is_found |= can_stop[rows.column[entry]]
                can_stop[row] = is_found
                is_done &= is_found
        if is_done:
            return True
    return False
