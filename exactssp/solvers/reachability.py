"""The greatest or least probability of reaching a target, and the greatest cost of getting there.

The graph settles where the probability is 0 or 1. What is left is a shortest path problem whose only cost is the chance
of stepping onto a state of probability 1.
"""

from dataclasses import dataclass, replace

import numpy as np
from gmpy2 import mpq

from exactssp.core.arrays import Column, Index, Indices, Mask
from exactssp.core.limits import advising
from exactssp.core.numbers import Exact
from exactssp.core.rationals import ExactVector, Rationals
from exactssp.graph.end_components import doomed_levels, inevitable_levels
from exactssp.graph.searches import STOP, UNREACHED, Graph
from exactssp.solvers.enclosing import Enclosed, enclose_problem
from exactssp.solvers.problem import Problem, expected_costs, keep_pairs
from exactssp.solvers.solving import solve_problem


@dataclass(frozen=True, eq=False)
class Reached:
    """Bounds on the probabilities, which are one object if they are exact, and a policy whose own lie between them."""

    graph: Graph
    lower: ExactVector
    upper: ExactVector
    policy: Indices
    """STOP wherever the choice cannot matter."""
    levels: Indices | None
    """For the least probability, a rank that every pair lowers where it is positive."""

    @property
    def rank(self) -> Indices:
        """A rank that the pairs behind the lower bound can lower."""
        return np.maximum(self.graph.policy_rank(self.policy) if self.levels is None else self.levels, 0)


def indicator(states: Mask) -> ExactVector:
    """1 at these states, and 0 elsewhere."""
    return ExactVector(states.astype(Index), Rationals.of([mpq(0), mpq(1)]))


def solve_or_enclose(problem: Problem, tolerance: Exact | None) -> Enclosed:
    """Without a tolerance, both bounds are the exact result."""
    if tolerance is not None:
        with advising(None):
            return enclose_problem(problem, tolerance)
    with advising("give a tolerance"):
        return Enclosed(exact := solve_problem(problem), exact)


def reach_problem(problem: Problem, target: Mask, avoid: Mask, tolerance: Exact | None, *, greatest: bool) -> Reached:
    """A run fails at a state to `avoid` or at a goal, unless that is in the `target`. Costs play no part."""
    graph, levels = problem.graph, None
    usable = ~(target | avoid)[graph.owner]
    if greatest:
        is_possible = graph.can_reach(target, usable)
        usable &= is_possible[graph.owner]
        is_sure = doomed_levels(graph, usable, target) == UNREACHED
        policy = graph.paths_to(target, usable & ~graph.pairs_into(~is_sure))[1]
    else:
        levels = inevitable_levels(graph, usable, target)
        is_possible = levels != UNREACHED
        is_sure = ~graph.can_reach(~is_possible, usable)
        policy = _staying_in(graph, ~is_possible, usable)
    lower = upper = indicator(is_sure)
    if len(pairs := np.flatnonzero((is_possible & ~is_sure)[graph.owner])):
        sign, kept = -1 if greatest else 1, keep_pairs(problem, pairs)
        gains = Column(is_sure[kept.graph.successor].astype(Index), (mpq(0), mpq(sign)))
        kept = replace(kept, cost=expected_costs(kept.graph.outcome_start, kept.probability, gains))
        found = solve_or_enclose(kept, tolerance)
        policy = np.where(found.lower.policy == STOP, policy, pairs[found.lower.policy]).astype(Index)
        low, high = (found.upper, found.lower) if greatest else (found.lower, found.upper)
        if low.values is high.values:
            lower = upper = _with_ones(low.values.times_sign(sign), is_sure)
        else:
            lower, upper = (_within_0_and_1(lower + side.values.times_sign(sign)) for side in (low, high))
    return Reached(graph, lower, upper, policy, levels)


def _with_ones(values: ExactVector, states: Mask) -> ExactVector:
    """1 at these states. Adding an `indicator` would make a number for every state, where a few serve."""
    last = len(values.table)
    one = values.table.with_zero().take(np.array([last])) + Rationals.of([mpq(1)])  # over the others' denominator
    return ExactVector(np.where(states, Index(last), values.index), Rationals.joined([values.table, one]))


def _within_0_and_1(bound: ExactVector) -> ExactVector:
    is_above = (bound + -indicator(np.ones(len(bound.index), np.bool_))).signs() > 0
    return bound.zero_outside((bound.signs() > 0) & ~is_above) + indicator(is_above)


def _staying_in(graph: Graph, states: Mask, usable: Mask) -> Indices:
    """A policy that takes a usable pair which stays among `states`, wherever there is one."""
    pairs = np.flatnonzero(usable & states[graph.owner] & ~graph.pairs_into(~states))[::-1]
    policy = np.full(graph.state_count, STOP, Index)
    policy[graph.owner[pairs]] = pairs
    return policy


def worst_case(problem: Problem, tolerance: Exact | None) -> tuple[Enclosed, Indices]:
    """The least costs, counted as -inf wherever some policy may never end; and the rank that proves both.

    With costs negated, that is PRISM's greatest expected reward. At those states the policy is one that may not end.
    """
    graph = problem.graph
    levels = inevitable_levels(graph, graph.all_pairs, graph.is_goal)
    distance, straying = graph.paths_to(levels == UNREACHED, graph.all_pairs)
    may_stray = distance != UNREACHED
    straying = np.where(distance == 0, _staying_in(graph, distance == 0, graph.all_pairs), straying)
    pairs = np.flatnonzero(~may_stray[graph.owner])
    found = solve_or_enclose(keep_pairs(problem, pairs) if may_stray.any() else problem, tolerance)
    policy = np.where(may_stray, straying, np.append(pairs, STOP)[found.lower.policy]).astype(Index)
    lower = replace(found.lower, problem=problem, policy=policy, infinite=-may_stray.astype(np.int8))
    return Enclosed(lower, replace(lower, values=found.upper.values)), np.where(may_stray, distance, levels)
