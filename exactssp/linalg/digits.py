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
from exactssp.core.arrays import Index, Indices, Integers, rows_of, starts
from exactssp.core.rationals import boxed, magnitude, narrowed
from exactssp.linalg.integer_system import IntegerSystem, Rows

_MOST_ENTRIES = 2**26
"""Of A₁, A₂ and so on. That many products of two digits fit a double word."""
_BYTES_PER_ENTRY = 48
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
        limits.require_memory(self.size * system.constant_bits / 4)
        self._constants = _expansion(system.constants, base)

    def take(self, count: int) -> Integers:
        """The next digits, with a row for each place."""
        digits = np.zeros((len(self._last) + count, self.size), np.int64)
        digits[: len(self._last)], new = self._last, digits[len(self._last) :]
        for row, (positions, constants) in zip(new, self._constants, strict=False):
            row[positions] = constants
        self.solve(digits.ravel(), count)
        self._last = digits[count:].copy()
        return new

    @abstractmethod
    def solve(self, digits: Integers, count: int) -> None:
        """Replace the last `count` places, which hold digits of b, by those of x. Earlier ones of x precede them."""


def _layers(matrix: Rows, base: int) -> tuple[Rows, Rows, int]:
    """The lowest digits of a matrix, the higher ones side by side with the highest first, and how many those are."""
    size = len(matrix.start) - 1
    (positions, digits), *layers = _expansion(matrix.entry, base, _BYTES_PER_ENTRY)
    lowest = matrix._replace(entry=np.zeros(len(matrix.entry), np.int64))
    lowest.entry[positions] = digits
    if not layers:
        return lowest, Rows(np.zeros(size + 1, Index), np.empty(0, Index), np.empty(0, np.int64)), 0
    positions, digits = map(np.concatenate, zip(*layers, strict=True))
    if len(positions) > _MOST_ENTRIES or len(layers) * size >= 2**31:
        raise limits.too_long("the probabilities have too many digits")
    offsets = np.repeat(size * np.arange(len(layers), dtype=Index)[::-1], [len(layer[0]) for layer in layers])
    rows = rows_of(matrix.start)[positions]
    order = np.argsort(rows, kind="stable")
    higher = Rows(starts(np.bincount(rows, minlength=size)), (matrix.column[positions] + offsets)[order], digits[order])
    return lowest, higher, len(layers)


def _expansion(integers: Integers, base: int, bytes_each: int = 0) -> Iterator[tuple[Indices, Integers]]:
    """For each place in turn, the integers whose digit may not be 0, and those digits, with the integers' signs."""

    def split(positions: Indices, part: Integers, length: int) -> Iterator[tuple[Indices, Integers]]:
        if length == 1:
            yield positions, narrowed(part) * signs[positions]
            return
        power = boxed(base) ** (length // 2)
        high, low = _divide(part, power) if part.dtype == object else np.divmod(part, int(power[0]))
        yield from split(positions, low, length // 2)
        kept = np.flatnonzero(high)
        yield from split(positions[kept], high[kept], length - length // 2)

    signs, sizes = np.sign(integers).astype(np.int8), np.abs(integers)
    length = -(-magnitude(integers).bit_length() // (base.bit_length() - 1))
    if bytes_each * length * len(sizes) > limits.UNCHECKED_BYTES:
        limits.require_memory(bytes_each * sum(map(gmpy2.bit_length, sizes.tolist())) / (base.bit_length() - 1))
    return split(np.arange(len(integers), dtype=Index), sizes, length)
