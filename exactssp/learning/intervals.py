"""Real intervals, rounded outwards by mpmath at a fixed precision."""

from fractions import Fraction
from typing import Any

from mpmath.libmp import (
    from_rational,
    mpf_cmp,
    mpf_lt,
    mpf_neg,
    mpi_add,
    mpi_mul,
    mpi_pow,
    mpi_sub,
    round_ceiling,
    round_floor,
    to_rational,
)

from exactssp.core.numbers import approximate

BITS = 128


class Interval:
    """A number that is only known to lie between the fractions `lower` and `upper`."""

    __slots__ = ("ends",)

    def __init__(self, ends: tuple[Any, Any]) -> None:
        self.ends = ends

    @staticmethod
    def around(number: Any) -> "Interval":
        """The narrowest interval around a rational."""
        top, bottom = number.numerator, number.denominator
        return Interval(
            (from_rational(top, bottom, BITS, round_floor), from_rational(top, bottom, BITS, round_ceiling))
        )

    @property
    def lower(self) -> Fraction:
        return Fraction(*map(int, to_rational(self.ends[0])))

    @property
    def upper(self) -> Fraction:
        return Fraction(*map(int, to_rational(self.ends[1])))

    def __add__(self, other: "Interval") -> "Interval":
        return Interval(mpi_add(self.ends, other.ends, BITS))

    def __sub__(self, other: "Interval") -> "Interval":
        return Interval(mpi_sub(self.ends, other.ends, BITS))

    def __mul__(self, other: "Interval") -> "Interval":
        return Interval(mpi_mul(self.ends, other.ends, BITS))

    def __pow__(self, other: "Interval") -> "Interval":
        return Interval(mpi_pow(self.ends, other.ends, BITS))

    def __neg__(self) -> "Interval":
        return Interval((mpf_neg(self.ends[1]), mpf_neg(self.ends[0])))

    def __contains__(self, number: Any) -> bool:
        return bool(self.lower <= number <= self.upper)

    def __float__(self) -> float:
        return float((self.lower + self.upper) / 2)

    def __repr__(self) -> str:
        return f"<Interval around {approximate(self.lower)}, {approximate(self.upper - self.lower, 2)} wide>"

    def at_most(self, other: "Interval") -> bool | None:
        """Whether this number is at most the other, or None if the intervals leave that open."""
        if mpf_cmp(self.ends[1], other.ends[0]) <= 0:
            return True
        return False if mpf_lt(other.ends[1], self.ends[0]) else None

    def minimum(self, other: "Interval") -> "Interval":
        (a, b), (c, d) = self.ends, other.ends
        return Interval((c if mpf_lt(c, a) else a, d if mpf_lt(d, b) else b))

    def hull(self, other: "Interval") -> "Interval":
        """An interval that holds both."""
        (a, b), (c, d) = self.ends, other.ends
        return Interval((c if mpf_lt(c, a) else a, d if mpf_lt(b, d) else b))
