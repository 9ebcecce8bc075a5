"""Keep the noise in float costs from deciding whether a cycle costs something, nothing, or less than nothing.

Shaped rewards are the everyday case: h(j) − h(i) sums to 0 around a cycle, but its floats do not. Where the costs of an
end component are free but for their noise, they are made exactly free. Then an exact test shows that the sign of each
end component's least gain is the same with all costs at either end of their noise, or finds a cycle where it is not.
"""

import math
from typing import NamedTuple

import numpy as np
from gmpy2 import mpq

from exactssp.core import progress
from exactssp.core.arrays import Column, Floats, Index, Indices, Mask, mask_of
from exactssp.core.interning import distinct, paired
from exactssp.core.lazy_numbers import sums
from exactssp.core.numbers import Exact
from exactssp.core.rationals import ExactVector, Rationals
from exactssp.graph.end_components import EndComponents, end_components, largest_by_level, whole_levels
from exactssp.solvers.bellman import slacks
from exactssp.solvers.free_cycles import SLACK_ALLOWANCE, suspect_free_components
from exactssp.solvers.merging import exactly_free, merge_free
from exactssp.solvers.positivity import decide_positivity
from exactssp.solvers.problem import Problem, keep_pairs
from exactssp.solvers.recurrence import Cycle

_MOST_STATES_TO_TRY_EXACTLY = 500
_FLOAT_DIGITS = 2.0**-48


class Settled(NamedTuple):
    """The pairs that lie in exactly free components, once the `shifts` are added to their costs."""

    pairs: Indices
    shifts: Column[Exact]


def _at_risk(problem: Problem, usable: Mask, noise: Floats) -> EndComponents | None:
    """The end components in which noise could matter, if there is any. `noise` is in `Problem.cost_unit`s."""
    graph, costs = problem.graph, problem.float_costs
    may_be_cheap = usable & (costs <= 2 * noise) & ((costs < 0) | (noise > 0))
    may_be_dear = usable & (costs >= -2 * noise) & ((costs > 0) | (noise > 0))
    if not (may_be_cheap.any() and may_be_dear.any()):
        return None
    parts = end_components(graph, usable)
    inner = parts.inner
    for pairs in (noise > 0, may_be_cheap, may_be_dear):
        inner = inner & whole_levels(graph, parts, parts.inner & pairs)
    return EndComponents(inner, parts.level) if inner.any() else None


def _in_units(problem: Problem, noise: Floats) -> Floats:
    return noise * float(min(1 / mpq(problem.cost_unit), 10**300))


def settle_free_cycles(problem: Problem, likely: Floats, possible: Floats) -> Settled:
    """Make each end component exactly free that is free but for the `likely` noise in its costs."""
    graph, likely, possible = problem.graph, _in_units(problem, likely), _in_units(problem, possible)
    nothing = Settled(np.empty(0, Index), Column(np.empty(0, Index), ()))
    if (parts := _at_risk(problem, graph.all_pairs, possible)) is None:
        return nothing
    progress.report("looking for cycles that cost nothing but for rounding")
    suspects = suspect_free_components(problem, parts, likely)
    parts = end_components(graph, suspects.pairs)
    parts = EndComponents(whole_levels(graph, parts, parts.inner & (possible > 0)), parts.level)
    if not parts.inner.any():
        return nothing

    is_free = _exactly_free(problem, parts)
    noise = largest_by_level(graph, parts, likely)
    grain = np.maximum(noise / 4, _FLOAT_DIGITS * largest_by_level(graph, parts, np.abs(suspects.offsets[graph.owner])))
    pairs = np.flatnonzero(parts.inner & ~is_free & (noise > 0))
    offsets = _short_decimals(problem, suspects.offsets, graph.owner[pairs], grain[pairs])
    slack = slacks(keep_pairs(problem, pairs), offsets)
    shifts = Column(slack.index, [-number for number in slack.table.tolist()])
    sizes = np.array([float(abs(shift) / problem.cost_unit) for shift in shifts.table])[shifts.index]
    # A cost that is exact, and as small as the noise around it, is meant.
    is_meant = (
        (possible[pairs] == 0) & (problem.float_costs[pairs] != 0) & (2 * sizes > abs(problem.float_costs[pairs]))
    )
    is_close = (sizes <= SLACK_ALLOWANCE * noise[pairs] + 4 * grain[pairs]) & ~is_meant
    mended = end_components(graph, mask_of(len(graph.owner), pairs[is_close])).inner[pairs]
    free = np.flatnonzero(is_free)
    index = np.concatenate([shifts.index[mended], np.full(len(free), len(shifts.table), Index)])
    return Settled(np.concatenate([pairs[mended], free]), Column(index, [*shifts.table, mpq(0)]).used())


def _exactly_free(problem: Problem, parts: EndComponents) -> Mask:
    """The pairs of the small components that are free as they stand, such as a ring of 1/3, 1/3 and -2/3."""
    graph = problem.graph
    is_small = np.bincount(parts.level)[parts.level[graph.owner]] <= _MOST_STATES_TO_TRY_EXACTLY
    return exactly_free(problem, EndComponents(parts.inner & is_small, parts.level))[0]


def _short_decimals(problem: Problem, offsets: Floats, states: Indices, grains: Floats) -> ExactVector:
    """The offsets of `states`, each rounded to a power of ten below its grain. That restores typed potentials."""
    numbers, unit = [mpq(0)] * len(offsets), float(problem.cost_unit)
    for state, grain in dict(zip(states.tolist(), grains.tolist(), strict=True)).items():
        place = mpq(10) ** math.floor(math.log10(grain * unit))
        numbers[state] = round(mpq(offsets[state]) * problem.cost_unit / place) * place
    return ExactVector(np.arange(len(numbers), dtype=Index), Rationals.of(numbers))


def undecided_cycle(problem: Problem, usable: Mask, noise: Floats, settled: Mask) -> Indices | None:
    """The pairs of a usable class whose noise decides the sign of its end component's least gain, if there is one.

    The `settled` pairs form exactly free components. Merging those first lets floats do the rest.
    """
    if (parts := _at_risk(problem, usable, _in_units(problem, noise))) is None:
        return None
    progress.report("checking that rounding decides no cycle")
    if (merged := merge_free(problem, parts.inner, settled & parts.inner)) is not None:
        graph = merged.problem.graph
        found = undecided_cycle(merged.problem, graph.all_pairs, noise[merged.origin], ~graph.all_pairs)
        return None if found is None else merged.origin[found]
    graph = problem.graph
    cheap = _cheapest_by_level(_moved(problem, -noise), parts)
    if not cheap:
        return None
    inner = whole_levels(graph, parts, np.array([cycle.pairs[0] for cycle in cheap.values()]))
    dear = _cheapest_by_level(_moved(problem, noise), EndComponents(inner, parts.level))
    differing = (cycle.pairs for level, cycle in cheap.items() if level not in dear or dear[level].sign != cycle.sign)
    return next(differing, None)


def _cheapest_by_level(problem: Problem, parts: EndComponents) -> dict[int, Cycle]:
    """For each end component whose least gain is not positive, a class whose gain has that sign."""
    cycles = decide_positivity(problem, parts, parts.inner, one_cycle=False).cycles
    by_sign = sorted(cycles, key=lambda cycle: -cycle.sign)
    return {int(parts.level[problem.graph.owner[cycle.pairs[0]]]): cycle for cycle in by_sign}


def _moved(problem: Problem, changes: Floats) -> Problem:
    """The problem with each cost changed by the power of two that is nearest to its entry of `changes`."""
    with np.errstate(divide="ignore"):
        powers = Column.of((np.sign(changes) * np.exp2(np.rint(np.log2(np.abs(changes))))).tolist())
    kind, first = distinct(paired(problem.cost.index, powers.index))
    table = sums(problem.cost.take(first), powers.map(mpq).take(first))
    return Problem(problem.graph, problem.probability, Column(kind, table))
