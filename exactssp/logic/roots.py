"""Powers with rational exponents. One that is irrational can still be compared exactly, as in `pow(x, 0.5) >= 0.9`."""

import math
from dataclasses import dataclass

from gmpy2 import iroot, mpq

from exactssp.core.numbers import Exact

_MOST_BITS, _HIGHEST_DEGREE = 2**20, 100


@dataclass(frozen=True)
class Root:
    """The positive number whose power `degree` is `radicand`. It is irrational."""

    radicand: Exact
    degree: int


def power(base: int | Exact, exponent: int | Exact) -> Exact | Root | None:
    """None if the power is not defined, or is too long to work with."""
    whole, degree = map(int, exponent.as_integer_ratio())
    bits = max(part.bit_length() for part in base.as_integer_ratio())
    if abs(whole) * bits > _MOST_BITS or degree > _HIGHEST_DEGREE:
        return None
    if (whole < 0 and base == 0) or (degree > 1 and base < 0):
        return None
    radicand = mpq(base) ** whole
    if degree == 1:
        return radicand
    (top, is_top_exact), (bottom, is_bottom_exact) = (iroot(part, degree) for part in radicand.as_integer_ratio())
    return mpq(top, bottom) if is_top_exact and is_bottom_exact else Root(radicand, degree)


def in_same_order(*numbers: int | Exact | Root) -> list[Exact]:
    """Rationals that compare as these numbers do: each is raised to one power, and keeps its sign."""
    common = math.lcm(*(number.degree for number in numbers if isinstance(number, Root)))

    def raised(number: int | Exact | Root) -> Exact:
        if isinstance(number, Root):
            return number.radicand ** (common // number.degree)
        size = abs(mpq(number)) ** common
        return -size if number < 0 else size

    return list(map(raised, numbers))
