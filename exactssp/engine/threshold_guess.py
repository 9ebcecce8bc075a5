"""A guess at δ*, the least δ at which a class's worst gain is 0, with a potential that shows it.

At δ* some potential leaves no slack negative and the slacks of one class zero. Each round takes the pairs of least
slack and makes one Newton step in δ and the potential together. A tiny leak keeps the linear system regular, however
many classes the policy has. Steps are always solved in doubles; only the slacks are computed in more bits.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from gmpy2 import context, mpfr, mpq, mpz

from exactssp.core import progress
from exactssp.core.arrays import Array, Index, objects
from exactssp.core.numbers import Exact
from exactssp.core.rationals import Rationals, narrowed
from exactssp.engine.elimination import Factors
from exactssp.engine.graph import STOP
from exactssp.engine.problem import Vector
from exactssp.engine.robust import Robust

_LEAK = 2.0**-32
_DOUBLE = 53
_STAGES = ((_DOUBLE, 20, 400), (192, 100, 60), (768, 100, 400))
"""The bits to work in, the bits of δ to aim for, and the most rounds to spend."""


class Threshold(NamedTuple):
    """A guess. If `is_fine`, it seems right to 30 digits."""

    delta: Exact
    potential: Vector
    is_fine: bool


def guesses(robust: Robust, level: Array, cap: Exact) -> Iterator[Threshold]:
    """Ever better guesses at min(δ*, `cap`). Every pair of `robust` lies in the end component named by `level`."""
    unit = max(robust.problem.cost_unit, cap)
    delta, heights = cap / unit, np.zeros(len(level))
    for precision, bits, rounds in _STAGES:
        with context(precision=precision), np.errstate(all="ignore"):
            newton = _Newton(robust, level, unit, cap, float if precision == _DOUBLE else mpfr)
            delta, heights, has_converged = newton.run(delta, heights, bits, rounds)
            if not has_converged:
                continue
            scale = mpz(2) ** (bits + mpz(1 / mpfr(delta)).bit_length())
            steps = narrowed(objects(mpz(mpfr(height) * scale) for height in heights))
            is_capped = delta == newton.cap
        potential = Vector(np.arange(len(level), dtype=Index), Rationals(steps, scale) * Rationals.of([unit]))
        yield Threshold(cap if is_capped else mpq(delta) * unit, potential, precision > _DOUBLE)


class _Newton:
    """The iteration in one kind of number. Costs, δ and the potential are counted in `unit`s."""

    def __init__(self, robust: Robust, level: Array, unit: Exact, cap: Exact, number: Any) -> None:
        self.robust, self.level, self.number = robust, level, number
        problem = robust.problem
        self.unit, self.cap = number(mpfr(unit)), number(cap / unit)
        self.probability = self._array(problem.probability.table)[problem.probability.index]
        self.cost = self._array([cost / unit for cost in problem.cost.table])[problem.cost.index]
        self.active = np.flatnonzero(~problem.graph.is_goal)

    def _array(self, numbers: Any) -> Array:
        return np.array(list(map(self.number, numbers)), float if self.number is float else object)

    def run(self, delta: Any, heights: Array, bits: int, rounds: int) -> tuple[Any, Array, bool]:
        """Iterate from the given start. Returns the last finite iterate, and whether it has converged."""
        problem = self.robust.problem
        graph = problem.graph
        delta, heights = min(self.number(delta), self.cap), self._array(heights)
        for count in range(rounds):
            progress.report(f"estimating the margin, round {count + 1}")
            tilt, ahead = self.robust.tilts(heights), heights[graph.successor]
            moved = self.probability + delta * self.unit * tilt
            slack = self.cost - delta + np.add.reduceat(moved * ahead, graph.outcome_start[:-1]) - heights[graph.owner]
            least = np.minimum.reduceat(slack, graph.pair_start[self.active])
            if delta == self.cap and least.min() >= 0:
                return delta, heights, True
            policy = np.full(graph.state_count, STOP, Index)
            best = np.flatnonzero(slack == np.repeat(least, np.diff(graph.pair_start)[self.active]))
            policy[graph.owner[best]] = best
            chain = problem.chain(policy)
            factors = Factors(
                chain, np.arange(len(tilt), dtype=Index), moved.astype(float), np.full(len(policy), _LEAK)
            )
            weight = 1 - self.unit * np.add.reduceat(tilt * ahead, graph.outcome_start[:-1])
            cost, time = (factors.solve(terms[policy].astype(float) * (policy != STOP)) for terms in (slack, weight))
            label = chain.components.label
            recurrent = np.flatnonzero(chain.components.is_closed[label])
            limiting = recurrent[np.argmin(cost[recurrent] / time[recurrent])]
            residual = max(-least.min(), abs(slack[policy[label == label[limiting]]]).max())
            if 0 < delta * 2.0**-bits >= residual:
                return delta, heights, True
            step = cost[limiting] / time[limiting]
            update = cost - min(step, float(self.cap - delta)) * time
            lowest = np.full(len(policy), np.inf)
            np.minimum.at(lowest, self.level, update)
            update -= lowest[self.level]
            if not np.isfinite(update).all():
                break
            delta = min(max(delta + step, delta / 16), self.cap)
            heights = self._grounded(heights + update)
        return delta, heights, False

    def _grounded(self, heights: Array) -> Array:
        """Shift each end component to a least height of 0, which keeps the most bits."""
        lowest = np.full(len(heights), heights.max())
        np.minimum.at(lowest, self.level, heights)
        grounded: Array = heights - lowest[self.level]
        return grounded
