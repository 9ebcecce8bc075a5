"""A model as the engine sees it: a graph, probabilities, and one expected cost to minimize for each pair."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from gmpy2 import mpq

from exactssp.core.arrays import (
    Array,
    Column,
    Floats,
    Index,
    Indices,
    Integers,
    any_in_rows,
    rows_of,
    select_rows,
    starts,
)
from exactssp.core.interning import distinct_rows, paired
from exactssp.core.lazy_numbers import (
    Estimated,
    joined,
    replaced,
    times,
    weighted_sums,
)
from exactssp.core.numbers import Exact
from exactssp.core.rationals import Rationals, as_words
from exactssp.graph.searches import STOP, Graph
from exactssp.linalg.elimination import Sparsity
from exactssp.model import Model
from exactssp.model.transitions import with_goals_as_one

_CLOSE = 2.0**-40


@dataclass(frozen=True, eq=False)
class Problem:
    """Minimize the expected total of `cost`. A *policy* is an array with a pair, or STOP, for each state."""

    graph: Graph
    probability: Column[Exact]
    cost: Column[Exact]

    @staticmethod
    def of(model: Model) -> "Problem":
        graph = Graph(model.pair_start, model.outcome_start, model.successor, model.owner)
        return Problem(
            graph,
            model.probability,
            times(expected_costs(model.outcome_start, model.probability, model.cost), model.sign),
        )

    def discounted(self, discount: Exact) -> "Problem":
        """The problem whose totals are the discounted ones: every step ends with probability 1 − `discount`."""
        if not discount:
            size = len(self.cost)
            goal, once = (
                np.full(size, self.graph.is_goal.argmax(), Index),
                Column(np.zeros(size, Index), [1 - discount]),
            )
            return Problem(
                replace(self.graph, outcome_start=starts(np.ones(size, Index)), successor=goal), once, self.cost
            )
        graph, table = self.graph, joined(times(self.probability, discount).table, [1 - discount])
        ends = graph.outcome_start[1:]
        start = np.add(graph.outcome_start, np.arange(len(graph.outcome_start)), dtype=Index)
        successor = np.insert(graph.successor, ends, graph.is_goal.argmax())
        probability = Column(np.insert(self.probability.index.astype(Index), ends, len(table) - 1), table)
        return Problem(Graph(graph.pair_start, start, successor, graph.owner), probability, self.cost)

    @cached_property
    def exact_probabilities(self) -> Rationals:
        """The table of `probability`, for array arithmetic."""
        return Rationals.of(self.probability.table)

    @cached_property
    def exact_costs(self) -> Rationals:
        """The table of `cost`, for array arithmetic."""
        return Rationals.of(self.cost.table)

    @cached_property
    def float_probabilities(self) -> Array:
        """The table of `probability`, for guesses."""
        table = self.probability.table
        return table.estimates if isinstance(table, Estimated) else np.array(list(map(float, table)))

    @cached_property
    def fixed_probabilities(self) -> tuple[Integers, Floats | None]:
        """The table of `probability` times 2⁶², rounded down. Of a lazy table, the estimates are taken, with radii."""
        if isinstance(table := self.probability.table, Estimated):
            return np.ldexp(table.estimates, 62).astype(np.int64), table.radii
        return as_words((p.numerator << 62) // p.denominator for p in table), None

    @cached_property
    def cost_unit(self) -> Exact:
        """About the largest size of a cost. Guesses count in this unit, so that no cost overflows."""
        if isinstance(table := self.cost.table, Estimated) and _are_close(table):
            return mpq(2) ** math.frexp(np.abs(table.estimates).max())[1]  # a short unit keeps bounds short
        return max(map(abs, self.cost.table), default=0) or 1

    @cached_property
    def float_costs(self) -> Array:
        """Each pair's cost in `cost_unit`s, for guesses."""
        if isinstance(table := self.cost.table, Estimated) and _are_close(table):
            costs: Array = table.estimates / float(self.cost_unit)
            rough = np.flatnonzero(table.radii > _CLOSE * np.abs(table.estimates))
            costs[rough] = [float(cost / self.cost_unit) for cost in table.make(rough)]
        else:
            costs = np.array([float(cost / self.cost_unit) for cost in table])
        return costs.take(self.cost.index)

    def chain(self, policy: Array) -> Sparsity:
        """The Markov chain of `policy`; its entries are numbered like the outcomes."""
        start = self.graph.outcome_start
        end = start[1:].take(policy) if len(start) > 1 else np.zeros_like(policy)
        end[policy == STOP] = start[STOP]
        return Sparsity(start.take(policy), end, self.graph.successor)


def _are_close(table: Estimated) -> bool:
    """Whether the estimates are good, beside the largest of them."""
    return bool(table.radii.max(initial=0) < _CLOSE * np.abs(table.estimates).max(initial=0))


def expected_costs(start: Indices, probability: Column[Exact], cost: Column[Exact]) -> Column[Exact]:
    """The mean of `cost` over each pair's outcomes, of which pair k has those from `start[k]` up to `start[k + 1]`."""
    index = cost.index
    costs = cost.take(start[:-1])
    changes = np.zeros(len(index), np.bool_)
    np.not_equal(index[1:], index[:-1], out=changes[1:])
    changes[start[:-1]] = False
    if not changes.any():
        return costs
    random = np.flatnonzero(any_in_rows(start, changes))
    kind, first = distinct_rows(paired(probability.index, index), start[random], start[random + 1])
    row_start, outcomes = select_rows(start, random[first])
    means = weighted_sums(row_start, probability.take(outcomes), cost.take(outcomes))
    costs = replaced(costs, random, Column(kind, means))
    return costs.used() if isinstance(means, Estimated) else costs.compact()


def merge_successors(problem: Problem) -> Problem:
    """The same problem with one outcome for each successor of a pair. All goals count as the first."""
    graph = problem.graph
    successor = with_goals_as_one(graph.is_goal)[graph.successor]
    pair = rows_of(graph.outcome_start)
    keys = pair.astype(np.int64) * graph.state_count + successor
    order = np.argsort(keys, kind="stable")
    begin = np.flatnonzero(np.diff(keys[order], prepend=-1)).astype(Index)
    run_start, index = np.append(begin, Index(len(order))), problem.probability.index[order]
    probability = Column(index[begin], problem.probability.table)
    if len(repeated := np.flatnonzero(np.diff(run_start) > 1)):
        kind, first = distinct_rows(index, run_start[repeated], run_start[repeated + 1])
        row_start, outcomes = select_rows(run_start, repeated[first])
        sums = problem.exact_probabilities.take(index[outcomes]).sum_rows(row_start)
        probability = probability.replace(repeated, Column(kind, sums.tolist())).compact()
    outcome_start = starts(np.bincount(pair[order[begin]], minlength=len(graph.owner)))
    merged = Graph(graph.pair_start, outcome_start, successor[order[begin]], graph.owner)
    return Problem(merged, probability, problem.cost)


def keep_pairs(problem: Problem, pairs: Array) -> Problem:
    """The problem with only the listed pairs, which are in rising order. States keep their numbers."""
    graph = problem.graph
    start, outcomes = select_rows(graph.outcome_start, pairs)
    pair_start = starts(np.bincount(graph.owner[pairs], minlength=graph.state_count))
    kept = Graph(pair_start, start, graph.successor[outcomes], graph.owner[pairs])
    return Problem(kept, problem.probability.take(outcomes), problem.cost.take(pairs))
