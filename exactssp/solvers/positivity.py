"""Does every class among some pairs have positive gain? The heart of Assumption 1.1(ii).

A class's gain is the mean, under its invariant distribution, of its slacks under any potential. So a
potential with no negative slack leaves only the classes whose slacks are all zero, and those show in the
graph. The potential is zero if no cost is negative, and otherwise the optimal value when every state
may also stop for free: rounded from floats with all costs lowered a little, or exact where that fails.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from exactssp.core.arrays import Floats, Index, Indices, Mask, mask_of
from exactssp.core.lazy_numbers import signs
from exactssp.core.rationals import ExactVector
from exactssp.graph.end_components import EndComponents, end_components, largest_by_level, whole_levels
from exactssp.graph.searches import STOP, Graph
from exactssp.solvers.bellman import rounded
from exactssp.solvers.free_cycles import BIAS, best_stopping
from exactssp.solvers.iteration import optimize
from exactssp.solvers.problem import Problem
from exactssp.solvers.recurrence import Cycle, smallest_classes
from exactssp.solvers.screening import slack_signs


@dataclass(frozen=True, eq=False)
class Positivity:
    """Classes of gain ≤ 0, and for every block that holds none of them a proof that it has none.

    In those blocks no inner pair has negative slack under `potential`, and one with zero slack can lower `rank`.
    """

    cycles: tuple[Cycle, ...]
    potential: ExactVector
    rank: Indices


def decide_positivity(problem: Problem, parts: EndComponents, inner: Mask, *, one_cycle: bool) -> Positivity:
    """Decide for the blocks whose inner pairs are `inner`. With `one_cycle`, any class of gain ≤ 0 ends the work."""
    graph, parts = problem.graph, EndComponents(inner, parts.level)
    potential, signs = ExactVector.zeros(graph.state_count), problem.exact_costs.signs()[problem.cost.index]
    cycles: list[Cycle] = []
    mixed = whole_levels(graph, parts, inner & (signs < 0))
    if mixed.any():
        bias = _room(problem, EndComponents(mixed, parts.level))
        found = best_stopping(
            problem, EndComponents(mixed, parts.level), problem.float_costs, -bias, one_cycle=one_cycle
        )
        for suspect in classes_of(problem, found.circling, parts.level):
            if one_cycle and suspect.sign <= 0:
                return Positivity((suspect,), potential, parts.level)
            cycles += [suspect] if suspect.sign < 0 else []
        inner = inner & ~whole_levels(graph, parts, np.array([cycle.pairs[0] for cycle in cycles], Index))
        values = np.where(mask_of(graph.state_count, graph.owner[mixed & inner & ~found.unbounded]), found.values, 0.0)
        potential = rounded(values, float(bias[mixed].min()) / 4, problem.cost_unit)
        signs = slack_signs(problem, potential, inner)
    if (unproved := whole_levels(graph, parts, inner & (signs < 0))).any():
        optimum = optimize(problem, unproved, np.full(graph.state_count, STOP, Index))
        potential = potential.zero_outside(~mask_of(graph.state_count, graph.owner[unproved])) + optimum.values
        signs, inner = np.where(unproved, optimum.signs, signs), inner & ~optimum.unbounded[graph.owner]
        cycles += optimum.cycles
    tight = end_components(graph, inner & (signs == 0))
    if tight.inner.any() and not (one_cycle and cycles):
        free = classes_of(problem, staying_policy(graph, tight.inner), parts.level)
        cycles += [replace(cycle, offsets=potential) for cycle in islice(free, 1 if one_cycle else None)]
    return Positivity(tuple(cycles[:1] if one_cycle else cycles), potential, tight.level)


def negative_classes(problem: Problem, parts: EndComponents) -> list[Cycle]:
    """A class of negative gain in each end component where floats can find one."""
    graph = problem.graph
    mixed = EndComponents(whole_levels(graph, parts, parts.inner & (signs(problem.cost) < 0)), parts.level)
    if not mixed.inner.any():
        return []
    circling = best_stopping(problem, mixed, problem.float_costs, _room(problem, mixed)).circling
    return [cycle for cycle in classes_of(problem, circling, parts.level) if cycle.sign < 0]


def _room(problem: Problem, parts: EndComponents) -> Floats:
    """For each pair, a small share of the largest cost in its end component. It leaves room to round a potential."""
    return BIAS * np.maximum(largest_by_level(problem.graph, parts, np.abs(problem.float_costs)), 2.0**-900)


def staying_policy(graph: Graph, inner: Mask) -> Indices:
    """A policy that takes an inner pair wherever there is one, preferring few outcomes for a short witness."""
    pairs = np.flatnonzero(inner)
    pairs = pairs[np.argsort(np.diff(graph.outcome_start)[pairs], kind="stable")][::-1]
    policy = np.full(graph.state_count, STOP, Index)
    policy[graph.owner[pairs]] = pairs
    return policy


def classes_of(problem: Problem, policy: Indices, region: Indices) -> Iterator[Cycle]:
    """The policy's smallest class in each region that has one."""
    return smallest_classes(problem, policy, problem.chain(policy).components, region)
