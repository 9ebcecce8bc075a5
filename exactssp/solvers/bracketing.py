"""Proved bounds on the values of a problem in which every class has positive gain.

A vector under which no pair has negative slack is a lower bound. One under which no pair of a proper policy has
positive slack is an upper bound. Floats supply both with room to spare: the optimal values when every cost is lowered
by ε, and those plus a few ε for each expected step. The slacks are then tested exactly.

Doubles may hold too few digits for that, so the values are built up in rounds. The slacks under the values so far are
costs with the same optimal policies, and their optimal values are the correction that is still needed.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from gmpy2 import mpq

from exactssp.core import progress
from exactssp.core.arrays import Floats, Indices, Mask
from exactssp.core.numbers import Exact
from exactssp.core.rationals import ExactVector, extremes, largest_size
from exactssp.graph.searches import STOP
from exactssp.solvers import guess
from exactssp.solvers.bellman import rounded
from exactssp.solvers.estimates import Estimator
from exactssp.solvers.problem import Problem
from exactssp.solvers.screening import slack_estimates, slack_signs

_ROUND = 2.0**-22
"""A round leaves slacks that are at most this share of those that it started with."""
_LAST_ROUND = 2.0**-36
"""The last round can bridge this much, since it follows the same policy for the most part."""
_LAST_PLACE = 2.0**-52
"""But its correction is as large as the expected steps, and the room in a slack must exceed that one's rounding."""
_LONGEST_TIME = 2.0**44
"""Beyond this many expected steps, the rounding of a correction undoes it."""
_HUGE = 1e100
_MOST_SETBACKS = 4


class Bracket(NamedTuple):
    """No usable pair has negative slack under `lower`, and none of `policy` has positive slack under `upper`."""

    lower: ExactVector
    upper: ExactVector
    policy: Indices


class ClosedClassError(Exception):
    """Floats found a class whose gain does not seem to be positive."""


def is_narrow(lower: ExactVector, upper: ExactVector, tolerance: Exact) -> bool:
    """Whether the width is sure to be at most `tolerance` times the largest size of a value between the bounds."""
    least_size = max(extremes(lower)[1], -extremes(upper)[0], 0)
    return bool(largest_size(upper + -lower) <= tolerance * least_size)


def bracket(
    problem: Problem, usable: Mask, policy: Indices, tolerance: Exact, lift: Callable[[ExactVector], ExactVector]
) -> Bracket | None:
    """Bounds that are narrow once `lift` is applied to them, or None if floats cannot find any.

    `policy` is any that ends. Raises `ClosedClassError` if some class may have a gain of 0 or less.
    """
    search, caution = _Search(problem, usable, policy), 1
    if search.is_exact():
        return Bracket(search.base, search.base, policy)
    for _ in range(2 * (mpq(1) / tolerance).numerator.bit_length() // 22 + 2 * _MOST_SETBACKS):
        progress.report("enclosing the values")
        if not search.refine():
            return None
        epsilon = tolerance * largest_size(lift(search.base)) / mpq(8 * caution * search.longest_time)
        if epsilon < search.unit * mpq(max(_LAST_ROUND, _LAST_PLACE * search.longest_time)):
            if search.is_exact():
                return Bracket(search.base, search.base, search.policy)
            continue
        found = search.propose(epsilon)
        if found is not None and is_narrow(lift(found.lower), lift(found.upper), tolerance):
            return found
        if (caution := caution * 2**10) >= 2 ** (10 * _MOST_SETBACKS):
            return None
    return None


class _Search:
    """The values so far, `base`. They miss Bellman's equation by about a `unit` at most."""

    def __init__(self, problem: Problem, usable: Mask, policy: Indices) -> None:
        self.problem, self.usable = problem, usable
        self.policy, self.chain = policy, problem.chain(policy)
        self.base, self.unit = ExactVector.zeros(len(policy)), mpq(problem.cost_unit)
        self.steps: Floats | None = None
        self.longest_time = 1.0
        self._components, self._estimator = (
            guess.components_to_sweep(problem.graph, usable, self.chain),
            Estimator(problem),
        )

    def _slacks(self, error: float) -> Floats:
        if not self.base.table.numerators.any() and self.unit == self.problem.cost_unit:
            return self.problem.float_costs
        return np.clip(slack_estimates(self.problem, self.base, self.unit, error), -_HUGE, _HUGE)

    def _optimize(self, costs: Floats, tolerance: float) -> Floats:
        found = guess.improve(
            self.problem, self.usable, self._components, costs, self.policy, self.chain, tolerance, self._estimator
        )
        if not self._estimator.surely_stops(found.chain):
            raise ClosedClassError
        self.policy, self.chain = found.policy, found.chain
        return found.values

    def _expected_steps(self) -> Floats:
        """To within a quarter: the values of a cost of 1 a step."""
        ones = np.ones(len(self.usable))
        self.steps = self._estimator.totals(self.policy, self.chain, ones, 0.25, self.steps)
        return self.steps

    def _holds(self, lower: ExactVector, upper: ExactVector) -> bool:
        taken = self.problem.graph.pairs_used_by(self.policy)
        stops = self.policy == STOP
        return bool(
            not (lower.signs()[stops].any() or upper.signs()[stops].any())
            and (slack_signs(self.problem, upper, taken)[taken] <= 0).all()
            and (slack_signs(self.problem, lower, self.usable)[self.usable] >= 0).all()
        )

    def is_exact(self) -> bool:
        """Whether `base` is the answer itself, as where all values are 0."""
        if not self.base.table.numerators.any() and self.problem.float_costs[self.policy[self.policy != STOP]].any():
            return False
        return self._holds(self.base, self.base)

    def refine(self) -> bool:
        """Add one correction to `base`. False if floats are of no use here."""
        correction = self._optimize(self._slacks(_ROUND / 8), _ROUND / 2)
        self.longest_time = float(self._expected_steps().max())
        if not (np.isfinite(correction).all() and 0 < self.longest_time < _LONGEST_TIME):
            return False
        self.base += rounded(correction, _ROUND / 8, self.unit)
        left = max(_ROUND, float(np.abs(correction).max()) * 2.0**-44)
        self.unit *= mpq(2) ** int(np.ceil(np.log2(left)))
        return True

    def propose(self, epsilon: Exact) -> Bracket | None:
        """Bounds with about `epsilon` of room in each slack, if they pass the exact test."""
        room = float(min(epsilon / self.unit, 1))
        correction = self._optimize(self._slacks(room / 8) - room, room / 4)
        lower, upper = (
            self.base + rounded(values, room / 8, self.unit)
            for values in (correction, correction + 3 * room * self._expected_steps())
        )
        return Bracket(lower, upper, self.policy) if self._holds(lower, upper) else None
