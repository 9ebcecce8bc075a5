"""Digits by substitution through sparse factors, in machine code.

Each sum of products is collected in a double word and reduced once, by Montgomery's method. That needs no division,
but leaves the residue divided by R = 2⁶⁴. The factors are multiplied by R beforehand to make up for it.
"""

from contextlib import AbstractContextManager
from itertools import count
from typing import NamedTuple

import numpy as np

from exactssp.core.arrays import Index, Integers
from exactssp.core.double_words import multiply_add
from exactssp.core.kernel import Unsigned, checkpoint, inner_helper, kernel
from exactssp.core.rationals import narrowed
from exactssp.linalg.arithmetic import PRIME_LIMIT, times
from exactssp.linalg.digits import Digits, prime_below
from exactssp.linalg.integer_system import IntegerSystem, Rows

_R = 2**64
_WORK_PER_STATE = 20


class _Modulus(NamedTuple):
    prime: int
    inverse: int
    """Of the prime modulo R, as a signed word."""


class _Scaled(NamedTuple):
    """`Triangles` whose lower weights are divided by the pivot too. Weights are times R, `inverse_pivot` times R²."""

    row_start: Unsigned
    split: Unsigned
    columns: Unsigned
    weights: Integers
    inverse_pivot: Integers


class DigitsByFactors(Digits):
    """For systems of any size."""

    def __init__(self, system: IntegerSystem) -> None:
        for number in count():
            base = prime_below(PRIME_LIMIT, number)
            weight, leak = (narrowed(part % base) for part in (system.weight, system.leak))
            factors = system.factors(weight, leak, base)
            if not factors.is_singular:
                break
        self._factors = _Scaled(*factors.triangles)
        _scale(self._factors, _R % base, base)
        super().__init__(system, base, len(self._factors.weights) + _WORK_PER_STATE * len(system.diagonal))
        self._modulus = _Modulus(base, (pow(base, -1, _R) + _R // 2) % _R - _R // 2)
        self._carry = np.zeros((self.size, 2), np.int64)

    def solve(self, digits: Integers, count: int) -> None:
        _find_digits(self._factors, self.lowest, self.higher, self._modulus, self._carry, digits, count)


def is_compiled(system: IntegerSystem) -> AbstractContextManager[bool]:
    """Whether the digits of this system would be found in machine code. See `Kernel.unless_interpreted`."""
    words, positions = np.empty(0, np.int64), np.empty(0, np.uint64)
    factors = _Scaled(positions, positions, np.empty(0, np.uint32), words, words)
    rows = Rows(np.empty(0, Index), np.empty(0, Index), words)
    example = factors, rows, rows, _Modulus(0, 0), np.empty((2, 2), np.int64), words, 0
    return _find_digits.unless_interpreted(example, system.weight.nbytes)


@kernel(writes=("factors",))
def _scale(factors: _Scaled, radix: int, prime: int) -> None:
    """Make a `_Scaled` of the fields of `Triangles`. `radix` is R modulo the prime."""
    for row in range(len(factors.split)):
        over_pivot = times(factors.inverse_pivot[row], radix, prime)
        factors.inverse_pivot[row] = times(over_pivot, radix, prime)
        for entry in range(factors.row_start[row], factors.row_start[row + 1]):
            scale = over_pivot if entry < factors.split[row] else radix
            factors.weights[entry] = times(factors.weights[entry], scale, prime)


@inner_helper
def _add_products(
    high: int, low: int, weights: Integers, columns: Unsigned, first: int, beyond: int, values: Integers
) -> tuple[int, int]:
    """A double word plus the weights from `first` up to `beyond`, each times the value of its column."""
    for entry in range(first, beyond):
        high, low = multiply_add(high, low, weights[entry], values[columns[entry]])
    return high, low


@inner_helper
def _cancel_low(high: int, low: int, modulus: _Modulus) -> tuple[int, int]:
    """The words `rest` and `multiple` with which a double word is rest·R + multiple·prime."""
    multiple = multiply_add(0, 0, low, modulus.inverse)[1]
    return multiply_add(high, low, multiple, -modulus.prime)[0], multiple


@inner_helper
def _reduced(high: int, low: int, modulus: _Modulus) -> int:
    """A double word over R, as a residue whose size is less than the prime."""
    rest = _cancel_low(high, low, modulus)[0]
    return rest if abs(rest) < modulus.prime else rest % modulus.prime


@kernel(writes=("carry", "digits"))
def _find_digits(
    factors: _Scaled, lowest: Rows, higher: Rows, modulus: _Modulus, carry: Integers, digits: Integers, count: int
) -> None:
    """`Digits.solve`. Each row of `carry` is a double word."""
    row_start, split, columns, weights, inverse_pivot = factors
    size = len(split)
    for step in range(count):
        checkpoint()
        earlier, digit = digits[step * size :], digits[len(digits) - (count - step) * size :]
        for row in range(size):  # the right-hand side, and forwards through the lower factor
            high, low = multiply_add(carry[row, 0], carry[row, 1], digit[row], 1)
            first, beyond = higher.start[row], higher.start[row + 1]
            high, low = _add_products(high, low, higher.entry, higher.column, first, beyond, earlier)
            carry[row, 0], carry[row, 1] = high, low
            high, low = multiply_add(0, 0, _reduced(high, low, modulus), inverse_pivot[row])
            high, low = _add_products(high, low, weights, columns, row_start[row], split[row], digit)
            digit[row] = _reduced(high, low, modulus)
        for row in range(size - 1, -1, -1):  # backwards through the upper factor, from the digit times R
            high, low = _add_products(digit[row], 0, weights, columns, split[row], row_start[row + 1], digit)
            digit[row] = _reduced(high, low, modulus)
        for row in range(size):
            first, beyond = lowest.start[row], lowest.start[row + 1]
            high, low = _add_products(carry[row, 0], carry[row, 1], lowest.entry, lowest.column, first, beyond, digit)
            # The prime divides this, and hence the rest. So the quotient is (rest / prime)·R + multiple.
            rest, multiple = _cancel_low(high, low, modulus)
            carry[row, 0], carry[row, 1] = multiply_add(multiply_add(0, 0, rest, modulus.inverse)[1], 0, multiple, 1)
