"""The values of one policy after another, in floats, each by the method that suits it."""

from typing import Literal, NamedTuple

import numpy as np

from exactssp.core.arrays import Floats, Indices, mask_of
from exactssp.graph.searches import STOP, Groups
from exactssp.linalg.elimination import Factors, Sparsity
from exactssp.linalg.iterative import IterativeSolver
from exactssp.linalg.ordering import cheap_order, order_like
from exactssp.solvers.problem import Problem

FEWEST_STATES_TO_ITERATE = 1_200
"""In one component. Fewer are eliminated in a few milliseconds, however they are coupled."""
_PRECISION = 2.0**-50
_WORK_PER_EDGE, _PATIENCE = 20_000, 200
_NEARLY_THE_SAME = 1 / 128
"""A policy that differs at less than this share of the coupled states is eliminated in the same order."""


class _Ordered(NamedTuple):
    policy: Indices
    order: Groups


class Estimator:
    """Iterates on large chains for as long as that converges quickly, and otherwise eliminates."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._method: Literal["try iterating", "iterate", "eliminate"] = "try iterating"
        self._factored: tuple[Sparsity, Factors] | None = None
        self._iterative = IterativeSolver(problem.probability.index, problem.float_probabilities)
        self._ordered: _Ordered | None = None
        self.work = 0
        """About how many operations the last estimate took."""
        self.error = 0.0
        """By how much the equations of the last estimate may be off, beyond rounding. 0 if it was not iterated."""

    def surely_stops(self, chain: Sparsity) -> bool:
        """Whether `chain` has no closed component. It is read off the work that its totals will need."""
        return self._iterative.surely_stops(chain) if self.error else not chain.components.is_closed.any()

    def totals(
        self, policy: Indices, chain: Sparsity, costs: Floats, tolerance: float, start: Floats | None = None
    ) -> Floats:
        """The expected totals of a policy that surely stops. A `tolerance` of 0 asks for elimination."""
        stops, was_iterated, self.error = policy == STOP, self.error > 0, 0.0
        if stops.all():
            return np.zeros(len(policy))
        constants = np.where(stops, 0.0, costs.take(policy))
        may_iterate = tolerance and self._method != "eliminate"
        if may_iterate and (was_iterated or _is_closely_coupled(chain)):
            start = np.zeros(len(policy)) if start is None else start
            tolerance = max(tolerance, _PRECISION * float(np.abs(start).max()))
            if (values := self._iterated(policy, chain, constants, start, tolerance)) is not None:
                self.error, self.work = tolerance, self._iterative.work
                return values
        return self._factors(policy, chain).solve(constants)

    def _iterated(
        self, policy: Indices, chain: Sparsity, constants: Floats, start: Floats, tolerance: float
    ) -> Floats | None:
        """If this does not converge quickly, go on only where the chain is much harder to eliminate than a grid."""
        if self._method == "try iterating":
            if (values := self._iterative.solve(chain, constants, start, tolerance)) is not None:
                return values
            budget = _WORK_PER_EDGE * int((chain.end - chain.begin).sum())
            if (order := cheap_order(chain.edges, chain.components, budget)) is not None:
                self._method, self._ordered = "eliminate", _Ordered(policy, order)
                return None
            self._method = "iterate"
        return self._iterative.solve(chain, constants, start, tolerance, _PATIENCE)

    def _factors(self, policy: Indices, chain: Sparsity) -> Factors:
        if self._factored is None or self._factored[0] is not chain:
            problem, leaks, order = self._problem, (policy == STOP).astype(np.float64), self._order(policy, chain)
            self._factored = None  # the old factors would double the memory
            factors = Factors(chain, problem.probability.index, problem.float_probabilities, leaks, order=order)
            self._factored, self.work = (chain, factors), factors.work
        return self._factored[1]

    def _order(self, policy: Indices, chain: Sparsity) -> Groups:
        """Finding an order takes longer than eliminating, so a large chain borrows an earlier one if it can."""
        if self._method == "eliminate" and (earlier := self._ordered) is not None:
            order = order_like(earlier.order, chain.components)
            is_known = mask_of(len(policy), earlier.order.members) & (policy == earlier.policy)
            if np.count_nonzero(~is_known[order.members]) < _NEARLY_THE_SAME * len(order.members):
                return order
        self._ordered = _Ordered(policy, chain.coupled)
        return chain.coupled


def _is_closely_coupled(chain: Sparsity) -> bool:
    """Whether it has a large component, or so many of some size that elimination would be the slower way."""
    sizes = np.diff(chain.components.start).astype(np.float64)
    return bool((sizes**2).sum() >= FEWEST_STATES_TO_ITERATE * max(FEWEST_STATES_TO_ITERATE, len(chain.begin) / 16))
