"""Vectors of rationals, computed on whole arrays and never reduced to lowest terms.

A gcd of two long numbers costs a hundred times their sum, so entries share one denominator wherever
that is not wasteful. Numerators are machine integers for as long as a bound, checked before each
operation, rules out overflow.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import gmpy2
import numpy as np
from gmpy2 import mpfr, mpq, mpz

from exactssp.core.arrays import Floats, Index, Indices, Integers, Mask, mask_of, objects
from exactssp.core.limits import require_memory
from exactssp.core.numbers import Exact

OneOrMany: TypeAlias = Any
"""One `Exact` integer for all entries, or `Integers` with one for each."""

_MACHINE_LIMIT = 2**62
"""Machine integers stay below this, so that the sum of two cannot wrap around."""
_SPARE_BITS = 128
"""A shared denominator may always be this much longer than the ones that it replaces."""
TEXT_COPIES = 8
"""Decimal digits take 2.4 times the room of bits, and text is copied as it is joined and written."""
_SAMPLES, _OBJECT_BYTES = 32, 64
_lcm = np.frompyfunc(gmpy2.lcm, 2, 1)
_to_mpfr = np.frompyfunc(mpfr, 1, 1)


def magnitude(integers: OneOrMany) -> Exact:
    """The largest absolute value in an integer or an array of integers, and at least 1."""
    if not isinstance(integers, np.ndarray):
        return max(abs(integers), 1)
    if not integers.size:
        return mpz(1)
    return mpz(max(integers.item(integers.argmax()), -integers.item(integers.argmin()), 1))


def _bytes_each(integers: OneOrMany) -> float:
    """About the mean length of some integers, from an evenly spread sample."""
    if not isinstance(integers, np.ndarray):
        return float(gmpy2.bit_length(integers) / 8)
    if integers.dtype != object or not len(integers):
        return 8
    sample = integers[:: len(integers) // _SAMPLES | 1].tolist()
    return float(sum(map(gmpy2.bit_length, sample)) / (8 * len(sample)))


def _require_room(count: float, *factors: OneOrMany) -> None:
    """Raise `BudgetError` unless `count` integers fit, each as long as an entry of each of `factors` together."""
    if count > _SAMPLES:
        require_memory(count * (_OBJECT_BYTES + sum(map(_bytes_each, factors))))


def as_words(integers: Iterable[Exact]) -> Integers:
    """Integers that fit, as machine words. numpy's own conversion of gmpy2's takes several times as long."""
    return np.fromiter(map(int, integers), np.int64)


def narrowed(integers: Integers) -> Integers:
    """The same integers in machine words, if they fit."""
    if integers.dtype == np.int64:
        return integers
    is_short = _bytes_each(integers) <= 8 and magnitude(integers) < _MACHINE_LIMIT  # the sample spares long ones a pass
    return as_words(integers.tolist()) if is_short else integers


def _is_machine(integers: OneOrMany) -> bool:
    """Whether these are not an array of long integers."""
    return not isinstance(integers, np.ndarray) or integers.dtype != object


def boxed(integer: Exact) -> Integers:
    """An integer to combine with an array. numpy would turn a bare mpz into a Python int, whose products are slow."""
    return objects([mpz(integer)])


def _wide(integers: OneOrMany) -> Integers:
    """The same integers as objects, which cannot overflow."""
    return integers.astype(object, copy=False) if isinstance(integers, np.ndarray) else boxed(integers)


def _times(left: Integers, right: OneOrMany) -> Integers:
    """An array times an array or one integer, without overflow."""
    is_single = not isinstance(right, np.ndarray)
    if is_single and right == 1:
        return left
    product: Integers
    if _is_machine(left) and _is_machine(right) and magnitude(left) * magnitude(right) < _MACHINE_LIMIT:
        product = left * (int(right) if is_single else right)
    else:
        _require_room(len(left), left, right)
        product = _wide(left) * _wide(right)
    return product


@dataclass(frozen=True, eq=False)
class Rationals:
    """Entry k is `numerators[k]` over `denominators`, a positive integer or an array of them."""

    numerators: Integers
    denominators: OneOrMany

    @staticmethod
    def of(numbers: Sequence[Exact]) -> "Rationals":
        """From exact numbers."""
        return Rationals.of_terms([x.numerator for x in numbers], [x.denominator for x in numbers])

    @staticmethod
    def of_terms(numerators: Sequence[Exact], denominators: Sequence[Exact]) -> "Rationals":
        """From numerators and denominators, put over one denominator if that at most doubles their size."""
        sizes = list(map(gmpy2.bit_length, denominators))
        affordable = 2 * sum(sizes) // max(len(sizes), 1) + _SPARE_BITS
        common = mpz(1)
        for denominator in set(denominators):
            if (common := gmpy2.lcm(common, denominator)).bit_length() > affordable:
                return Rationals(objects(numerators), objects(denominators))
        factors = {denominator: common // denominator for denominator in set(denominators)}
        require_memory(sum(map(gmpy2.bit_length, numerators)) / 8 + (len(sizes) * common.bit_length() - sum(sizes)) / 8)
        tops, scales = objects(numerators), objects(map(factors.__getitem__, denominators))
        return Rationals(narrowed(np.multiply(tops, scales, out=tops, where=scales != 1)), common)

    @staticmethod
    def joined(parts: Sequence["Rationals"]) -> "Rationals":
        """The entries of all `parts`, in order."""
        numerators = np.concatenate([part.numerators for part in parts])
        if all(part.is_shared and part.denominators == parts[0].denominators for part in parts):
            return Rationals(numerators, parts[0].denominators)
        bottoms = [np.broadcast_to(_wide(part.denominators), len(part)) for part in parts]
        return Rationals(numerators, np.concatenate(bottoms))

    @property
    def is_shared(self) -> bool:
        """Whether all entries have one denominator."""
        return not isinstance(self.denominators, np.ndarray)

    def __len__(self) -> int:
        return len(self.numerators)

    def terms(self, position: int) -> tuple[Exact, Exact]:
        """One entry's numerator and denominator, as stored."""
        return mpz(self.numerators.item(position)), self.denominators if self.is_shared else self.denominators[position]

    def __getitem__(self, position: int) -> Exact:
        return mpq(*self.terms(position))

    def require_room(self, copies: float) -> None:
        """Raise `BudgetError` unless this many copies fit in memory, in which each entry has its own denominator."""
        _require_room(copies * len(self), self.numerators, self.denominators)

    def tolist(self) -> list[Exact]:
        """Every entry, in lowest terms."""
        self.require_room(2)  # most callers convert the list
        return [self[position] for position in range(len(self))]

    def take(self, positions: Indices | Mask) -> "Rationals":
        """The entries at `positions`."""
        return Rationals(
            self.numerators[positions], self.denominators if self.is_shared else self.denominators[positions]
        )

    def with_zero(self) -> "Rationals":
        """The entries, and then a 0."""
        denominators = self.denominators if self.is_shared else np.append(self.denominators, 1)
        return Rationals(np.append(self.numerators, 0), denominators)

    def __neg__(self) -> "Rationals":
        if not _is_machine(self.numerators):
            _require_room(len(self), self.numerators)
        return Rationals(-self.numerators, self.denominators)

    def __mul__(self, other: "Rationals") -> "Rationals":
        if not (self.is_shared and other.is_shared):
            _require_room(max(len(self), len(other)), self.denominators, other.denominators)
        return Rationals(_times(self.numerators, other.numerators), self.denominators * other.denominators)

    def __add__(self, other: "Rationals") -> "Rationals":
        return self._combined(other, np.add)

    def __sub__(self, other: "Rationals") -> "Rationals":
        return self._combined(other, np.subtract)

    def _combined(self, other: "Rationals", operation: np.ufunc) -> "Rationals":
        if not (self.is_shared and other.is_shared and _is_machine(self.numerators) and _is_machine(other.numerators)):
            for terms in (self, other):
                terms.require_room(2)
        common = _lcm(self.denominators, other.denominators)
        total = operation(*(_times(terms.numerators, common // terms.denominators) for terms in (self, other)))
        # Two terms below the limit cannot wrap, but their sum must be below it too to stay a machine integer.
        return Rationals(_wide(total) if _is_machine(total) and magnitude(total) >= _MACHINE_LIMIT else total, common)

    def over_row_denominators(self, start: Indices) -> tuple[Integers, OneOrMany]:
        """The numerators over one denominator for each row, and those denominators. No row is empty."""
        if self.is_shared or not len(self):
            return self.numerators, self.denominators
        _require_room(len(self), self.denominators)
        common = _lcm.reduceat(self.denominators, start[:-1])
        repeated = np.repeat(common, np.diff(start))
        _require_room(len(self), repeated)
        return _times(self.numerators, repeated // self.denominators), common

    def sum_rows(self, start: Indices) -> "Rationals":
        """The sum of each row, row r being the entries from `start[r]` up to `start[r + 1]`. No row is empty."""
        terms, common = self.over_row_denominators(start)
        if _is_machine(terms) and magnitude(terms) * magnitude(np.diff(start)) >= _MACHINE_LIMIT:
            terms = _wide(terms)
        return Rationals(np.add.reduceat(terms, start[:-1]) if len(terms) else terms, common)

    @cached_property
    def numerator_bits(self) -> int:
        """The bits of the longest numerator, and at least 1."""
        return int(magnitude(self.numerators).bit_length())

    @property
    def longest_bits(self) -> int:
        """About the most bits that an entry has."""
        bottom = self.denominators if self.is_shared else self.denominators.max(initial=1)
        return self.numerator_bits + int(mpz(bottom).bit_length())

    def signs(self) -> Integers:
        """-1, 0 or 1 for each entry."""
        signs: Integers = np.sign(self.numerators).astype(np.int8)
        return signs

    def estimates(self) -> Floats:
        """Each entry as a float with an unlimited exponent: for guesses only."""
        estimates: Floats = _to_mpfr(_wide(self.numerators)) / _to_mpfr(self.denominators)
        return estimates


@dataclass(frozen=True, eq=False)
class ExactVector:
    """An exact number for each state or pair: entry k is `table[index[k]]`."""

    index: Indices
    table: Rationals

    @staticmethod
    def zeros(size: int) -> "ExactVector":
        """A vector of `size` zeros."""
        return ExactVector(np.zeros(size, Index), Rationals.of([0]))

    def __getitem__(self, position: int) -> Exact:
        return self.table[self.index[position]]

    def signs(self) -> Integers:
        """-1, 0 or 1 for each entry."""
        signs: Integers = self.table.signs().take(self.index)
        return signs

    def used(self) -> "ExactVector":
        """The same entries over a table in which each is used."""
        kept, index = np.unique(self.index, return_inverse=True)
        return ExactVector(index.astype(Index), self.table.take(kept))

    def entries(self) -> Rationals:
        """Every entry, in order."""
        return self.table.take(self.index)

    def __add__(self, other: "ExactVector") -> "ExactVector":
        if not other.table.numerators.any() or not self.table.numerators.any():
            return other if other.table.numerators.any() else self
        return ExactVector(np.arange(len(self.index), dtype=Index), self.entries() + other.entries())

    def take(self, positions: Indices) -> "ExactVector":
        """The entries at `positions`."""
        return ExactVector(self.index[positions], self.table)

    def zero_outside(self, kept: Mask) -> "ExactVector":
        """The vector with 0 wherever `kept` is false."""
        return ExactVector(np.where(kept, self.index, Index(len(self.table))), self.table.with_zero())

    def __neg__(self) -> "ExactVector":
        return ExactVector(self.index, -self.table)

    def times_sign(self, sign: int) -> "ExactVector":
        """The vector itself for 1, and its negative for -1."""
        return self if sign > 0 else -self


def extremes(vector: ExactVector) -> tuple[Exact, Exact]:
    """The least and the greatest entry."""
    table = vector.table.take(np.flatnonzero(mask_of(len(vector.table), vector.index)))
    if table.is_shared:
        return table[int(table.numerators.argmin())], table[int(table.numerators.argmax())]
    entries = table.tolist()
    return min(entries), max(entries)


def largest_size(vector: ExactVector) -> Exact:
    """The largest absolute value of an entry."""
    return max(map(abs, extremes(vector)))
