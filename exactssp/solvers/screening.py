"""The signs of slacks, found in machine integers wherever those can tell, and exactly elsewhere.

A potential of any length is cut to 60 bits, and each probability to 62. The slack that those give is off by a known
number of units, so only near ties need long numbers.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from gmpy2 import mpq

from exactssp.core.arrays import Array, Floats, Indices, Integers, Mask
from exactssp.core.kernel import Unsigned, inner_helper, kernel
from exactssp.core.lazy_numbers import ROUNDING, WIDER, Estimated
from exactssp.core.numbers import Exact
from exactssp.core.rationals import ExactVector, Rationals, as_words, narrowed
from exactssp.solvers.bellman import alike_pairs, backups, batches, has_few_values, slacks
from exactssp.solvers.problem import Problem, keep_pairs

_HEIGHT_BITS, _HALF = 60, 31
_COST_LIMIT = 2**62
"""No change in height reaches half of this, so a cost beyond it settles the sign alone."""
_ERROR_PER_OUTCOME = 5
"""In units: two from the product, two from cutting the probability and the heights, and one to spare for the cost."""
_SHORT_BITS = 256
_FAR, _WIDEST_RADIUS = 1e100, 2**40


class _FixedRows(NamedTuple):
    """A problem laid out as in `Graph`. Outcome k has the probability `chances[kind[k]]` / 2⁶², rounded down."""

    outcome_start: Unsigned
    successor: Unsigned
    owner: Unsigned
    kind: Unsigned
    chances: Integers


class Screened(NamedTuple):
    """Each pair's slack is within `error` of `slack`, both counted in `unit`s, or is beyond 2⁶¹ on the same side."""

    slack: Integers
    error: Integers
    unit: Exact

    @property
    def is_clear(self) -> Mask:
        """The pairs whose sign this proves."""
        clear: Mask = np.abs(self.slack) > self.error
        return clear


def screen(problem: Problem, potential: ExactVector) -> Screened:
    """Every slack under `potential`, to about 56 bits of its largest entry."""
    graph = problem.graph
    heights, scale = _cut(potential.table, problem.cost_unit)
    heights = heights[potential.index]
    costs, cost_errors = _fixed_costs(problem.cost.table, scale)
    chances, radii = problem.fixed_probabilities
    rows = _FixedRows(graph.outcome_start, graph.successor, graph.owner, problem.probability.index, chances)
    error = _ERROR_PER_OUTCOME * np.diff(graph.outcome_start).astype(np.int64)
    if cost_errors is not None:
        error += cost_errors.take(problem.cost.index)
    if radii is not None:
        error += _errors_of_estimates(rows, radii, heights)
    return Screened(_fixed_point_changes(rows, heights) + costs.take(problem.cost.index), error, 1 / scale)


def _fixed_costs(table: Sequence[Exact], scale: Exact) -> tuple[Integers, Integers | None]:
    """The costs times `scale`, as capped integers, and by how much more than 1 each may be off, if at all."""
    if isinstance(table, Estimated) and 1 / _FAR < scale < _FAR:
        costs, radii = np.clip(table.estimates * float(scale), -_COST_LIMIT, _COST_LIMIT), table.radii * float(scale)
        if radii.max(initial=0) < _WIDEST_RADIUS:
            return costs.astype(np.int64), ((radii + ROUNDING * np.abs(costs)) * WIDER + 1).astype(np.int64)
    return as_words(max(min(cost * scale // 1, _COST_LIMIT), -_COST_LIMIT) for cost in table), None


def _cut(table: Rationals, cost_unit: Exact) -> tuple[Integers, Exact]:
    """The entries times a scale, rounded down to less than 2⁶⁰ in size, and that scale."""
    if not table.is_shared:
        sizes = (
            top.bit_length() - bottom.bit_length()
            for top, bottom in zip(table.numerators.tolist(), table.denominators, strict=True)
            if top
        )
        scale = mpq(2) ** (_HEIGHT_BITS - 1 - max(sizes, default=0))
        pairs = zip(table.numerators.tolist(), table.denominators, strict=True)
        return as_words(top * scale.numerator // (bottom * scale.denominator) for top, bottom in pairs), scale
    if not table.numerators.any():
        return np.zeros(len(table), np.int64), 2**_HEIGHT_BITS / mpq(cost_unit)
    shift = _HEIGHT_BITS - table.numerator_bits
    heights = table.numerators << shift if shift >= 0 else table.numerators >> -shift
    return narrowed(heights), table.denominators * mpq(2) ** shift


@kernel()
def _fixed_point_changes(rows: _FixedRows, heights: Integers) -> Integers:
    """The expected change in height along each pair."""
    changes = np.empty(len(rows.owner), np.int64)
    for pair in range(len(rows.owner)):
        here, total = heights[rows.owner[pair]], np.int64(0)
        for outcome in range(rows.outcome_start[pair], rows.outcome_start[pair + 1]):
            total += _fixed_product(rows.chances[rows.kind[outcome]], heights[rows.successor[outcome]] - here)
        changes[pair] = total
    return changes


@kernel()
def _errors_of_estimates(rows: _FixedRows, radii: Floats, heights: Integers) -> Integers:
    """How far those changes may be off if the chances are estimates with these `radii`."""
    errors = np.empty(len(rows.owner), np.int64)
    for pair in range(len(rows.owner)):
        here, total = heights[rows.owner[pair]], 0.0
        for outcome in range(rows.outcome_start[pair], rows.outcome_start[pair + 1]):
            total += radii[rows.kind[outcome]] * (abs(heights[rows.successor[outcome]] - here) + 1)
        errors[pair] = int(total * WIDER) + 1
    return errors


@inner_helper
def _fixed_product(chance: int, change: int) -> int:
    """`chance` × `change` / 2⁶², rounded down by less than 2. The factors are split, so that no product overflows."""
    low_bits = (1 << _HALF) - 1
    chance_high, chance_low, change_high, change_low = (
        chance >> _HALF,
        chance & low_bits,
        change >> _HALF,
        change & low_bits,
    )
    return chance_high * change_high + ((chance_high * change_low + chance_low * change_high) >> _HALF)


def slack_signs(problem: Problem, potential: ExactVector, pairs: Mask | None = None) -> Integers:
    """-1, 0 or 1 for the exact slack of each of `pairs`, which are all by default. Other entries mean nothing."""
    if has_few_values(problem, potential) and potential.table.longest_bits <= _SHORT_BITS:
        return slacks(problem, potential).signs()
    screened = screen(problem, potential)
    signs = np.sign(screened.slack).astype(np.int8)
    doubtful = np.flatnonzero(~screened.is_clear if pairs is None else pairs & ~screened.is_clear)
    signs[doubtful] = _exactly(problem, potential, doubtful, Rationals.signs, np.int8)
    return signs


def slack_estimates(problem: Problem, potential: ExactVector, unit: Exact, error: float) -> Floats:
    """Each slack in `unit`s, off by at most `error` or a small share of itself. Huge ones may be capped."""
    screened = screen(problem, potential)
    worth = float(min(screened.unit / unit, 2**400))
    estimates: Floats = screened.slack * worth
    is_rough = (screened.error * worth > error) & (np.abs(screened.slack) >> 20 <= screened.error)
    if len(doubtful := np.flatnonzero(is_rough)):
        scale = Rationals.of([1 / mpq(unit)])
        estimates[doubtful] = _exactly(
            problem, potential, doubtful, lambda exact: (exact * scale).estimates(), np.float64
        )
    return estimates


def slack_sizes(problem: Problem, potential: ExactVector, pairs: Indices) -> Array:
    """The size of the slack of each of `pairs`, as a float with an unlimited exponent."""
    return _exactly(problem, potential, pairs, lambda exact: np.abs(exact.estimates()), object)


def _exactly(
    problem: Problem, potential: ExactVector, pairs: Indices, summary: Callable[[Rationals], Array], kind: type
) -> Array:
    """A summary of the exact slack of each of `pairs`. Only a few long slacks exist at any time."""
    if not len(pairs):
        return np.empty(0, kind)
    group = first = np.arange(len(pairs))
    if has_few_values(problem, potential):
        group, first = alike_pairs(keep_pairs(problem, pairs), potential)
    parts: list[Array] = []
    for chunk in batches(problem, potential, pairs[first]):
        here = potential.table.take(potential.index[problem.graph.owner[chunk]])
        parts.append(summary(backups(problem, potential, chunk) - here).astype(kind))
    return np.concatenate(parts)[group]
