"""Bounds on all that `solving` gives, whatever the signs of the costs and of the gains.

The first attempt takes every class to be costly, apart from those whose steps cost nothing. Only if floats close a
class are the unbounded states set aside and the other free components merged. Where floats fail, values are exact.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from exactssp.core.arrays import Index, Indices, Mask, mask_of
from exactssp.core.lazy_numbers import plus, signs
from exactssp.core.numbers import Exact
from exactssp.core.rationals import ExactVector, largest_size
from exactssp.graph.end_components import end_components
from exactssp.graph.searches import STOP
from exactssp.solvers.bracketing import Bracket, ClosedClassError, bracket, is_narrow
from exactssp.solvers.evaluation import evaluate
from exactssp.solvers.free_cycles import suspect_free_components
from exactssp.solvers.guess import likeliest_policy
from exactssp.solvers.merging import Merged, merge_free
from exactssp.solvers.positivity import negative_classes
from exactssp.solvers.problem import Problem
from exactssp.solvers.recurrence import Cycle
from exactssp.solvers.screening import slack_signs
from exactssp.solvers.solving import Solved, safe_part, solve_problem
from exactssp.solvers.totals import policy_totals


@dataclass(frozen=True, eq=False)
class Enclosed:
    """Two results that differ only in their values, which are bounds on the costs."""

    lower: Solved
    upper: Solved
    merges: tuple[Merged, ...] = ()
    """The steps from the problem to the one in which the bounds were found."""

    def surely_optimal(self) -> Mask:
        """The states of finite value whose action is proved optimal, since all others are worse even at their best."""
        lower, graph = self.lower, self.lower.problem.graph
        is_finite: Mask = (lower.infinite == 0) & ~graph.is_goal
        if lower.values is self.upper.values:
            return is_finite
        is_rival = ~graph.pairs_used_by(lower.policy) & ~graph.pairs_into(lower.infinite > 0)
        problem, width = lower.problem, largest_size((self.upper.values + -lower.values).zero_outside(is_finite))
        generous = Problem(graph, problem.probability, plus(problem.cost, -width))
        is_rival &= slack_signs(generous, lower.values, is_rival) <= 0
        leader: Indices = np.arange(graph.state_count)
        origin: Indices = np.arange(len(graph.owner))
        for merge in self.merges:  # moves within a free component are as good as the way out that they lead to
            is_rival[origin[merge.free]] = False
            leader, origin = merge.leader[leader], origin[merge.origin]
        return is_finite & ~mask_of(graph.state_count, leader[graph.owner[is_rival]])[leader]


def enclose_problem(
    problem: Problem, tolerance: Exact, policy: Indices | None = None, discount: Exact | None = None
) -> Enclosed:
    """Bounds on the optimal values, or on those of `policy`. Their width is at most `tolerance` times the largest."""
    posed = problem if discount is None else problem.discounted(discount)
    found = _optimal(posed, tolerance, discount) if policy is None else _of_policy(posed, policy, tolerance, discount)
    if found is None:
        exact = solve_problem(problem, policy, discount)
        return Enclosed(exact, exact)
    return found


def _optimal(problem: Problem, tolerance: Exact, discount: Exact | None) -> Enclosed | None:
    graph, safe = problem.graph, safe_part(problem)
    usable, unbounded, cycles = safe.usable, np.zeros(graph.state_count, np.bool_), list[Cycle]()
    try:
        found = _bracket_merged(problem, usable, safe.ending, tolerance, looks_for_offsets=False)
    except ClosedClassError:
        cycles = negative_classes(problem, end_components(graph, usable))
        unbounded = graph.can_reach(mask_of(graph.state_count, [graph.owner[x.pairs[0]] for x in cycles]), usable)
        usable, found = usable & ~unbounded[graph.owner], None
        with suppress(ClosedClassError):
            ending = np.where(unbounded, Index(STOP), safe.ending)
            found = _bracket_merged(problem, usable, ending, tolerance, looks_for_offsets=True)
    if found is None:
        return None
    policy, infinite = safe.completed(problem, found.bracket.policy, unbounded)
    lower = Solved(problem, discount, False, policy, found.bracket.lower, infinite, safe.doomed_level, tuple(cycles))
    return Enclosed(lower, replace(lower, values=found.bracket.upper), found.merges)


class _Lifted(NamedTuple):
    bracket: Bracket
    merges: tuple[Merged, ...]


def _bracket_merged(
    problem: Problem, usable: Mask, policy: Indices, tolerance: Exact, *, looks_for_offsets: bool
) -> _Lifted | None:
    """Merge the components whose steps cost nothing and, if asked, those that are free by their offsets."""
    merges: list[Merged] = []

    def merge(suspects: Mask) -> None:
        nonlocal problem, usable, policy
        if (merged := merge_free(problem, usable, suspects)) is not None:
            merges.append(merged)
            problem, usable = merged.problem, merged.problem.graph.all_pairs
            policy = likeliest_policy(problem, usable, problem.graph.is_goal)

    def lift(values: ExactVector) -> ExactVector:
        for merged in reversed(merges):
            values = merged.lifted_values(values)
        return values

    merge(usable & (signs(problem.cost) == 0))
    if looks_for_offsets and usable.any():
        merge(suspect_free_components(problem, end_components(problem.graph, usable), np.zeros(len(usable))).pairs)
    if (found := bracket(problem, usable, policy, tolerance, lift)) is None:
        return None
    policy, lower = found.policy, lift(found.lower)
    for merged in reversed(merges):
        policy = merged.lifted_policy(policy)
    return _Lifted(Bracket(lower, lower if found.upper is found.lower else lift(found.upper), policy), tuple(merges))


def _of_policy(problem: Problem, policy: Indices, tolerance: Exact, discount: Exact | None) -> Enclosed | None:
    def bounds(ending: Problem, pairs: Indices) -> list[ExactVector]:
        found = bracket(ending, ending.graph.pairs_used_by(pairs), pairs, tolerance, lambda values: values)
        return [evaluate(ending, pairs, ending.chain(pairs))[0]] * 2 if found is None else [found.lower, found.upper]

    policy = policy.astype(Index, copy=False)
    if not problem.chain(policy).components.is_closed.any():
        infinite = np.zeros(len(policy), np.int8)
        lower, upper = (Solved(problem, discount, True, policy, side, infinite) for side in bounds(problem, policy))
        return Enclosed(lower, upper)
    lower, upper = (
        Solved(problem, discount, True, policy, side.values, side.infinite, totals=side)
        for side in policy_totals(problem, policy, bounds)
    )
    is_finite = lower.infinite == 0
    fits = is_narrow(lower.values.zero_outside(is_finite), upper.values.zero_outside(is_finite), tolerance)
    return Enclosed(lower, upper) if fits else None
