"""Fractions with a common denominator, from their digits modulo a power of a prime."""

import numpy as np
from gmpy2 import mpz

from exactssp.core import progress
from exactssp.core.arrays import Integers
from exactssp.core.numbers import Exact
from exactssp.core.rationals import boxed

SURPRISE_BITS = 32
"""A partial quotient this long is unlikely by chance, so its convergent is worth testing."""

_DIGITS_AT_ONCE = 2**18
_LEADING_BITS = 1024


def fractions_of(digits: Integers, base: int, denominator: Exact) -> tuple[Integers, Exact] | None:
    """Surprisingly short fractions whose digits are the columns, as numerators over a multiple of `denominator`.

    They are assembled a few at a time, since that takes many times their room.
    """
    (length, size), modulus = digits.shape, mpz(base) ** len(digits)
    numerators, width = np.empty(size, object), 1 + _DIGITS_AT_ONCE // length
    for low in range(0, size, width):
        if low:
            progress.report(f"assembling {size:,} exact values", low / size)
        residues = _assemble(digits[:, low : low + width], base)
        if (found := _clear_denominators(residues, modulus, denominator)) is None:
            return None
        if (factor := found[1] // denominator) != 1:
            for earlier in range(low):
                numerators[earlier] *= factor
        numerators[low : low + width], denominator = found
    return numerators, denominator


def _assemble(digits: Integers, base: int) -> Integers:
    """The integers whose base-p digits are the columns of `digits`."""
    parts, power = digits.astype(object), boxed(base)
    while len(parts) > 1:
        highs, parts = parts[1::2], parts[::2].copy()
        parts[: len(highs)] += highs * power
        power = power * power
    return np.asarray(parts[0], object)


def _clear_denominators(residues: Integers, modulus: Exact, denominator: Exact) -> tuple[Integers, Exact] | None:
    """Extend `denominator` until its product with each residue is small modulo `modulus`."""
    half, small, whole = boxed(modulus >> 1), boxed(modulus >> SURPRISE_BITS), boxed(modulus)
    numerators = (residues * boxed(denominator) + half) % whole - half
    while len(large := np.flatnonzero(np.abs(numerators) > small)):
        factor = _likely_denominator(numerators[large[0]] % modulus, modulus)
        if factor is None or (denominator := denominator * factor) > small[0]:
            return None
        numerators = (numerators * boxed(factor) + half) % whole - half
    return numerators, denominator


def _likely_denominator(residue: Exact, modulus: Exact) -> Exact | None:
    """The denominator of a fraction that is congruent to `residue` and surprisingly short, by Euclid."""
    larger, smaller, previous, factor = modulus, residue, mpz(0), mpz(1)
    while smaller and larger.bit_length() - smaller.bit_length() <= SURPRISE_BITS:
        # Lehmer's device: find many steps from the leading bits, then apply them to the long numbers at once.
        shift = max(larger.bit_length() - _LEADING_BITS, 0)
        reliable = mpz(1) << (_LEADING_BITS // 2 + 2 * SURPRISE_BITS) if shift else mpz(0)
        a, b, c, d = _euclid_steps(larger >> shift, smaller >> shift, reliable)
        larger, smaller = a * larger + b * smaller, c * larger + d * smaller
        previous, factor = a * previous + b * factor, c * previous + d * factor
        if larger < 0:
            larger, previous = -larger, -previous
        if smaller < 0:
            smaller, factor = -smaller, -factor
        if larger < smaller:
            larger, smaller, previous, factor = smaller, larger, factor, previous
    return abs(factor) if smaller and abs(factor) > 1 else None


def _euclid_steps(high: Exact, low: Exact, floor: Exact) -> tuple[Exact, Exact, Exact, Exact]:
    """The a, b, c, d that make a·high + b·low and c·high + d·low two remainders in a row of Euclid's algorithm.

    It makes one step, and more until a remainder is at most `floor` or a quotient is surprising. Each remainder carries
    its multiple of `low` in extra bits at its end, so that one division updates both.
    """
    extra = high.bit_length() - floor.bit_length() + 3
    half, surprise = mpz(1) << (extra - 1), mpz(1) << SURPRISE_BITS
    end, first = (floor << extra) + half, (low << extra) + 1
    second = (high << extra) % first
    while second > end:
        quotient, rest = divmod(first, second)
        if quotient >= surprise:
            break
        first, second = second, rest

    def multiples(packed: Exact) -> tuple[Exact, Exact]:
        remainder = (packed + half) >> extra
        of_low = packed - (remainder << extra)
        return (remainder - of_low * low) // high, of_low

    return *multiples(first), *multiples(second)
