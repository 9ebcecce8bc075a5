"""An order in which to eliminate states so that few new edges appear (Markowitz's rule).

Eliminating a state joins each of its predecessors to each of its successors. The product of their numbers is the
state's *price*. The elimination is played through on the graph alone, cheapest states first.
"""

from typing import NamedTuple

import numpy as np

from exactssp.core import limits
from exactssp.core.arrays import Index, Indices, Mask, rows_of
from exactssp.core.kernel import Unsigned, checkpoint, helper, inner_helper, kernel, plain, signed
from exactssp.graph.searches import Components, Groups

MOST_ELIMINATION_WORK = 10**11
_BYTES_PER_ENTRY = 36
"""A column and a weight, in arrays that grow by doubling."""
_SMALLEST_WORTH_ORDERING = 5


class Edges(NamedTuple):
    """A graph with edges from state i to `target[begin[i]:end[i]]`."""

    begin: Unsigned
    end: Unsigned
    target: Unsigned


class _Lists(NamedTuple):
    """The neighbours of one component's states, which are called *nodes* and numbered from 0.

    Node v has its successors in list 2v and its predecessors in list 2v + 1. List k is the `length[k]` entries of a
    shared pool from `first[k]` on, where it has room for `room[k]`. To keep repeats out of a list, each writing of one
    has a number, and `stamp[v]` is that of the last one that included v.
    """

    first: Indices
    length: Indices
    room: Indices
    stamp: Indices


def elimination_order(edges: Edges, components: Components) -> Groups:
    """The components of several states, each in a good order. Raises `BudgetError` if one is hopeless in any order."""
    budget, start = float(MOST_ELIMINATION_WORK), components.coupled[0]
    size = int((start[1:] - start[:-1]).max(initial=0))
    if _BYTES_PER_ENTRY * size**2 > 8 * limits.UNCHECKED_BYTES:
        # A dense rest of n states takes n³/3 operations, and has n² entries.
        budget = min(budget, max(limits.free_memory(), 4 * limits.UNCHECKED_BYTES) ** 1.5 / _BYTES_PER_ENTRY**1.5 / 3)
    order, is_done = _ordered(edges, components, budget)
    if not is_done:
        raise limits.too_long(
            f"{size:,} states are coupled so closely that eliminating them takes too much time or memory"
        )
    return order


def cheap_order(edges: Edges, components: Components, budget: float) -> Groups | None:
    """The same, if the prices of each component add up to at most `budget`. Finding out takes no longer than that."""
    order, is_done = _ordered(edges, components, budget)
    return order if is_done else None


def order_like(earlier: Groups, components: Components) -> Groups:
    """The components of several states, in the order that was found for a graph with nearly the same edges."""
    start, positions = components.coupled
    place = np.zeros(len(components.label), Index)
    place[earlier.members] = np.arange(len(earlier.members))
    states = components.order[positions]
    return Groups(start, states[np.lexsort((place[states], rows_of(start)))])


def _ordered(edges: Edges, components: Components, budget: float) -> tuple[Groups, bool]:
    start, positions = components.coupled
    order = components.order.take(positions)
    is_done = len(order) < _SMALLEST_WORTH_ORDERING or _order_components(
        edges, components.label, start, float(budget), order
    )
    return Groups(start, order), is_done


@kernel(writes=("order",))
def _order_components(edges: Edges, component: Indices, start: Indices, budget: float, order: Indices) -> bool:
    """Rearrange each span `order[start[k]:start[k + 1]]`, which is a component. False if one is over the budget."""
    edges, component, node_of = plain(edges), plain(component), plain(np.empty(len(component), Index))
    for span in range(len(start) - 1):
        low, high = signed(start[span]), signed(start[span + 1])
        if high - low < _SMALLEST_WORTH_ORDERING:
            continue
        states = plain(order[low:high].copy())
        for node in range(len(states)):
            node_of[states[node]] = node
        lists, pool = _neighbour_lists(edges, component, states, node_of)
        nodes = _cheapest_first(lists, pool, budget)
        if not len(nodes):
            return False
        for place in range(len(states)):
            order[low + place] = states[nodes[place]]
    return True


@helper
def _neighbour_lists(edges: Edges, component: Indices, states: Indices, node_of: Indices) -> tuple[_Lists, Indices]:
    """The lists of the edges among `states`, without loops and repeats, and their pool, half of which is free."""
    size, own = len(states), component[states[0]]
    room = plain(np.zeros(2 * size, np.int64))
    for node in range(size):
        for other in edges.target[edges.begin[states[node]] : edges.end[states[node]]]:
            if component[other] == own:
                room[2 * node] += 1
                room[2 * node_of[other] + 1] += 1
    first, used = plain(np.empty(2 * size, np.int64)), 0
    for number in range(2 * size):
        first[number] = used
        used += room[number]
    pool, stamp = plain(np.empty(2 * used, np.uint32)), plain(np.zeros(size, np.int64))
    length = plain(np.zeros(2 * size, np.int64))
    for node in range(size):
        stamp[node] = writing = node + 1
        for other in edges.target[edges.begin[states[node]] : edges.end[states[node]]]:
            if component[other] == own and stamp[node_of[other]] != writing:
                stamp[node_of[other]] = writing
                successors, predecessors = 2 * node, 2 * node_of[other] + 1
                pool[first[successors] + length[successors]] = node_of[other]
                pool[first[predecessors] + length[predecessors]] = node
                length[successors] += 1
                length[predecessors] += 1
    return _Lists(first, length, room, stamp), pool


@helper
def _cheapest_first(lists: _Lists, pool: Indices, budget: float) -> Indices:
    """The nodes in the order of their elimination, or none if their prices are sure to pass the budget.

    Passes under a rising limit on the price stand in for a priority queue. A node with very many neighbours, a *hub*,
    goes to the end at once, since scanning its list for each of them would take quadratic time.
    """
    first, length, room, stamp = lists
    size, used, writing = len(stamp), len(pool) // 2, len(stamp)
    order, front, back = np.empty(size, Index), 0, size  # filled from both ends
    is_placed, remaining, remaining_count = plain(np.zeros(size, np.bool_)), plain(np.arange(size)), size
    hub_degree, limit = 16 + 4 * int(size**0.5), 1
    while remaining_count:
        kept = 0
        for node in remaining[:remaining_count]:
            if is_placed[node]:
                continue
            if length[2 * node] * length[2 * node + 1] > limit:
                remaining[kept] = node
                kept += 1
                continue
            is_placed[node], order[front] = True, node
            front += 1
            if 24 * limit > (back - front) ** 2 > 4096:
                continue  # what is left is dense in any order
            checkpoint()
            # Its predecessors inherit its successors, and then its successors inherit its predecessors.
            for side in range(2):
                bequest, heirs = 2 * node + side, 2 * node + 1 - side
                for slot in range(first[heirs], first[heirs] + length[heirs]):
                    heir = pool[slot]
                    own = 2 * heir + side
                    if not is_placed[heir] and length[own] > hub_degree:
                        back -= 1
                        is_placed[heir], order[back] = True, heir
                    if is_placed[heir]:
                        continue
                    destination = first[own]
                    if length[own] - 1 + length[bequest] > room[own]:
                        destination, room[own] = used, 2 * (length[own] + length[bequest])
                        used += room[own]
                        if used > len(pool):
                            pool = _grown(pool, used)
                    writing += 1
                    stamp[heir] = writing
                    end = _copy_list(lists, pool, own, destination, is_placed, writing)
                    end = _copy_list(lists, pool, bequest, end, is_placed, writing)
                    first[own], length[own] = destination, end - destination
        if 8 * (remaining_count - kept) < remaining_count:
            limit += 1 + limit // 3
        remaining_count = kept
        if kept * float(limit) + (size - back) ** 3.0 / 3 > budget:  # hubs end up all joined to each other
            return order[:0]
    return order


@inner_helper
def _copy_list(lists: _Lists, pool: Indices, number: int, destination: int, is_placed: Mask, writing: int) -> int:
    """Copy a list's nodes to `destination`, but for those that are placed or in this writing. Returns their end."""
    first, stamp = lists.first[number], lists.stamp
    for node in pool[first : first + lists.length[number]]:
        if stamp[node] != writing and not is_placed[node]:
            stamp[node], pool[destination] = writing, node
            destination += 1
    return destination


@helper
def _grown(pool: Indices, needed: int) -> Indices:
    larger = plain(np.empty(2 * needed, np.uint32))
    for position in range(len(pool)):
        larger[position] = pool[position]
    return larger
