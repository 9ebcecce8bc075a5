"""Digits from the full inverse modulo a small prime. numpy does all the work, so nothing waits for a compiler.

Residues are held as floats, in which their sums of products are exact, since those stay below 2⁵³.
"""

from itertools import count

import numpy as np

from exactssp.core.arrays import Floats, Integers, rows_of
from exactssp.core.rationals import magnitude
from exactssp.linalg.digits import Digits, prime_below
from exactssp.linalg.integer_system import IntegerSystem, Rows

_MOST_STATES, _MOST_ENTRIES = 2_000, 2**18
"""That many products of two digits fit a float and a word."""
_MOST_WORK, _WORK_PER_ENTRY = 4 * 10**9, 6
"""More takes longer than compiling."""
_PRIME_LIMIT = 2**22
_PRODUCTS_PER_UNIT_OF_WORK = 4


def suits(system: IntegerSystem) -> bool:
    """Whether this method is right for a system, and done in a few seconds."""
    size, digit_bits = len(system.diagonal), _PRIME_LIMIT.bit_length() - 2
    longest = max(magnitude(system.weight), magnitude(system.diagonal)).bit_length()
    entries = (size + len(system.weight)) * (1 + longest // digit_bits)
    if size > _MOST_STATES or entries > _MOST_ENTRIES:
        return False
    steps = (size * longest * 2 + system.constant_bits) // digit_bits
    return bool(steps * (size**2 // _PRODUCTS_PER_UNIT_OF_WORK + _WORK_PER_ENTRY * entries) <= _MOST_WORK)


class DigitsByInverse(Digits):
    """For a system that it `suits`."""

    def __init__(self, system: IntegerSystem) -> None:
        size, (start, column, entry) = len(system.diagonal), system.matrix
        for number in count():
            base = prime_below(_PRIME_LIMIT, number)
            matrix = np.zeros((size, size))
            np.add.at(matrix, (rows_of(start), column), (entry % base).astype(np.float64))
            if _invert(_reduced(matrix, base), base):
                break
        super().__init__(system, base, size**2 // _PRODUCTS_PER_UNIT_OF_WORK)
        self._inverse, self._carry = matrix, np.zeros(size, np.int64)

    def solve(self, digits: Integers, count: int) -> None:
        for step, digit in enumerate(digits[-count * self.size :].reshape(count, -1)):
            side = self._carry + digit + _times(self.higher, digits[step * self.size :])
            residues = _reduced((side % self.base).astype(np.float64), self.base)
            digit[:] = _reduced(self._inverse @ residues, self.base)
            self._carry = (side + _times(self.lowest, digit)) // self.base


def _times(matrix: Rows, vector: Integers) -> Integers:
    """A product in which the running total may wrap around, but no row's sum does."""
    running = np.zeros(len(matrix.entry) + 1, np.uint64)
    np.cumsum((matrix.entry * vector.take(matrix.column)).view(np.uint64), out=running[1:])
    return np.diff(running.take(matrix.start)).view(np.int64)


def _reduced(integers: Floats, base: int) -> Floats:
    """Replace integers by their residues nearest to 0, in place."""
    integers -= base * np.rint(integers * (1 / base))
    return integers


def _invert(matrix: Floats, base: int) -> bool:
    """Replace a matrix by its inverse, one half after the other. False if a pivot is 0."""
    if len(matrix) == 1:
        if is_regular := bool(matrix[0, 0]):
            matrix[0, 0] = (pow(int(matrix[0, 0]), -1, base) + base // 2) % base - base // 2
        return is_regular
    half = len(matrix) // 2
    first, upper, lower, second = matrix[:half, :half], matrix[:half, half:], matrix[half:, :half], matrix[half:, half:]
    if not _invert(first, base):
        return False
    across, down = _reduced(first @ upper, base), _reduced(lower @ first, base)
    second[:] = _reduced(second - lower @ across, base)  # Schur's complement
    if not _invert(second, base):
        return False
    upper[:], lower[:] = _reduced(-across @ second, base), _reduced(-second @ down, base)
    first[:] = _reduced(first - upper @ down, base)
    return True
