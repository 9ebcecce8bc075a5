"""How binary floats and machine-rounded decimals become exact numbers. Every reader goes through here."""

import numbers
from typing import NamedTuple

import numpy as np
from gmpy2 import mpq

from exactssp.core.numbers import Exact, exact, parse

ROUNDED_FROM_DIGITS = 9
"""A decimal with fewer digits is taken at its word."""

_FLOAT_SLOP = mpq(1, 2**51)
"""Two units in the last place of a double: the error of a computation such as (1 - 0.8) / 2."""

_EXPORTED_DIGITS = 10
_COINCIDENCE = mpq(1, 1000)
"""A fraction is simple if at most this share of all numbers lies as near to one as simple."""


class Exported(NamedTuple):
    """The text of a double that a program printed with ten or more significant digits."""

    text: str


class Reading(NamedTuple):
    """A number as written, how far rounding may have moved it, and whether it was a binary float."""

    value: Exact
    radius: Exact = 0
    is_binary: bool = False
    is_long: bool = False


def read(number: object, *, is_probability: bool) -> Reading:
    """Read text, an exact number or a float. Probabilities are often differences from 1, so they err as 1 does."""
    is_float = isinstance(number, numbers.Real) and not isinstance(number, numbers.Rational)
    if not (is_float or isinstance(number, str | Exported)):
        return Reading(exact(number))
    value, digits, last_place = parse(number.text if isinstance(number, Exported) else str(number))
    is_binary, is_long = not isinstance(number, str), digits >= ROUNDED_FROM_DIGITS
    if not (is_binary or is_long):
        return Reading(value)
    slop = _FLOAT_SLOP
    if isinstance(number, np.floating) and number.itemsize < 8:
        slop, is_long = mpq(float(np.finfo(number).eps)), digits >= np.finfo(number).precision
    radius = max(slop * (1 if is_probability else abs(value)), last_place / 2 if is_long else 0)
    if isinstance(number, Exported) and digits < _EXPORTED_DIGITS:
        radius, is_long = max(radius, abs(value) / 10 ** (_EXPORTED_DIGITS - 1) / 2), digits >= _EXPORTED_DIGITS - 3
    return Reading(value, radius, is_binary, is_long)


def simplified(reading: Reading) -> Exact:
    """The simple non-zero fraction that rounds to a long number, or else the number as written.

    >>> [str(simplified(read(x, is_probability=True))) for x in ("0.3333333333", 0.09999999999999998, "0.333")]
    ['1/3', '1/10', '333/1000']
    """
    value, radius = reading.value, reading.radius
    if not reading.is_long or abs(value) <= radius:
        return value
    # A fraction so near is a convergent of the continued fraction.
    largest_square = _COINCIDENCE / (2 * radius)
    top, bottom = value.numerator, value.denominator
    numerator, denominator, last_numerator, last_denominator = 1, 0, 0, 1
    while bottom:
        whole, top, bottom = top // bottom, bottom, top % bottom
        numerator, last_numerator = whole * numerator + last_numerator, numerator
        denominator, last_denominator = whole * denominator + last_denominator, denominator
        if denominator**2 > largest_square:
            break
        if abs(value * denominator - numerator) <= radius * denominator:
            return mpq(numerator, denominator)
    return value
