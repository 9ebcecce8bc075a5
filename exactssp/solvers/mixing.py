"""What a stationary policy, which may use chance, does: its totals, its chance of ending, and its steps."""

from dataclasses import replace
from operator import mul
from typing import NamedTuple

import numpy as np

from exactssp.core.arrays import Column, Index, Indices, Integers, rows_of, starts
from exactssp.core.interning import combined
from exactssp.core.numbers import Exact
from exactssp.core.rationals import ExactVector
from exactssp.graph.searches import Graph
from exactssp.solvers.drift import only_policy
from exactssp.solvers.horizon import Horizon
from exactssp.solvers.problem import Problem, expected_costs, keep_pairs
from exactssp.solvers.reachability import reach_problem
from exactssp.solvers.solving import solve_problem
from exactssp.solvers.ties import counting_steps


class StateNumbers(NamedTuple):
    """A number for each state: 1 or -1 in `infinite` overrules `finite`."""

    finite: ExactVector
    infinite: Integers


def mixed_chain(problem: Problem, chances: Column[Exact]) -> Problem:
    """The problem with one pair at each state, which draws among the old ones with these chances."""
    pairs = np.flatnonzero(chances.where(bool))
    kept, chances = keep_pairs(problem, pairs), chances.take(pairs)
    graph = kept.graph
    weights = chances.take(rows_of(graph.outcome_start))
    probability = combined(mul, weights, kept.probability).compact()
    moving = np.flatnonzero(~graph.is_goal).astype(Index)
    menus = np.append(graph.pair_start[moving], graph.pair_start[-1])
    chain = Graph(starts(~graph.is_goal), graph.outcome_start[menus], graph.successor, moving)
    return Problem(chain, probability, expected_costs(menus, chances, kept.cost))


def _all_finite(values: ExactVector) -> StateNumbers:
    return StateNumbers(values, np.zeros(len(values.index), np.int8))


def least_costs(
    problem: Problem, steps: int | None, discount: Exact | None, policy: Indices | None = None
) -> StateNumbers:
    """Of so many steps, or else of all. Without a limit, a `policy` makes them its totals, whether or not it ends."""
    if steps is None:
        solved = solve_problem(problem, policy, discount)
        return StateNumbers(solved.values, solved.infinite)
    posed = problem if discount is None else problem.discounted(discount)
    return _all_finite(Horizon(posed, np.zeros_like(posed.graph.is_goal), steps, greatest=False).last_stage().values)


def total_costs(chain: Problem, steps: int | None, discount: Exact | None) -> StateNumbers:
    return least_costs(chain, steps, discount, only_policy(chain, ~chain.graph.is_goal))


def chances_of_ending(chain: Problem, steps: int | None) -> StateNumbers:
    goals = chain.graph.is_goal
    if steps is None:
        return _all_finite(reach_problem(chain, goals, np.zeros_like(goals), None, greatest=False).lower)
    free = replace(chain, cost=chain.cost.map(lambda cost: 0 * cost))
    return _all_finite(Horizon(free, goals, steps, greatest=False).last_stage().values)


def expected_steps(chain: Problem, steps: int | None) -> StateNumbers:
    """Until the end, or the limit."""
    return least_costs(counting_steps(chain), steps, None)
