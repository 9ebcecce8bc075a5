"""Sums, products and reciprocals for kernels that serve floats, exact rationals and residues modulo a prime alike."""

import math
from typing import Any, TypeAlias

import numpy as np

from exactssp.core.arrays import Array
from exactssp.core.kernel import compiled_as, inner_helper

PRIME_LIMIT = 2**50
"""Below this, a float quotient of two residues' product by the prime is off by less than 1."""

Number: TypeAlias = Any
"""A float, a residue or an exact rational. All numbers of one system are of one kind."""


@inner_helper
def plus(left: Number, right: Number, prime: int | None) -> Number:
    """The sum, modulo `prime` if there is one."""
    total = left + right
    if prime is None:
        return total
    return total - prime if total >= prime else total


@inner_helper
def _near_product(left: Number, right: Number, prime: int) -> Number:
    """A 64-bit number that is congruent to the product of two residues. It serves arrays too."""
    # Both products wrap around, but their difference lies between -prime and 2 * prime.
    quotient = np.int64(np.float64(left) * (1.0 / prime) * np.float64(right))
    return np.int64(np.uint64(left) * np.uint64(right) - np.uint64(quotient) * np.uint64(prime))


def _times_in_words(left: Number, right: Number, prime: int | None) -> Number:
    if prime is None:
        return left * right
    rest = _near_product(left, right, prime)
    rest += prime if rest < 0 else 0
    return rest - prime if rest >= prime else rest


@compiled_as(_times_in_words)
def times(left: Number, right: Number, prime: int | None) -> Number:
    """The product, modulo `prime` if there is one."""
    return left * right if prime is None else int(left) * int(right) % prime


def plus_times_at_once(totals: Array, left: Number, right: Array, prime: int | None) -> Array:
    """`plus` and `times` on whole arrays, with the same bits. Only the interpreter can call it."""
    result: Array = totals + left * right if prime is None else (totals + _near_product(left, right, prime)) % prime
    return result


def _inverse_by_euclid(number: Number, prime: int | None) -> Number:
    if prime is None:
        return 1 / number
    larger, smaller, previous, factor = prime, number, 0, 1
    while smaller > 1:
        quotient = larger // smaller
        larger, smaller, previous, factor = smaller, larger - quotient * smaller, factor, previous - quotient * factor
    return smaller * (factor + prime if factor < 0 else factor)


@compiled_as(_inverse_by_euclid)
def inverse(number: Number, prime: int | None) -> Number:
    """The reciprocal. For 0 it is infinite, or 0 modulo `prime`."""
    if prime is None:
        return 1 / number if number else math.copysign(math.inf, number)
    return pow(int(number), -1, prime) if number else 0
