"""The exact solution of a dense system of moderate size, by FLINT.

A call to FLINT reports no progress and cannot be interrupted, so it only gets what it solves in about a second. On
larger systems `lifting` is faster too.
"""

from itertools import pairwise
from typing import cast

from gmpy2 import mpz

from exactssp.core.arrays import Integers, objects
from exactssp.core.limits import require_memory
from exactssp.core.numbers import Exact
from exactssp.linalg.integer_system import IntegerSystem

_SPARSEST = 8
"""A matrix is dense if one entry in this many is there."""
_MOST_WORK, _MOST_BITS = 5 * 10**7, 200_000
_WORD_BITS = 64


def suits_flint(system: IntegerSystem) -> bool:
    """Whether the matrix is dense, and the solution is sure to be short enough."""
    size = len(system.diagonal)
    if _SPARSEST * len(system.weight) < size**2:
        return False
    matrix_bits = system.matrix_bits
    bits, words_per_entry = 2 * matrix_bits + system.constant_bits, 1 + matrix_bits // (size * _WORD_BITS)
    return bits <= _MOST_BITS and size**2 * words_per_entry * bits // _WORD_BITS <= _MOST_WORK


def solve_dense(system: IntegerSystem) -> tuple[Integers, Exact]:
    """The solution, as numerators and one denominator."""
    from flint import fmpq_mat, fmpz_mat

    size = len(system.diagonal)
    require_memory(size * (system.matrix_bits + system.constant_bits) + 200 * size**2)
    entries, columns, weights = [0] * size**2, system.column.tolist(), list(map(int, system.weight.tolist()))
    entries[:: size + 1] = map(int, system.diagonal.tolist())
    for row, (first, beyond) in enumerate(pairwise(system.start.tolist())):
        for entry in range(first, beyond):
            entries[row * size + columns[entry]] -= weights[entry]
    left, right = fmpz_mat(size, size, entries), fmpz_mat(size, 1, list(map(int, system.constants.tolist())))
    numerators, denominator = cast(fmpq_mat, left.solve(right)).numer_denom()
    return objects(mpz(int(top)) for top in numerators.entries()), mpz(int(denominator))
