"""One number for each state of a model: a probability of reaching, or an expected total. `reach` and `check` use it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from gmpy2 import mpq

from exactssp.analysis.policy import Policy
from exactssp.analysis.state_values import StateValues, values_of_costs
from exactssp.certificates.document import Claims, action_positions
from exactssp.certificates.run_claims import Sets, horizon_claims, reach_claims, reward_claims
from exactssp.core.arrays import Column, Index, Indices, Mask
from exactssp.core.numbers import Exact
from exactssp.core.rationals import ExactVector
from exactssp.graph.searches import STOP
from exactssp.model import Model
from exactssp.model.stopping import stopped_at
from exactssp.solvers.horizon import Horizon
from exactssp.solvers.problem import Problem
from exactssp.solvers.reachability import reach_problem, solve_or_enclose, worst_case
from exactssp.solvers.structure import structure_of
from exactssp.solvers.unfolding import Counter, unfold


class Measured(NamedTuple):
    """Bounds, which are one object if they are exact, and what proves them."""

    lower: StateValues
    upper: StateValues
    policy: Policy | None
    """None if a policy would have to remember what was spent. For a number of steps, its first actions."""
    claims: Callable[[], Claims]
    horizon: Horizon | None = None
    scale: int | None = None


def _finite(model: Model, lower: ExactVector, upper: ExactVector) -> tuple[StateValues, StateValues]:
    nowhere = np.zeros(len(model.states), np.int8)
    low = StateValues(model, lower, nowhere)
    return low, low if upper is lower else StateValues(model, upper, nowhere)


def policy_in(model: Model, problem: Problem, pairs: Indices) -> Policy:
    """The model's form of a policy for a problem with the same states. Where that stops, it takes the first action."""
    positions = action_positions(problem.graph, pairs)
    return Policy(model, np.where(model.is_goal, STOP, model.pair_start[:-1] + positions).astype(Index))


def probability(model: Model, sets: Sets, tolerance: Exact | None, *, greatest: bool) -> Measured:
    """Of ever reaching the target."""
    problem = structure_of(model).problem
    found = reach_problem(problem, sets.target, sets.avoid, tolerance, greatest=greatest)
    claims = partial(reach_claims, sets, found, greatest=greatest)
    return Measured(*_finite(model, found.lower, found.upper), policy_in(model, problem, found.policy), claims)


def probability_within(
    model: Model, sets: Sets, counter: Counter, tolerance: Exact | None, *, greatest: bool
) -> Measured:
    """Of reaching the target with the right amount spent. Only the values at the start are worked out."""
    nodes = unfold(stopped_at(model, np.zeros_like(sets.target)), counter, *sets)
    found = reach_problem(nodes.problem, nodes.target, np.zeros_like(nodes.target), tolerance, greatest=greatest)
    lower = nodes.at_start(found.lower, len(model.states))
    upper = lower if found.upper is found.lower else nodes.at_start(found.upper, len(model.states))
    claims = partial(reach_claims, sets, found, (counter, nodes), greatest=greatest)
    return Measured(*_finite(model, lower, upper), None, claims)


def total_until(model: Model, sets: Sets, tolerance: Exact | None) -> Measured:
    """The best expected total up to the target, in the model's direction and with PRISM's infinite values."""
    stopped = stopped_at(model, sets.target)
    problem = Problem.of(stopped)
    found, rank = worst_case(problem, tolerance) if model.maximize else (solve_or_enclose(problem, tolerance), None)
    cheap, dear = found.lower, found.upper
    lower, upper = (values_of_costs(model, side.values, side.infinite) for side in (cheap, dear))
    lower, upper = (
        (lower, lower) if cheap.values is dear.values else (upper, lower) if model.maximize else (lower, upper)
    )
    claims = partial(reward_claims, stopped, sets, found, rank)
    return Measured(lower, upper, policy_in(model, problem, cheap.policy), claims)


def over_steps(
    model: Model, sets: Sets, steps: int, tolerance: Exact | None, *, greatest: bool, is_total: bool = False
) -> Measured:
    """The probability of reaching the target within `steps`, or the expected total of so many steps."""
    problem = Problem.of(stopped_at(model, sets.target | sets.avoid))
    free = Column(np.zeros_like(problem.cost.index), [mpq(0)])
    costs = problem.cost.map(lambda cost: cost * model.sign) if is_total else free
    horizon = Horizon(replace(problem, cost=costs), sets.target, steps, greatest)
    scale = None if tolerance is None else int(2 * steps / tolerance).bit_length()
    below = horizon.last_stage(scale)
    above = below if scale is None else horizon.last_stage(scale, rounds_up=True)
    claims = partial(horizon_claims, horizon, sets, scale, below.values, above.values, is_total=is_total)
    policy = policy_in(model, problem, (below if greatest else above).policy)
    return Measured(*_finite(model, below.values, above.values), policy, claims, horizon, scale)


def start_of(model: Model) -> Mask:
    """The initial states."""
    start = np.zeros(len(model.states), np.bool_)
    start[list(model.annotations.initial)] = True
    return start
