"""A guess at δ*, the least δ at which a class's worst gain is 0, with a potential that shows it.

At δ* some potential leaves no slack negative and the slacks of one class zero. Each round takes the pairs of least
slack and makes one Newton step in δ and the potential together. A tiny leak keeps the linear system regular, however
many classes the policy has. Steps are always solved in doubles; only the slacks are computed in more bits.

Newton's method goes astray when a policy lingers in a cheap region for exponentially long. So it is started close:
value iteration finds the cheapest region, and a shortest path problem to that region gives the potential.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from gmpy2 import context, mpfr, mpq, mpz

from exactssp.core import progress
from exactssp.core.arrays import Array, Index, marks, objects
from exactssp.core.numbers import Exact
from exactssp.core.rationals import Rationals, narrowed
from exactssp.engine.elimination import Factors, Pattern
from exactssp.engine.graph import STOP
from exactssp.engine.guess import likeliest_policy
from exactssp.engine.problem import Vector
from exactssp.engine.robust import Robust

_LEAK = 2.0**-32
_DOUBLE = 53
_MOST_SWEEPS, _SWEEPS_PER_TILT, _MOST_SETTLING_ROUNDS = 400, 8, 40
_DAMPING = 0.8
"""Without it, value iteration on a periodic class would never settle."""
_CLOSE = 2.0**-16
_STAGES = ((_DOUBLE, 20, 400), (_DOUBLE, 43, 4), (192, 100, 60), (768, 100, 400))
"""The bits to work in, the bits of δ to aim for, and the most rounds to spend."""


class Threshold(NamedTuple):
    """A guess that seems right to `bits` bits."""

    delta: Exact
    potential: Vector
    bits: int


def guesses(robust: Robust, level: Array, cap: Exact) -> Iterator[Threshold]:
    """Ever better guesses at min(δ*, `cap`). Every pair of `robust` lies in the end component named by `level`."""
    with suppress(OverflowError, ValueError):  # beyond the range of floats there is no guess
        yield from _stages(robust, level, cap)


def _stages(robust: Robust, level: Array, cap: Exact) -> Iterator[Threshold]:
    unit = max(robust.problem.cost_unit, cap)
    with np.errstate(all="ignore"):
        delta, heights = _Newton(robust, level, unit, cap, float).start()
    for precision, bits, rounds in _STAGES:
        with context(precision=precision), np.errstate(all="ignore"):
            newton = _Newton(robust, level, unit, cap, float if precision == _DOUBLE else mpfr)
            delta, heights, has_converged = newton.run(delta, heights, bits, rounds)
            if not has_converged:
                continue
            scale = mpz(2) ** (bits + 6 + mpz(1 / mpfr(delta)).bit_length())
            steps = narrowed(objects(mpz(mpfr(height) * scale) for height in heights))
            is_capped = delta == newton.cap
        potential = Vector(np.arange(len(level), dtype=Index), Rationals(steps, scale) * Rationals.of([unit]))
        yield Threshold(cap if is_capped else mpq(delta) * unit, potential, bits)


def estimate_gains(robust: Robust, level: Array, deltas: Sequence[float]) -> Iterator[float]:
    """The least worst gain of any class at each δ, for pictures. Value iteration nears it from below."""
    unit = robust.problem.cost_unit
    newton, heights = _Newton(robust, level, unit, unit, float), np.zeros(len(level))
    for delta in deltas:
        for _ in range(_MOST_SWEEPS):
            least = newton.slacks(delta / newton.unit, heights, robust.tilts(heights))[1]
            heights[newton.active] += _DAMPING * (least - least.min())
        yield float(least.min() * newton.unit)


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

    def slacks(self, delta: Any, heights: Array, tilt: Array) -> tuple[Array, Array]:
        """Each pair's slack, and the least one of each active state."""
        graph = self.robust.problem.graph
        terms = (self.probability + delta * self.unit * tilt) * heights[graph.successor]
        slack = self.cost - delta + np.add.reduceat(terms, graph.outcome_start[:-1]) - heights[graph.owner]
        return slack, np.minimum.reduceat(slack, graph.pair_start[self.active])

    def _weights(self, heights: Array, tilt: Array) -> Array:
        """How fast each pair's slack falls as δ grows."""
        graph = self.robust.problem.graph
        weights: Array = 1 - self.unit * np.add.reduceat(tilt * heights[graph.successor], graph.outcome_start[:-1])
        return weights

    def _greedy(self, slack: Array, least: Array) -> Array:
        graph = self.robust.problem.graph
        policy = np.full(graph.state_count, STOP, Index)
        best = np.flatnonzero(slack == np.repeat(least, np.diff(graph.pair_start)[self.active]))
        policy[graph.owner[best]] = best
        return policy

    def _totals(self, delta: Any, tilt: Array, policy: Array, *terms: Array) -> tuple[Pattern, list[Array]]:
        """The chain of `policy`, and the expected sum along it of each of `terms`."""
        chain, moved = self.robust.problem.chain(policy), self.probability + delta * self.unit * tilt
        factors = Factors(chain, np.arange(len(tilt), dtype=Index), moved.astype(float), np.full(len(policy), _LEAK))
        return chain, [factors.solve(term[policy].astype(float) * (policy != STOP)) for term in terms]

    def start(self) -> tuple[float, Array]:
        """A δ and a potential from which `run` is likely to converge."""
        delta, heights = self.cap, np.zeros(len(self.level))
        for sweep in range(_MOST_SWEEPS):
            if sweep % _SWEEPS_PER_TILT == 0:
                tilt = self.robust.tilts(heights)
                weights = self._weights(heights, tilt)
            slack, least = self.slacks(delta, heights, tilt)
            worst = int(slack.argmin())
            step = slack[worst] / max(weights[worst], 1)
            if delta == self.cap and step >= 0:
                return delta, heights
            if abs(step) < delta * _CLOSE and sweep >= _SWEEPS_PER_TILT:
                break
            heights[self.active] += _DAMPING * (least - slack[worst])
            delta = min(max(delta + step / 2, delta / 2), self.cap)
        nearby = np.flatnonzero(self.level == self.level[self.robust.problem.graph.owner[worst]])
        return delta, self._settled(delta, heights, nearby[heights[nearby].argmin()])

    def _settled(self, delta: float, heights: Array, anchor: int) -> Array:
        """`heights`, replaced in the end component of `anchor` by the least cost of reaching it."""
        problem, start = self.robust.problem, heights
        targets = marks(len(heights), np.array([anchor]))
        policy = likeliest_policy(problem, problem.graph.all_pairs, targets)
        free = policy != STOP
        tilt = self.robust.tilts(problem.graph.paths_to(targets, problem.graph.all_pairs)[0])
        heights = np.where(self.level == self.level[anchor], 0.0, heights)
        slack = self.slacks(delta, heights, tilt)[0]
        for count in range(_MOST_SETTLING_ROUNDS):
            progress.report(f"nearing the margin, round {count + 1}")
            heights = heights + self._totals(delta, tilt, policy, slack)[1][0]
            if not heights.min() * _LEAK**0.5 > -1:  # a cheaper region exists after all
                return start
            tilt = self.robust.tilts(heights)
            slack, least = self.slacks(delta, heights, tilt)
            if least[free[self.active]].min(initial=0) > -delta * _CLOSE:
                break
            policy = np.where(free, self._greedy(slack, least), STOP)
        return heights

    def run(self, delta: Any, heights: Array, bits: int, rounds: int) -> tuple[Any, Array, bool]:
        """Iterate from the given start. Returns the last finite iterate, and whether it has converged."""
        delta, heights = min(self.number(delta), self.cap), self._array(heights)
        for count in range(rounds):
            progress.report(f"estimating the margin, round {count + 1}")
            tilt = self.robust.tilts(heights)
            slack, least = self.slacks(delta, heights, tilt)
            if delta == self.cap and least.min() >= 0:
                return delta, heights, True
            policy = self._greedy(slack, least)
            chain, (cost, time) = self._totals(delta, tilt, policy, slack, self._weights(heights, tilt))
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
            is_unsettled = np.isin(self.level, self.level[np.append(self.active[least < 0], limiting)])
            update = (update - lowest[self.level]) * is_unsettled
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
