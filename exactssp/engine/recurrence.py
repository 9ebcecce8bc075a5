"""A recurrent class of a policy, with its exact invariant distribution σ and gain Σ_i σ(i) g(i, μ(i))."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from exactssp.core.arrays import Array, Index, rows_of, select_rows, starts
from exactssp.core.numbers import Exact
from exactssp.core.rationals import Rationals
from exactssp.engine.graph import Components, Graph
from exactssp.engine.linear import solve_linear
from exactssp.engine.problem import Problem


@dataclass(frozen=True, eq=False)
class Cycle:
    """A class, as one pair for each of its states. Each pair but the first can lead to an earlier one's state."""

    pairs: Array
    distribution: Rationals
    gain: Exact


def smallest_classes(problem: Problem, policy: Array, components: Components, region: Array) -> Iterator[Cycle]:
    """The policy's smallest class in each region that has one, smallest first. `region` labels the states."""
    closed = np.flatnonzero(components.is_closed)
    closed = closed[np.argsort(np.diff(components.start)[closed], kind="stable")]
    first_in_region = np.unique(region[components.order[components.start[closed]]], return_index=True)[1]
    for component in closed[np.sort(first_in_region)]:
        yield analyse_class(problem, policy[components.members(component)])


def analyse_class(problem: Problem, pairs: Array) -> Cycle:
    """The class that consists of `pairs`, in time that does not depend on the rest of the model."""
    pairs, size = np.sort(pairs), len(pairs)
    start, outcomes = select_rows(problem.graph.outcome_start, pairs)
    source = rows_of(start)
    target = np.searchsorted(problem.graph.owner[pairs], problem.graph.successor[outcomes]).astype(Index)

    # Expected visits between two visits to the first state: v_0 = 1, and v_j = Σ_i v_i p_ij elsewhere.
    by_target = np.argsort(target, kind="stable")
    flows = problem.exact_probabilities.take(problem.probability.index[outcomes[by_target]])
    flows = flows * Rationals((target[by_target] != 0).astype(np.int64), 1)
    first_only = Rationals((np.arange(size) == 0).astype(np.int64), 1)
    columns = np.where(target == 0, Index(0), source)[by_target]
    visits = solve_linear(starts(np.bincount(target)), columns, flows, first_only)

    whole = starts([size])
    weights = Rationals(visits.over_row_denominators(whole)[0], 1)
    distribution = Rationals(weights.numerators, weights.sum_rows(whole).terms(0)[0])
    gain = (distribution * problem.exact_costs.take(problem.cost.index[pairs])).sum_rows(whole)[0]

    states = np.arange(size + 1, dtype=Index)
    alone = Graph(states, start, target, states[:-1])
    order = np.argsort(alone.paths_to(states[:-1] == 0, alone.all_pairs)[0], kind="stable")
    return Cycle(pairs[order], distribution.take(order), gain)
