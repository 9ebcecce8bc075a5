"""The exact solution of an integer system by p-adic lifting (Dixon's method).

Factor once modulo a prime p. Each substitution then yields one more base-p digit of every unknown, in machine
arithmetic and whatever the system's condition number. Continued fractions recover the common denominator. Only a few
unknowns are built from their digits, and the equations give the rest. Lifting stops as soon as a size bound proves that
the candidate solves the system.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import gmpy2
import numpy as np
from gmpy2 import mpfr, mpz

from exactssp.core import limits, progress
from exactssp.core.arrays import Integers
from exactssp.core.numbers import Exact
from exactssp.core.rationals import magnitude, narrowed
from exactssp.linalg import digits_by_factors, digits_by_inverse
from exactssp.linalg.digits import Digits
from exactssp.linalg.integer_system import IntegerSystem
from exactssp.linalg.reconstruction import SURPRISE_BITS, fractions_of
from exactssp.linalg.unrolling import Unrolling

WORK_BEFORE_FORECAST, WORK_BEFORE_REFUSAL = 2 * 10**7, 10**9
"""In products of machine words. A solution that a few seconds find is never refused for what it might have been."""

_WORK_AT_ONCE, _WORK_PER_BIT_TRIED = 2 * 10**7, 1_000
"""The second is several times what a search for the denominator takes, for each bit of the modulus."""
_FIRST_WORK = 10**6
_MOST_MIXED, _MIXING_BITS = 256, 13


def lift(system: IntegerSystem) -> tuple[Integers, Exact]:
    """The solution, as numerators and one denominator."""
    system = replace(system, constants=narrowed(system.constants))
    if digits_by_inverse.suits(system):
        with digits_by_factors.is_compiled(system) as is_compiled:
            if not is_compiled:
                return _lift_from(system, digits_by_inverse.DigitsByInverse(system), WORK_BEFORE_REFUSAL)
    return _lift_from(system, digits_by_factors.DigitsByFactors(system), WORK_BEFORE_FORECAST)


def _lift_from(system: IntegerSystem, source: Digits, work_before_forecast: int) -> tuple[Integers, Exact]:
    """The same, from a source of digits. At first the length of the solution is only bounded, and not estimated."""
    found, size, digit_bits = _Expansion(system, source), source.size, math.log2(source.base)
    forecast, is_estimated = _forecast(system, _diagonal_bits(system), digit_bits), False
    while True:
        wanted = _next_attempt(found.length, forecast.steps, source.work, digit_bits)
        if not is_estimated and wanted * source.work > work_before_forecast:
            forecast, is_estimated = _forecast(system, _determinant_bits(system), digit_bits), True
            continue
        if found.length < forecast.steps and wanted * source.work > WORK_BEFORE_REFUSAL:
            limits.require_answer_size(size * forecast.bits / 8)
            found.require_room(forecast.steps)
        found.require_room(wanted)
        while found.length < wanted:
            fraction = found.length / forecast.steps if found.length < forecast.steps else None
            decimals = int(found.length * math.log10(source.base))
            progress.report(f"solving {size:,} coupled states exactly: {decimals:,} digits", fraction)
            found.extend(min(wanted - found.length, 1 + _WORK_AT_ONCE // source.work))
        if solution := found.solution():
            return solution


def _next_attempt(done: int, expected: int, step_work: int, digit_bits: float) -> int:
    """The number of digits at which to look for the solution next. Where looking is dear beside lifting, it is rare."""
    growth = 1 / 4 + _WORK_PER_BIT_TRIED * digit_bits / step_work
    wanted = done + 1 + int(done * growth) + (0 if done else _FIRST_WORK // step_work)
    if done >= expected:
        return done + 1 + done // 4
    return expected if wanted * (1 + growth / 2) >= expected else wanted


class _Forecast(NamedTuple):
    """The length of a numerator, and the steps that determine it, unless the solution is shorter than is usual."""

    bits: float
    steps: int


def _forecast(system: IntegerSystem, determinant_bits: float, digit_bits: float) -> _Forecast:
    """By Cramer's rule the denominator divides the determinant."""
    bits = determinant_bits + system.constant_bits
    return _Forecast(bits, 2 + int((bits + determinant_bits + _MIXING_BITS + 2 * SURPRISE_BITS) / digit_bits))


def _diagonal_bits(system: IntegerSystem) -> float:
    """The length of the diagonal's product, which is at least the determinant."""
    diagonal = system.diagonal
    return float(sum(map(gmpy2.log2, diagonal)) if diagonal.dtype == object else np.log2(diagonal).sum())


def _determinant_bits(system: IntegerSystem) -> float:
    """The length of the determinant, as elimination in floats estimates it."""
    diagonal = system.diagonal * mpfr(1) if system.diagonal.dtype == object else system.diagonal
    shares = (system.weight / np.repeat(diagonal, np.diff(system.start))).astype(np.float64)
    factors = system.factors(shares, (system.leak / diagonal).astype(np.float64))
    lost_bits = np.log2(np.nan_to_num(factors.triangles.inverse_pivot, nan=1).clip(min=1)).sum()
    return max(_diagonal_bits(system) - float(lost_bits), 0)


class _Expansion:
    """The digits so far of the seeds, and of a mix of many unknowns, which has nearly their common denominator."""

    def __init__(self, system: IntegerSystem, source: Digits) -> None:
        self._source, self._unrolling = source, Unrolling(system, source.base)
        self._norm, self._largest_constant = magnitude(2 * system.diagonal - system.leak), system.largest_constant
        self._stride = 1 + source.size // _MOST_MIXED
        self._multiples = 1 + np.arange(0, source.size, self._stride) ** 2 % 1009 % (2**_MIXING_BITS // _MOST_MIXED - 1)
        self._of_seeds: list[Integers] = []
        self._of_mix: list[Integers] = []
        self.length = 0

    def require_room(self, length: int) -> None:
        """Raise `BudgetError` unless there is time for this many digits, and room for them and the numerators."""
        source = self._source
        limits.require_operations(length * source.work)
        numerator_bytes = length * source.base.bit_length() / 8  # half as much as a rule
        limits.require_memory(
            8 * len(self._unrolling.seeds) * (2 * length - self.length) + source.size * numerator_bytes
        )

    def extend(self, count: int) -> None:
        digits = self._source.take(count)
        self._of_seeds.append(digits[:, self._unrolling.seeds])
        self._of_mix.append(digits[:, :: self._stride] @ self._multiples)
        self.length += count

    def solution(self) -> tuple[Integers, Exact] | None:
        """The solution, if the digits so far determine it."""
        base = self._source.base
        if (found := fractions_of(np.concatenate(self._of_mix)[:, np.newaxis], base, mpz(1))) is None:
            return None
        # With the denominator known, about half of the digits determine a numerator.
        enough = 2 + (self._residual_bound(*found).bit_length() + SURPRISE_BITS) // (base.bit_length() - 1)
        self._of_seeds = [digits := np.concatenate(self._of_seeds)]
        for length in sorted({min(enough, self.length), self.length}):
            modulus, seeds = mpz(base) ** length, fractions_of(digits[:length], base, found[1])
            candidate = seeds and self._unrolling.numerators(*seeds, modulus)
            # A·numerators − denominator·b is a multiple of the modulus, so if it is smaller it is zero.
            if candidate and self._residual_bound(*candidate) < modulus:
                return candidate
        return None

    def _residual_bound(self, numerators: Integers, denominator: Exact) -> Exact:
        return self._norm * magnitude(numerators) + denominator * self._largest_constant
