"""The base-p digits of the solution of an integer system A·x = b, lowest first.

With A = A₀ + A₁p + …, and b and x written likewise, digit t of x solves A₀·x_t ≡ carry + b_t − A₁·x_(t−1) − … modulo
the prime p. The difference of the two sides, divided by p, is the next *carry*. Digits may have either sign.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cache

import gmpy2
import numpy as np

from exactssp.core import limits
from exactssp.core.arrays import Index, Indices, Integers
from exactssp.core.numbers import Exact
from exactssp.core.rationals import boxed, magnitude, narrowed
from exactssp.linalg.integer_system import IntegerSystem, Rows

_MOST_ENTRIES = 2**26
"""Of A₁, A₂ and so on. That many products of two digits fit a double word."""
_BYTES_PER_ENTRY, _DIGITS_AT_ONCE = 64, 2**16
_divide = np.frompyfunc(gmpy2.f_divmod, 2, 2)


@cache
def prime_below(limit: int, number: int) -> int:
    """The primes below `limit`, downwards, starting away from any number that a model would favour."""
    return int(gmpy2.prev_prime(prime_below(limit, number - 1) if number else limit - limit // 1329))


class Digits(ABC):
    """A source of digits. A subclass knows how to solve modulo `base`, and keeps the carry.

    `lowest` is −A₀. `higher` is (… −A₂ −A₁), whose columns belong to the last few digits, laid end to end.
    """

    def __init__(self, system: IntegerSystem, base: int, work_per_solution: int) -> None:
        matrix, self.base, self.size = system.matrix, base, len(system.diagonal)
        self.lowest, self.higher, depth = _layers(matrix._replace(entry=-matrix.entry), base)
        self.work = work_per_solution + len(self.lowest.entry) + len(self.higher.entry)
        """About how many products of words a digit of all unknowns takes."""
        self._last = np.zeros((depth, self.size), np.int64)
        depth = _digit_count(system.largest_constant, base)
        limits.require_memory(8 * depth * self.size)
        self._constants = np.zeros((depth, self.size), np.int64)
        for owners, places, digits in _expansion(system.constants, base):
            self._constants[places, owners] = digits

    def take(self, count: int) -> Integers:
        """The next digits, with a row for each place."""
        digits = np.zeros((len(self._last) + count, self.size), np.int64)
        digits[: len(self._last)], new = self._last, digits[len(self._last) :]
        constants, self._constants = self._constants[:count], self._constants[count:]
        new[: len(constants)] = constants
        self.solve(digits.ravel(), count)
        self._last = digits[count:].copy()
        return new

    @abstractmethod
    def solve(self, digits: Integers, count: int) -> None:
        """Replace the last `count` places, which hold digits of b, by those of x. Earlier ones of x precede them."""


def _layers(matrix: Rows, base: int) -> tuple[Rows, Rows, int]:
    """The lowest digits of a matrix, the higher ones side by side with the highest first, and how many those are."""
    size, depth = len(matrix.start) - 1, _digit_count(magnitude(matrix.entry), base) - 1
    if not depth:
        nothing = Rows(np.zeros(size + 1, Index), np.empty(0, Index), np.empty(0, np.int64))
        return matrix._replace(entry=narrowed(matrix.entry)), nothing, 0
    count = sum(map(gmpy2.bit_length, matrix.entry.tolist())) // (base.bit_length() - 1)
    if count > _MOST_ENTRIES or depth * size >= 2**31:
        raise limits.too_long("the probabilities have too many digits")
    limits.require_memory(_BYTES_PER_ENTRY * count)
    owners, places, digits = map(np.concatenate, zip(*_expansion(matrix.entry, base), strict=True))
    lowest, is_higher = np.empty(len(matrix.entry), np.int64), places > 0
    lowest[owners[~is_higher]] = digits[~is_higher]
    kept = np.flatnonzero(is_higher)[np.argsort(owners[is_higher], kind="stable")]
    owners, places = owners[kept], places[kept]
    start = np.searchsorted(owners, matrix.start).astype(Index)
    higher = Rows(start, matrix.column[owners] + size * (depth - places), digits[kept])
    return matrix._replace(entry=lowest), higher, depth


def _digit_count(integer: Exact, base: int) -> int:
    """Enough digits for a positive integer."""
    return -(-int(integer.bit_length()) // (base.bit_length() - 1))


def _expansion(integers: Integers, base: int) -> Iterator[tuple[Indices, Indices, Integers]]:
    """In batches: positions in `integers`, places, and the digits there, which have the integers' signs.

    Each integer is halved again and again. An upper half that is 0 is left out.
    """
    length = _digit_count(magnitude(integers), base)
    halves = [2**level for level in reversed(range((length - 1).bit_length()))]
    powers, width = [boxed(base) ** half for half in halves], 1 + _DIGITS_AT_ONCE // length
    for first in range(0, len(integers), width):
        batch = integers[first : first + width]
        owners, places, parts = np.arange(len(batch), dtype=Index), np.zeros(len(batch), Index), np.abs(batch)
        for half, power in zip(halves, powers, strict=True):
            high, low = _divide(parts, power) if parts.dtype == object else np.divmod(parts, int(power[0]))
            kept = np.flatnonzero(high)
            owners, places = np.append(owners, owners[kept]), np.append(places, places[kept] + half)
            parts = np.append(low, high[kept])
        yield first + owners, places, narrowed(parts) * np.where(batch < 0, -1, 1)[owners]
