"""The exact solution of x = b + Mx, where M is non-negative and its powers tend to zero.

Components are solved one at a time, so numbers grow only where the model makes them grow: a single state
by substitution, a few states by elimination in rationals, a dense block by FLINT, and the rest by lifting.
"""

from collections.abc import Hashable
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np
from gmpy2 import bit_length, gcd, lcm, mpq, mpz

from exactssp.core.arrays import Index, Indices, Integers, Mask, objects, rows_of, select_rows, starts
from exactssp.core.interning import paired
from exactssp.core.limits import require_memory
from exactssp.core.numbers import Exact
from exactssp.core.rationals import OneOrMany, Rationals, boxed, magnitude
from exactssp.linalg.dense import solve_dense, suits_flint
from exactssp.linalg.elimination import Factors, Sparsity
from exactssp.linalg.growth import Growth, Outline
from exactssp.linalg.integer_system import IntegerSystem, Rows
from exactssp.linalg.lifting import lift

_MOST_STATES_TO_ELIMINATE = 24
_MOST_LIGHT_BITS, _MOST_LIGHT_WEIGHTS = 3_000, 400
"""Of one block, and of all blocks together."""
_CHEAP_GCD_BITS = 2048
_MOST_MATRICES_KEPT = 256
_COPIES_OF_CONSTANTS = 4
_gcd = np.frompyfunc(gcd, 2, 1)

_FactorsByMatrix: TypeAlias = dict[tuple[Hashable, ...], Factors]


def solve_linear(
    start: Indices, column: Indices, coefficient: Rationals, constant: Rationals, sparsity: Sparsity | None = None
) -> Rationals:
    """Solve x_i = constant_i + Σ coefficient_k x_column[k], summed over row i. No row is empty.

    A `sparsity` with the same edges, loops aside, lends its components and their orders.
    """
    sparsity = sparsity or Sparsity(start[:-1], start[1:], column)
    components = sparsity.components
    order, place = components.order.copy(), np.empty(len(start) - 1, Index)
    order[components.coupled[1]] = sparsity.coupled.members
    place[order] = np.arange(len(order), dtype=Index)
    start, entries = select_rows(start, order)
    entries = entries[np.argsort(paired(rows_of(start), place[column[entries]]), kind="stable")]  # earliest first
    equations = _in_integers(
        start, place[column[entries]], coefficient.take(entries), constant.take(order), components.start
    )
    return _solve_in_turn(equations, components.start.tolist()).take(place)


class _Equations(NamedTuple):
    """pivot_i x_i = constant_i + row i of `inner` and of `outer`, times x. Only the constants are not integers.

    Each component is a run of rows. `inner` has the weights on its other states, and `outer` those on earlier ones.
    """

    pivot: Integers
    constant: Rationals
    inner: Rows
    outer: Rows


def _in_integers(
    start: Indices, column: Indices, coefficient: Rationals, constant: Rationals, component_start: Indices
) -> _Equations:
    """Scale each row, move its loops to the left, and drop its weights on states that are plainly worth 0."""
    weight, scale = _integer_rows(start, coefficient)
    row = rows_of(start)
    is_loop, is_outer = column == row, column < np.repeat(component_start[:-1], np.diff(start[component_start]))
    pivot = scale.copy()
    np.subtract.at(pivot, row[is_loop], weight[is_loop])
    is_zero = constant.numerators == 0
    is_zero[row[~is_loop]] = False

    def part(is_kept: Mask) -> Rows:
        return Rows(starts(is_kept)[start], column[is_kept], weight[is_kept])

    return _Equations(
        pivot, constant * Rationals(scale, 1), part(~is_outer & ~is_loop), part(is_outer & ~is_zero[column])
    )


def _integer_rows(start: Indices, coefficient: Rationals) -> tuple[Integers, Integers]:
    """Each row as integers, and its least scale. A denominator that all rows share can be far longer."""
    weights, scales = coefficient.over_row_denominators(start)
    if isinstance(scales, np.ndarray):
        return weights.astype(object, copy=False), scales
    lengths = np.diff(start)
    if weights.dtype != object and 2 * scales + magnitude(weights) * magnitude(lengths) < 2**62:
        common, scales = np.gcd(np.gcd.reduceat(weights, start[:-1]), int(scales)), int(scales)
    else:
        weights, scales = weights.astype(object, copy=False), boxed(scales)
        common = _gcd(_gcd.reduceat(weights, start[:-1]), scales)
    return weights // np.repeat(common, lengths), scales // common


def _solve_in_turn(equations: _Equations, component_start: list[int]) -> Rationals:
    """The solution. A fraction is held as a *top* and a *bottom*, and is reduced only where that is cheap."""
    pivots, inner = equations.pivot.tolist(), equations.inner
    bounds, columns, weights = (part.tolist() for part in equations.outer)
    tops, bottoms = equations.constant.numerators.tolist(), _each(equations.constant.denominators, len(pivots))
    numerators: list[Exact] = []
    denominators: list[Exact] = []

    def right_side(row: int) -> tuple[Exact, Exact]:
        """The top and bottom of a row's constant plus its outer part."""
        top, bottom = tops[row], bottoms[row]
        for entry in range(bounds[row], bounds[row + 1]):
            term, other = weights[entry] * numerators[columns[entry]], denominators[columns[entry]]
            if other == bottom:
                top += term
                continue
            factor, rest = divmod(other, bottom)  # a later state's denominator is often a multiple of an earlier one's
            if not rest:
                top, bottom = top * factor + term, other
            else:
                shared = gcd(bottom, rest)
                factor = other // shared
                top, bottom = top * factor + term * (bottom // shared), bottom * factor
        return top, bottom

    def right_sides(low: int, high: int) -> tuple[Integers, Exact]:
        """The same for a run of rows, over one bottom."""
        if bounds[low] == bounds[high] and equations.constant.is_shared:
            return equations.constant.numerators[low:high], bottoms[low]
        inherited = map(denominators.__getitem__, columns[bounds[low] : bounds[high]])
        require_memory(_COPIES_OF_CONSTANTS * (high - low) * max(map(bit_length, inherited), default=0) / 8)
        sides = list(map(right_side, range(low, high)))
        bottom = lcm(*{side[1] for side in sides})
        require_memory(_COPIES_OF_CONSTANTS * (high - low) * bottom.bit_length() / 8)
        return objects(top if own == bottom else top * (bottom // own) for top, own in sides), bottom

    growth = Growth(Outline(bounds, columns, weights, pivots, component_start), denominators)
    factored: _FactorsByMatrix = {}
    is_one_of_many = len(inner.entry) > _MOST_LIGHT_WEIGHTS
    for low, high in pairwise(component_start):
        if high - low == 1:
            top, bottom = right_side(low)
            bottom *= pivots[low]
            bits = bottom.bit_length()
            shared = gcd(top, bottom if bits < _CHEAP_GCD_BITS else pivots[low])
            numerators.append(top // shared)
            denominators.append(bottom // shared)
            growth.add(top.bit_length() + bits)
            continue
        constants, bottom = right_sides(low, high)
        entries = slice(inner.start[low], inner.start[high])
        block = IntegerSystem(
            inner.start[low : high + 1] - entries.start,
            inner.column[entries] - low,
            inner.entry[entries],
            equations.pivot[low:high],
            constants,
        )
        solution, divisor = _solve_block(block, factored, is_one_of_many)
        bottom *= divisor
        shared = gcd(bottom, *solution.tolist())
        numerators += (solution if shared == 1 else solution // boxed(shared)).tolist()
        denominators += [bottom // shared] * (high - low)
        growth.add(sum(map(bit_length, numerators[low:])) + bottom.bit_length())
    return Rationals.of_terms(numerators, denominators)


def _solve_block(block: IntegerSystem, factored: _FactorsByMatrix, is_one_of_many: bool) -> tuple[Integers, Exact]:
    """The solution for one component of several states, as numerators and one denominator."""
    is_small = len(block.diagonal) <= _MOST_STATES_TO_ELIMINATE
    if (is_one_of_many or not is_small or not _is_light(block)) and suits_flint(block):
        return solve_dense(block)
    return _eliminate(block, factored) if is_small else lift(block)


def _is_light(block: IntegerSystem) -> bool:
    """Whether elimination in rationals takes too little time to be worth importing FLINT for."""
    return len(block.weight) * (32 + block.matrix_bits // len(block.diagonal)) < _MOST_LIGHT_BITS


def _each(denominators: OneOrMany, size: int) -> list[Exact]:
    """One denominator for each of `size` entries."""
    return list(map(mpz, denominators)) if isinstance(denominators, np.ndarray) else [mpz(denominators)] * size


def _eliminate(block: IntegerSystem, factored: _FactorsByMatrix) -> tuple[Integers, Exact]:
    """The solution by elimination in rationals, as numerators and one denominator.

    A model that is a product of parts has the same matrix in many components, so `factored` keeps the last ones.
    """
    matrix = (block.start.tobytes(), block.column.tobytes(), *block.weight.tolist(), *block.diagonal.tolist())
    if matrix not in factored:
        if len(factored) == _MOST_MATRICES_KEPT:
            factored.clear()
        weight, leak = (objects(map(mpq, part.tolist())) for part in (block.weight, block.leak))
        factored[matrix] = block.factors(weight, leak)
    solution = factored[matrix].solve(block.constants.astype(object))
    common = lcm(*(number.denominator for number in solution))
    return objects(number.numerator * (common // number.denominator) for number in solution), common
