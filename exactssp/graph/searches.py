"""The transition graph of a model, and the linear-time searches on it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from exactssp.core.arrays import Index, Indices, Mask, any_in_rows, mask_of, rows_of
from exactssp.core.compile_policy import expect_model
from exactssp.core.kernel import Unsigned, inner_helper, kernel

STOP = -1
"""A policy's entry at a state where the process ends at no cost: a goal, or a state left out."""

UNREACHED = -1
"""The distance or level of a state that a search has not found."""

_UNVISITED = 0


class Groups(NamedTuple):
    """A ragged array of states or pairs, as kernels take it: group g is `members[start[g]:start[g + 1]]`."""

    start: Unsigned
    members: Unsigned


@dataclass(frozen=True, eq=False)
class Components:
    """Strongly connected components, each listed after all those that it can reach.

    Component c holds the states `order[start[c]:start[c + 1]]`; `label` gives each state's component.
    `is_closed` marks those that have edges and none that leaves.
    """

    order: Indices
    start: Indices
    label: Indices
    is_closed: Mask

    @property
    def groups(self) -> Groups:
        """The states of each component."""
        return Groups(self.start, self.order)

    @cached_property
    def coupled(self) -> tuple[Indices, Indices]:
        """The components of several states, as a ragged array of positions in `order`."""
        return _rows_of_several(self.start)

    def members(self, component: int) -> Indices:
        """The states of one component."""
        return self.order[self.start[component] : self.start[component + 1]]


def strong_components(begin: Indices, end: Indices, target: Indices) -> Components:
    """The components of the graph with edges from i to `target[begin[i]:end[i]]`; negative ones are absent."""
    return Components(*_find_components(begin, end, target))


class GraphArrays(NamedTuple):
    """The fields of a `Graph`, as kernels take them."""

    pair_start: Unsigned
    outcome_start: Unsigned
    successor: Unsigned
    owner: Unsigned


@dataclass(frozen=True, eq=False)
class Graph:
    """Which states each action can lead to. Sets of states or pairs are masks.

    A *pair* is a state with one of its actions. State i owns the pairs from `pair_start[i]` up to `pair_start[i + 1]`,
    and `owner` gives each pair's state. Pairs own outcomes in the same way, and each outcome has a `successor`.
    """

    pair_start: Indices
    outcome_start: Indices
    successor: Indices
    owner: Indices

    def __post_init__(self) -> None:
        expect_model(self.state_count)

    @property
    def arrays(self) -> GraphArrays:
        """The graph for a kernel."""
        return GraphArrays(self.pair_start, self.outcome_start, self.successor, self.owner)

    @property
    def state_count(self) -> int:
        """The number of states, goals included."""
        return len(self.pair_start) - 1

    @cached_property
    def is_goal(self) -> Mask:
        """The states without pairs."""
        mask: Mask = self.pair_start[1:] == self.pair_start[:-1]
        return mask

    @cached_property
    def all_pairs(self) -> Mask:
        """The set of every pair."""
        return np.ones(len(self.owner), np.bool_)

    @cached_property
    def incoming(self) -> Groups:
        """For each state, the pair of every outcome that leads to it."""
        return Groups(*_group_pairs_by_successor(self.arrays))

    def paths_to(self, targets: Mask, usable: Mask) -> tuple[Indices, Indices]:
        """Each state's distance from `targets` along usable pairs, and a pair that can shorten it."""
        return _search_backwards(self.incoming, self.owner, usable, targets)

    def can_reach(self, targets: Mask, usable: Mask) -> Mask:
        """The states with a path to `targets` along usable pairs."""
        reaches: Mask = self.paths_to(targets, usable)[0] != UNREACHED
        return reaches

    def reached_from(self, sources: Mask) -> Mask:
        """The states to which a path leads from `sources`."""
        if not sources.any():
            return sources
        start, pairs = self.incoming
        backwards = Graph(start, np.arange(len(pairs) + 1, dtype=Index), self.owner[pairs], rows_of(start))
        return backwards.can_reach(sources, backwards.all_pairs)

    def pairs_into(self, states: Mask) -> Mask:
        """The pairs that have a successor in `states`."""
        return any_in_rows(self.outcome_start, states[self.successor])

    def pairs_used_by(self, policy: Indices) -> Mask:
        """The pairs that `policy` takes."""
        return mask_of(len(self.owner), policy[policy != STOP])

    def policy_rank(self, policy: Indices) -> Indices:
        """Each state's distance, under `policy`, from a state where it stops."""
        return self.paths_to(policy == STOP, self.pairs_used_by(policy))[0]

    def components(self, usable: Mask) -> Components:
        """The strongly connected components along usable pairs."""
        target = self.successor
        if not usable.all():
            target = np.where(np.repeat(usable, np.diff(self.outcome_start)), target, Index(-1))
        first_outcome = self.outcome_start[self.pair_start]
        return strong_components(first_outcome[:-1], first_outcome[1:], target)


@kernel()
def _rows_of_several(start: Unsigned) -> tuple[Indices, Indices]:
    """The `start` array of the rows that have more than one position, and those positions."""
    kept_start, positions = np.empty(start[-1] // 2 + 1, Index), np.empty(start[-1], Index)
    kept_start[0] = rows = count = 0
    for row in range(len(start) - 1):
        if start[row + 1] > start[row] + 1:
            for position in range(start[row], start[row + 1]):
                positions[count] = position
                count += 1
            rows += 1
            kept_start[rows] = count
    return kept_start[: rows + 1].copy(), positions[:count].copy()


@kernel()
def _group_pairs_by_successor(graph: GraphArrays) -> tuple[Indices, Indices]:
    """A counting sort. `start[i + 1]` is where state i's next pair goes, so it ends as the start of state i + 1."""
    state_count, outcome_start, successor = len(graph.pair_start) - 1, graph.outcome_start, graph.successor
    start = np.zeros(state_count + 2, np.uint32)
    for state in successor:
        start[state + 2] += 1
    for state in range(state_count):
        start[state + 2] += start[state + 1]
    pairs = np.empty(len(successor), Index)
    for pair in range(len(outcome_start) - 1):
        for outcome in range(outcome_start[pair], outcome_start[pair + 1]):
            slot = successor[outcome] + 1
            pairs[start[slot]] = pair
            start[slot] += 1
    return start[:-1].view(Index), pairs


@kernel()
def _search_backwards(incoming: Groups, owner: Unsigned, usable: Mask, targets: Mask) -> tuple[Indices, Indices]:
    """Breadth-first search against the edges: each state's distance, and the pair by which it was found."""
    distance, via = np.full(len(targets), UNREACHED, Index), np.full(len(targets), STOP, Index)
    queue = np.empty(len(targets), np.uint32)
    head = tail = 0
    for state in range(len(targets)):
        if targets[state]:
            distance[state], queue[tail] = 0, state
            tail += 1
    while head < tail:
        state = queue[head]
        head += 1
        for edge in range(incoming.start[state], incoming.start[state + 1]):
            pair = incoming.members[edge]
            source = owner[pair]
            if distance[source] == UNREACHED and usable[pair]:
                distance[source], via[source], queue[tail] = distance[state] + 1, pair, source
                tail += 1
    return distance, via


@kernel()
def _find_components(begin: Unsigned, end: Unsigned, target: Indices) -> tuple[Indices, Indices, Indices, Mask]:
    """The fields of `Components`, by Tarjan's depth-first search with an explicit stack.

    A state is *open* from its visit until its component is listed. Its `mark` is then the earliest visit to an open
    state that it is known to reach; visits count from 1. Afterwards it is -1 - component. When the search turns back
    from a state that reaches no earlier open one, that state and the open ones visited after it are a component.
    """
    count = len(begin)
    mark = np.full(count, _UNVISITED, Index)
    order, start, is_closed = np.empty(count, Index), np.empty(count + 1, Index), np.empty(count, np.bool_)
    # For each depth of the search: the state, the edge to go on from, and the number of the visit.
    path, next_edge, visit = np.empty(count, np.uint32), np.empty(count, np.uint32), np.empty(count, Index)
    # The open states from which the search has turned back, and the states with an edge out of their component.
    waiting, has_exit = np.empty(count, np.uint32), np.zeros(count, np.bool_)
    visits = listed = component = waiting_count = 0
    start[0] = 0
    # Most models number a state before its successors. From the last root on, searches then stay short and local.
    for root in range(count - 1, -1, -1):
        if mark[root] != _UNVISITED:
            continue
        if _all_are_listed(target, begin[root], end[root], mark):  # a shortcut: the root is a component by itself
            order[listed], mark[root], is_closed[component] = root, -1 - component, False
            listed, component = listed + 1, component + 1
            start[component] = listed
            continue
        depth, visits = 0, visits + 1
        path[0], next_edge[0], visit[0], mark[root] = root, begin[root], visits, visits
        while depth >= 0:
            state = path[depth]
            edge = _edge_to_unvisited(state, target, next_edge[depth], end[state], mark, has_exit)
            if edge < end[state]:
                next_edge[depth], child = edge, target[edge]  # the edge is read again once the child has its mark
                depth, visits = depth + 1, visits + 1
                path[depth], next_edge[depth], visit[depth], mark[child] = child, begin[child], visits, visits
                continue
            waiting[waiting_count] = state
            waiting_count += 1
            if mark[state] == visit[depth]:
                first = waiting_count
                while first > 0 and mark[waiting[first - 1]] >= visit[depth]:
                    first -= 1
                is_closed[component] = end[state] > begin[state]
                for member in waiting[first:waiting_count]:  # finishing order, which sweeps profit from
                    order[listed], mark[member] = member, -1 - component
                    listed += 1
                    if has_exit[member]:
                        is_closed[component] = False
                waiting_count, component = first, component + 1
                start[component] = listed
            depth -= 1
    label = mark  # in place, to save memory
    for state in range(count):
        label[state] = -1 - mark[state]
    return order, start[: component + 1], label, is_closed[:component]


@inner_helper
def _all_are_listed(target: Indices, edge: int, end: int, mark: Indices) -> bool:
    """Whether each of `target[edge:end]` is a state whose component is known."""
    while edge < end and target[edge] >= 0 and mark[target[edge]] < 0:
        edge += 1
    return edge == end


@inner_helper
def _edge_to_unvisited(state: int, target: Indices, edge: int, end: int, mark: Indices, has_exit: Mask) -> int:
    """The next edge of `state` to an unvisited state, or `end`. Those passed update its `mark` and `has_exit`."""
    while edge < end:
        other = target[edge]
        if other >= 0:
            if mark[other] == _UNVISITED:
                break
            if mark[other] < 0:
                has_exit[state] = True
            elif mark[other] < mark[state]:
                mark[state] = mark[other]
        edge += 1
    return edge
