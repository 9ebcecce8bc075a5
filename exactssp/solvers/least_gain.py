"""The least gain of any class: first its sign, which is cheap, and its exact value only on request.

A number is the least gain just if, with it taken off every cost, some potential leaves no slack negative and some class
has only slacks of 0.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from gmpy2 import mpq

from exactssp.core import progress
from exactssp.core.arrays import Index, Indices, mask_of
from exactssp.core.lazy_numbers import signs
from exactssp.core.numbers import Exact
from exactssp.core.rationals import ExactVector
from exactssp.graph.end_components import EndComponents, end_components, whole_levels
from exactssp.graph.searches import STOP
from exactssp.solvers.free_cycles import BIAS, best_stopping
from exactssp.solvers.gains import even_out
from exactssp.solvers.iteration import optimize
from exactssp.solvers.merging import leaders
from exactssp.solvers.positivity import Positivity, staying_policy
from exactssp.solvers.problem import Problem
from exactssp.solvers.recurrence import Cycle, analyse_class
from exactssp.solvers.screening import slack_signs

_MOST_FLOAT_ROUNDS = 40


def with_step_cost(problem: Problem, step_cost: Exact) -> Problem:
    """The problem in which every step costs that much more."""
    return Problem(problem.graph, problem.probability, problem.cost.map(lambda cost: cost + step_cost))


class Floor(NamedTuple):
    """Classes of negative gain or, if there is none, a potential under which no inner pair has negative slack."""

    negative: tuple[Cycle, ...]
    potential: ExactVector


class LeastGain(NamedTuple):
    """With `gain` off every cost, no inner pair has negative slack under `potential`, and those of `loop` have 0."""

    gain: Exact
    potential: ExactVector
    loop: Indices
    """One pair for each state of a closed set."""


@dataclass(frozen=True, eq=False)
class Classes:
    """What is known about the classes in some end components. Each part is worked out when it is first needed."""

    problem: Problem
    parts: EndComponents
    positivity: Positivity
    """The outcome of the search for one class of gain 0 or less."""

    @property
    def cheap(self) -> Cycle | None:
        """A class of gain 0 or less, if there is one."""
        return next(iter(self.positivity.cycles), None)

    @cached_property
    def floor(self) -> Floor:
        """The search has settled this already, unless floats led it straight to a class of gain 0."""
        if self.cheap is None or self.cheap.offsets is not None:
            return Floor((), self.positivity.potential)
        if self.cheap.sign < 0:
            return Floor((self.cheap,), self.positivity.potential)
        return _floor_of(self.problem, self.parts)

    @property
    def sign(self) -> int:
        """The sign of the least gain; 1 if there is no class."""
        if self.cheap is None:
            return 1
        return -1 if self.floor.negative else 0

    @cached_property
    def free(self) -> EndComponents:
        """If no gain is negative, the largest end components in which every class has gain 0."""
        signs = slack_signs(self.problem, self.floor.potential, self.parts.inner)
        return end_components(self.problem.graph, self.parts.inner & (signs == 0))

    @cached_property
    def offsets(self) -> ExactVector:
        """What it costs to move from each state of a free component to its first state; 0 elsewhere."""
        graph, potential = self.problem.graph, self.floor.potential
        leader = leaders(graph, self.free)
        follows = leader != np.arange(graph.state_count)
        return (potential.zero_outside(follows).used() + -potential.take(leader).zero_outside(follows).used()).used()

    @cached_property
    def least(self) -> LeastGain | None:
        """None if there is no class. Otherwise take a class's gain off every cost, until no class is cheaper."""
        problem, parts = self.problem, self.parts
        if not parts.inner.any():
            return None
        if self.sign == 0:
            staying = staying_policy(problem.graph, self.free.inner)
            return LeastGain(mpq(0), self.floor.potential, staying[staying != STOP])
        progress.report("finding the least gain")
        best = analyse_class(problem, _seemingly_cheapest_class(problem, parts))
        while (floor := _floor_of(with_step_cost(problem, -best.gain), parts)).negative:
            best = Cycle(problem, min(floor.negative, key=lambda cycle: cycle.gain).pairs)
        return LeastGain(best.gain, floor.potential, best.pairs)

    @property
    def gain_bounds(self) -> tuple[Exact, Exact]:
        """Bounds on the least gain that need no long number, if there is a class."""
        if self.sign == 0:
            return mpq(0), mpq(0)
        costs = self.problem.cost.take(self.parts.inner).used().table
        if self.sign > 0:
            return max(min(costs), mpq(0)), max(costs)
        return min(costs), self.floor.negative[0].gain_bounds[1]


def _floor_of(problem: Problem, parts: EndComponents) -> Floor:
    """The potential is the least cost when every state may stop for free."""
    graph = problem.graph
    mixed = whole_levels(graph, parts, parts.inner & (signs(problem.cost) < 0))
    if not mixed.any():
        return Floor((), ExactVector.zeros(graph.state_count))
    optimum = optimize(problem, mixed, np.full(graph.state_count, STOP, Index))
    return Floor(optimum.cycles, optimum.values)


def _seemingly_cheapest_class(problem: Problem, parts: EndComponents) -> Indices:
    """The search of `Classes.least` in floats, from the policy of the cheapest pairs. It saves exact rounds."""
    graph, costs, inner = problem.graph, problem.float_costs, np.flatnonzero(parts.inner)
    dearest_first = inner[np.argsort(-costs[inner], kind="stable")]
    policy: Indices = np.full(graph.state_count, STOP, Index)
    policy[graph.owner[dearest_first]] = dearest_first
    bias = np.full(len(costs), BIAS * max(float(np.abs(costs[inner]).max()), 2.0**-900))
    pairs, gain = _cheapest_class_of(problem, policy)
    for _ in range(_MOST_FLOAT_ROUNDS):
        policy = best_stopping(problem, parts, costs - gain, bias, one_cycle=True).circling
        if (policy == STOP).all():
            break
        other_pairs, other_gain = _cheapest_class_of(problem, policy)
        if other_gain >= gain:
            break
        pairs, gain = other_pairs, other_gain
    return pairs


def _cheapest_class_of(problem: Problem, policy: Indices) -> tuple[Indices, float]:
    """The pairs of the policy's class that seems to have the least gain, and that gain in `Problem.cost_unit`s."""
    graph, components = problem.graph, problem.chain(policy).components
    recurrent = policy[components.is_closed[components.label]]
    classes = EndComponents(mask_of(len(graph.owner), recurrent), components.label)
    gains = np.clip(np.nan_to_num(even_out(problem, classes, problem.float_costs)[1][recurrent], nan=1.0), -1, 1)
    cheapest = components.label[graph.owner[recurrent[gains.argmin()]]]
    return policy[components.members(cheapest)], float(gains.min())
