"""The exact Bellman operator, as the *slack* g(i,u) + Σ_j p_ij(u) h(j) − h(i) of each pair under h."""

import math

import numpy as np
from gmpy2 import mpq, mpz

from exactssp.core.arrays import Array, Floats, Index, Indices, select_rows
from exactssp.core.interning import distinct, distinct_rows, paired
from exactssp.core.numbers import Exact
from exactssp.core.rationals import ExactVector, Rationals
from exactssp.solvers.problem import Problem

_BITS_AT_ONCE = 2**23


def batches(problem: Problem, potential: ExactVector, pairs: Indices) -> list[Indices]:
    """`pairs` in runs that are short enough to hold a number as long as the potential's for each outcome."""
    start = problem.graph.outcome_start
    if len(pairs) < 2 or int(start[-1]) * potential.table.longest_bits < _BITS_AT_ONCE:
        return [pairs]
    bits = np.cumsum(start[pairs + 1] - start[pairs], dtype=np.int64) * potential.table.longest_bits
    return np.split(pairs, np.flatnonzero(np.diff(bits // _BITS_AT_ONCE)) + 1)


def backups(problem: Problem, potential: ExactVector, pairs: Indices) -> Rationals:
    """g(i,u) + Σ_j p_ij(u) h(j) for the listed pairs."""
    first, *others = batches(problem, potential, pairs)
    parts = [_backups_at_once(problem, potential, first)]
    left = len(pairs) - len(first)
    for batch in others:
        parts[-1].require_room(left / len(parts[-1]) / (2 if parts[-1].is_shared else 1))
        parts.append(_backups_at_once(problem, potential, batch))
        left -= len(batch)
    return Rationals.joined(parts) if others else parts[0]


def _backups_at_once(problem: Problem, potential: ExactVector, pairs: Indices) -> Rationals:
    start, outcomes = select_rows(problem.graph.outcome_start, pairs)
    weights, scales = problem.exact_probabilities.take(problem.probability.index[outcomes]).over_row_denominators(start)
    ahead = potential.table.take(potential.index[problem.graph.successor[outcomes]])
    sums = (Rationals(weights, 1) * ahead).sum_rows(start)
    means = Rationals(sums.numerators, sums.denominators * scales)
    return means + problem.exact_costs.take(problem.cost.index[pairs])


def has_few_values(problem: Problem, potential: ExactVector) -> bool:
    """Whether so many states share a value that pairs are likely to share a slack."""
    return 2 * len(potential.table) <= problem.graph.state_count


def alike_pairs(problem: Problem, potential: ExactVector) -> tuple[Array, Array]:
    """Group the pairs whose slack is the same expression: each pair's group, and each group's first pair."""
    graph = problem.graph
    if not has_few_values(problem, potential):
        every_pair = np.arange(len(graph.owner), dtype=Index)
        return every_pair, every_pair
    heads = paired(problem.cost.index, potential.index.take(graph.owner))
    terms = paired(problem.probability.index, potential.index.take(graph.successor))
    return distinct_rows(terms, graph.outcome_start[:-1], graph.outcome_start[1:], heads)


def slacks(problem: Problem, potential: ExactVector) -> ExactVector:
    """The slack of every pair."""
    group, pairs = alike_pairs(problem, potential)
    here = potential.table.take(potential.index[problem.graph.owner[pairs]])
    return ExactVector(group, backups(problem, potential, pairs) - here)


def rounded(estimates: Floats, grain: float, unit: Exact) -> ExactVector:
    """Estimates in `unit`s, rounded to a power of two that is at most `grain`, or to 60 bits if that is coarser."""
    finite = np.nan_to_num(estimates, posinf=0.0, neginf=0.0)
    exponent = max(math.frexp(grain or 2.0**-1000)[1] - 1, math.frexp(np.abs(finite).max(initial=0))[1] - 60)
    steps = np.rint(np.ldexp(finite, -exponent)).astype(np.int64)
    index, first = distinct(steps)
    return ExactVector(index, Rationals(steps[first], mpz(1)) * Rationals.of([unit * mpq(2) ** exponent]))
