"""The values of a problem: the least costs of ending in finite expected time, or the total costs of one policy."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from exactssp.core import progress
from exactssp.core.arrays import Index, Indices, Integers, Mask
from exactssp.core.numbers import Exact
from exactssp.core.rationals import ExactVector
from exactssp.graph.end_components import doomed_levels
from exactssp.graph.searches import STOP, UNREACHED, Graph
from exactssp.solvers.evaluation import evaluate
from exactssp.solvers.guess import likeliest_policy
from exactssp.solvers.iteration import optimize
from exactssp.solvers.problem import Problem
from exactssp.solvers.recurrence import Cycle
from exactssp.solvers.totals import Totals, policy_totals


@dataclass(frozen=True, eq=False)
class Solved:
    """Values as costs to minimize, a policy, and the evidence that a certificate needs."""

    problem: Problem
    """What was solved. With a discount, it is the problem in which every step may end."""
    discount: Exact | None
    is_policy_given: bool
    policy: Indices
    """A pair for each state, and STOP at goals. Unless it was given, it ends from wherever any policy does."""
    values: ExactVector
    """The value of each state, wherever it is finite."""
    infinite: Integers
    """1 where the value is inf, -1 where it is -inf, and otherwise 0."""
    doomed_level: Indices | None = None
    """If an optimal value is inf, the levels that prove it; see `doomed_levels`."""
    cycles: tuple[Cycle, ...] = ()
    """The classes of negative gain that make optimal values -inf."""
    totals: Totals | None = None
    """If a given policy may never end, how its partial sums behave."""


def solve_problem(problem: Problem, policy: Indices | None = None, discount: Exact | None = None) -> Solved:
    """The optimal values, or those of `policy`."""
    if discount is not None:
        problem = problem.discounted(discount)
    return _optimal(problem, discount) if policy is None else _of_policy(problem, policy, discount)


class Safe(NamedTuple):
    """The part of a problem in which a run can be sure to end."""

    usable: Mask
    """The pairs that keep it so."""
    ending: Indices
    """A policy of those pairs that ends."""
    is_doomed: Mask
    doomed_level: Indices | None

    def completed(self, problem: Problem, policy: Indices, unbounded: Mask) -> tuple[Indices, Integers]:
        """A policy with an action at every state that is not a goal, and the signs of the infinite values."""
        pairs = np.where(self.is_doomed, problem.graph.pair_start[:-1], np.where(unbounded, self.ending, policy))
        return pairs, self.is_doomed.astype(np.int8) - unbounded


def safe_part(problem: Problem) -> Safe:
    """Set aside the states from which no policy is sure to end."""
    graph = problem.graph
    ending = likeliest_policy(problem, graph.all_pairs, graph.is_goal)
    if not ((ending == STOP) & ~graph.is_goal).any():
        return Safe(graph.all_pairs, ending, np.zeros(graph.state_count, np.bool_), None)
    doomed_level = doomed_levels(graph, graph.all_pairs)
    is_doomed = doomed_level != UNREACHED
    usable = ~graph.pairs_into(is_doomed)
    return Safe(usable, likeliest_policy(problem, usable, graph.is_goal), is_doomed, doomed_level)


def _optimal(problem: Problem, discount: Exact | None) -> Solved:
    safe = safe_part(problem)
    optimum = optimize(problem, safe.usable, safe.ending)
    policy, infinite = safe.completed(problem, optimum.policy, optimum.unbounded)
    return Solved(problem, discount, False, policy, optimum.values, infinite, safe.doomed_level, optimum.cycles)


def _of_policy(problem: Problem, policy: Indices, discount: Exact | None) -> Solved:
    progress.report("evaluating the policy exactly")
    policy = policy.astype(Index, copy=False)
    chain = problem.chain(policy)
    if chain.components.is_closed.any():
        [totals] = policy_totals(problem, policy)
        return Solved(problem, discount, True, policy, totals.values, totals.infinite, totals=totals)
    values = evaluate(problem, policy, chain)[0]
    return Solved(problem, discount, True, policy, values, np.zeros(len(policy), np.int8))


def may_never_end(graph: Graph, policy: Indices) -> Mask:
    """The states from which `policy` reaches a goal with a probability below 1."""
    is_stuck = graph.policy_rank(policy) == UNREACHED
    return graph.can_reach(is_stuck, graph.pairs_used_by(policy))
