"""One number of a source: its exact value as written, and how far machine rounding may have moved it.

How a number is read here depends on that number alone. docs/formats.md states the rules for users.
"""

import math
import numbers
import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, TypeVar

import numpy as np
from gmpy2 import mpq

from exactssp.core.arrays import Column
from exactssp.core.errors import InputError
from exactssp.core.numbers import Exact, exact, parse

T = TypeVar("T")
Refuse = Callable[[int, str], None]
"""Raises the error for a numbered entry."""

DOUBLE_SLOP = 2.0**-51
"""Two units in the last place of a double: the error of a computation such as (1 - 0.8) / 2."""
DOUBLE_SUM_ERROR = mpq(1, 2**46)
COINCIDENCE = 1e-3
"""A fraction is simple if at most this share of all numbers lies as near to one as simple."""
STORM_DIGITS = 10
_PLAIN_DECIMAL = re.compile(r"-?(\d{1,40})\.(\d{1,40})(?:[eE]([-+]?\d{1,3}))?", re.ASCII)

ROUNDED_PROBABILITY_DIGITS, ROUNDED_DIGITS, DOUBLE_DIGITS = 6, 9, 15
"""From these lengths on, a probability may be rounded, a cost may be, and a decimal may be a whole double."""


class PrintedDouble(NamedTuple):
    """Text that a program printed from a double, with ten or more significant digits unless the rest were 0."""

    text: str


class Written(NamedTuple):
    """A number as it stands in the source. A binary float stands as the shortest decimal that prints as it."""

    value: Exact
    digits: int = 0
    """How many digits a decimal shows, from the point on if it is below 1. Integers and fractions have 0."""
    last_place: float = 0.0
    """The worth of the last digit shown."""
    slop: float = 0.0
    """For a float, printed or not, the relative error of a short computation in its type. Otherwise 0."""

    @property
    def is_narrow(self) -> bool:
        """Whether it is a float of fewer than 64 bits."""
        return self.slop > DOUBLE_SLOP


def as_written(number: object) -> Written:
    """Read text, an exact number or a float."""
    if isinstance(number, str):
        return _of_text(number, 0.0)
    if isinstance(number, float):
        return _of_text(float.__repr__(number), DOUBLE_SLOP)
    if isinstance(number, PrintedDouble):
        written = _of_text(number.text, DOUBLE_SLOP)
        if not written.digits or abs(written.value) > 1e300:
            return Written(written.value)
        # Zeros at the end are not printed, so the last digit that shows may be worth more than the rounding.
        shown = 10.0 ** (math.floor(math.log10(abs(float(written.value)) or 1)) + 1 - STORM_DIGITS)
        return written._replace(last_place=min(written.last_place, shown))
    if isinstance(number, numbers.Real) and not isinstance(number, numbers.Rational):
        return _of_text(str(number), max(slop_of(type(number)), DOUBLE_SLOP))
    return Written(exact(number))


def slop_of(kind: type) -> float:
    """The `Written.slop` of a type of float, and 0 for other types."""
    return max(float(np.finfo(kind).eps), DOUBLE_SLOP) if issubclass(kind, float | np.floating) else 0.0


def _of_text(text: str, slop: float) -> Written:
    if match := _PLAIN_DECIMAL.fullmatch(text):  # a model may have a million of these
        whole, decimals, exponent = match.groups()
        last_place = float(f"1e{int(exponent or 0) - len(decimals)}")
        return Written(mpq(text), len(whole.lstrip("0")) + len(decimals), last_place, slop)
    value, digits, place = parse(text)
    return Written(value, digits, float(min(place, 10**300)) if digits else 0.0, slop)


def read_each(column: Column[object], reader: Callable[[object], T], what: str, refuse: Refuse) -> Column[T]:
    """Apply `reader` to each distinct entry. An error is raised for the entry's first position."""
    column, table = column.used(), []
    for number, raw in enumerate(column.table):
        try:
            table.append(reader(raw))
        except InputError as error:
            refuse(int((column.index == number).argmax()), f"{what} {error}".strip())
    return Column(column.index, table)


def simple_fraction(value: Exact, radius: float) -> Exact | None:
    """The fraction within `radius` of `value` that is too simple to be there by chance, if there is one other than 0.

    >>> [str(simple_fraction(mpq(text), 5e-11)) for text in ("0.3333333333", "0.1234567891")]
    ['1/3', 'None']
    """
    if not 0 < radius < abs(value):
        return None
    # A fraction so near is a convergent of the continued fraction.
    largest_square, reach = COINCIDENCE / (2 * radius), mpq(radius)
    top, bottom = value.numerator, value.denominator
    numerator, denominator, last_numerator, last_denominator = 1, 0, 0, 1
    while bottom:
        whole, top, bottom = top // bottom, bottom, top % bottom
        numerator, last_numerator = whole * numerator + last_numerator, numerator
        denominator, last_denominator = whole * denominator + last_denominator, denominator
        if denominator**2 > largest_square:
            break
        if bottom <= reach * denominator * value.denominator:  # `bottom` is the distance, times both denominators
            return mpq(numerator, denominator)
    return None


def probability_radius(written: Written) -> float:
    """How far rounding may have moved a probability. It is often a difference from 1, and then errs as 1 does."""
    if written.digits < ROUNDED_PROBABILITY_DIGITS:
        return written.slop
    return max(written.slop, DOUBLE_SLOP, written.last_place / 2)


def summing_to_one(numbers: list[Exact]) -> list[Exact]:
    """The row divided by its sum or, if that is within the error of doubles, with its largest entry making up for it.

    A division gives each row a denominator of its own, and exact values would gather them all.
    """
    if abs((total := sum(numbers)) - 1) > DOUBLE_SUM_ERROR:
        return [number / total for number in numbers]
    largest = numbers.index(max(numbers))
    return [*numbers[:largest], numbers[largest] + 1 - total, *numbers[largest + 1 :]]


def is_residue(written: Written) -> bool:
    """Whether a probability is what is left of a difference that should be 0, such as 1 - 0.7 - 0.3.

    That is a small multiple of the last place of the terms, which a true tail such as 3e-25 is not.
    """
    grain = max(written.slop, DOUBLE_SLOP) / (16 if written.is_narrow else 32)
    if written.digits < ROUNDED_PROBABILITY_DIGITS or not 0 < abs(written.value) <= 128 * grain:
        return False
    grains = float(written.value) / grain
    return round(grains) != 0 and abs(grains - round(grains)) <= max(written.last_place / grain, 1e-12)


def as_meant(number: object) -> Exact:
    """A number on its own: a long float is the simple fraction that it rounds, if there is one."""
    written = as_written(number)
    if written.slop and written.digits >= (ROUNDED_PROBABILITY_DIGITS if written.is_narrow else ROUNDED_DIGITS):
        printing = written.last_place / 2 if isinstance(number, PrintedDouble) else 0.0
        size = float(min(abs(written.value), 10**300))
        return simple_fraction(written.value, max(written.slop * size, printing)) or written.value
    return written.value


def may_be_double(value: Exact, last_place: float) -> bool:
    """Whether the double that is nearest to a decimal prints as it. `last_place` may be rounded down."""
    return bool(abs(mpq(float(value)) - value) <= last_place / 2 * (1 + DOUBLE_SLOP))


def is_zero(number: object) -> bool:
    """Whether a source's number is 0. What is no number is not, and is refused later with its state and action."""
    if not isinstance(number, str):
        return bool(number == 0)
    with suppress(InputError):
        return bool(exact(number) == 0)
    return False
