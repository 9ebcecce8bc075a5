"""Many numbers of a source at once, in arrays: what `rounding.as_written` finds for one.

Only plain decimals such as -0.25 or 1.5e-07 are read here. The rest, and every error, is left to `rounding`.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import numpy.typing as npt
from gmpy2 import mpq, mpz

from exactssp.core.arrays import Column, Floats, Indices, Integers, Mask, objects, starts
from exactssp.core.kernel import inner_helper, kernel
from exactssp.core.lazy_numbers import ROUNDING, UNDERFLOW, Estimated
from exactssp.core.lazy_table import LazyTable
from exactssp.core.numbers import Exact
from exactssp.model.rounding import DOUBLE_SLOP, STORM_DIGITS, PrintedDouble, may_be_double, slop_of

FEWEST_AT_ONCE = 1_000
"""Fewer numbers are read one by one."""
MOST_PLACES = 400
WRAPPED_POWERS = np.array([10**places % 2**64 for places in range(MOST_PLACES + 1)], np.uint64)
_MOST_DIGITS, _LONGEST_TEXT = 19, 40
_TENTHS = np.array([float(f"1e-{places}") for places in range(MOST_PLACES + STORM_DIGITS + 1)])
_POWERS = objects(mpz(10) ** places for places in range(MOST_PLACES + 1))
_FIVES = 5 ** np.arange(25, dtype=np.int64)
_TAB, _RETURN, _SPACE, _PLUS, _MINUS, _POINT, _ZERO, _NINE, _SMALL_E, _CAPITAL_E = b"\t\r +-.09eE"
_NOT_PLAIN = -1


class Texts(LazyTable[object]):
    """Numbers as they stand in a file: entry k is what `read` makes of `data[begin[k]:end[k]]`, without its blanks.

    `read` turns a plain decimal into a `PrintedDouble` if `are_doubles`, and otherwise leaves it as it is.
    """

    def __init__(
        self, data: bytes, begin: Indices, end: Indices, read: Callable[[str], object], *, are_doubles: bool
    ) -> None:
        self.data, self.begin, self.end, self.are_doubles, self._read = data, begin, end, are_doubles, read

    def __len__(self) -> int:
        return len(self.begin)

    def make(self, positions: Indices) -> list[object]:
        spans = zip(self.begin[positions].tolist(), self.end[positions].tolist(), strict=True)
        return [self._read(self.data[low:high].decode(errors="replace").strip()) for low, high in spans]

    def take(self, positions: Indices) -> "Texts":
        return Texts(self.data, self.begin[positions], self.end[positions], self._read, are_doubles=self.are_doubles)


class Decimals(NamedTuple):
    """Where `is_plain`, entry k has the size `whole[k]` / 10^`places[k]`. The last three fields are `Written`'s."""

    is_plain: Mask
    is_negative: Mask
    whole: Integers
    places: Indices
    is_printed: Mask
    """Whether it is a `PrintedDouble`."""
    digits: Indices
    last_place: Floats
    slop: Floats

    def values(self) -> Estimated:
        """The exact numbers, and 0 for those that are not plain."""
        whole, places, is_negative = self.whole, self.places, self.is_negative
        sizes = whole * _TENTHS[places]

        def work_out(positions: Indices) -> list[Exact]:
            numerators = whole[positions].astype(object)
            numerators[is_negative[positions]] *= -1
            return list(map(mpq, numerators, _POWERS[places[positions]]))

        return Estimated(np.where(is_negative, -sizes, sizes), ROUNDING * sizes + UNDERFLOW * (whole != 0), work_out)

    def nearest_doubles(self, positions: Indices) -> tuple[Floats, Mask]:
        """For some entries with a point, the double that is nearest to their size, and whether it prints as they do."""
        whole, places = self.whole[positions], self.places[positions]
        nearest, prints_so = np.empty(len(positions)), np.empty(len(positions), np.bool_)
        is_left = _round_to_doubles(whole, places, _FIVES, nearest, prints_so)
        for entry in np.flatnonzero(is_left).tolist():
            size = mpq(int(whole[entry]), _POWERS[places[entry]])
            nearest[entry], prints_so[entry] = float(size), may_be_double(size, self.last_place[positions[entry]])
        return nearest, prints_so


def decimals_in(table: Sequence[object]) -> Decimals:
    """Read a table of texts, floats and other numbers."""
    if isinstance(table, Texts):
        data, begin, end = table.data, table.begin, table.end
        is_printed, slop = np.full(len(table), table.are_doubles), np.zeros(len(table))
    else:
        texts = list(map(_text_of, table))
        start = starts(np.fromiter(map(len, texts), np.int64, len(texts)) + 1)
        data, begin, end = "\n".join([*texts, ""]).encode("ascii", "replace"), start[:-1], start[1:] - 1
        kinds = Column.of(list(map(type, table)))
        is_printed = kinds.where(lambda kind: kind is PrintedDouble)
        slop = np.array(kinds.map(slop_of).table)[kinds.index]
    is_negative, whole, places, digits, significant = _scan_decimals(np.frombuffer(data, np.uint8), begin, end)
    has_point = digits > 0
    # Zeros at the end of a printed double are left out. The number 0 has its first digit before the point.
    all_printed = STORM_DIGITS + np.where(whole > 0, places - significant, -1)
    last_place = _TENTHS[np.where(is_printed, np.maximum(places, all_printed), places)] * has_point
    slop = np.where(is_printed & has_point, DOUBLE_SLOP, slop)
    return Decimals(digits != _NOT_PLAIN, is_negative, whole, places, is_printed, digits, last_place, slop)


def _text_of(entry: object) -> str:
    if isinstance(entry, float):
        return float.__repr__(entry)
    if isinstance(entry, np.float32):
        return str(entry)
    if isinstance(entry, PrintedDouble):
        entry = entry.text
    if type(entry) is int and abs(entry) < 10**_MOST_DIGITS:
        return str(entry)
    return entry if isinstance(entry, str) and len(entry) <= _LONGEST_TEXT else ""


@kernel()
def _scan_decimals(
    data: npt.NDArray[np.uint8], begin: Indices, end: Indices
) -> tuple[Mask, Integers, Indices, Indices, Indices]:
    """For each span, `is_negative`, `whole`, `places`, `digits`, and the digits from the first that is not 0.

    The byte after a span is no part of a number.
    """
    count = len(begin)
    is_negative, whole, places = np.zeros(count, np.bool_), np.zeros(count, np.uint64), np.zeros(count, np.int16)
    digits, significant = np.full(count, _NOT_PLAIN, np.int16), np.zeros(count, np.int16)
    for entry in range(count):
        first, beyond = int(begin[entry]), int(end[entry])
        while first < beyond and _is_blank(data[first]):
            first += 1
        while first < beyond and _is_blank(data[beyond - 1]):
            beyond -= 1
        if not 0 < beyond - first <= _LONGEST_TEXT:
            continue
        has_minus = data[first] == _MINUS
        first += 1 if has_minus else 0
        position, number, length = _read_digits(data, first, np.uint64(0), 0)
        is_plain, shown, decimals, exponent = position > first, 0, 0, 0
        if data[position] == _POINT:
            first, shown = position + 1, length
            position, number, length = _read_digits(data, first, number, length)
            is_plain, decimals = is_plain and position > first, position - first
        if data[position] == _SMALL_E or data[position] == _CAPITAL_E:
            sign = data[position + 1]
            first = position + (2 if int(sign) in (_MINUS, _PLUS) else 1)
            position, power, _ = _read_digits(data, first, np.uint64(0), 0)
            is_plain, exponent = is_plain and 0 < position - first <= 3, np.int64(power).item()
            exponent = -exponent if sign == _MINUS else exponent
        if is_plain and position == beyond and length <= _MOST_DIGITS and 0 <= decimals - exponent <= MOST_PLACES:
            is_negative[entry], whole[entry], places[entry] = has_minus, number, decimals - exponent
            digits[entry], significant[entry] = shown + decimals, length
    return is_negative, whole, places, digits, significant


@inner_helper
def _is_blank(byte: int) -> bool:
    return byte == _SPACE or _TAB <= byte <= _RETURN


@inner_helper
def _read_digits(
    data: npt.NDArray[np.uint8], position: int, number: np.uint64, length: int
) -> tuple[int, np.uint64, int]:
    """Append digits to a `number` that has `length` of them. Returns the position after them, and those two."""
    while _ZERO <= data[np.uint64(position)] <= _NINE:
        if length < _MOST_DIGITS:
            number = np.uint64(10) * number + np.uint64(data[np.uint64(position)] - _ZERO)
        length += 1 if number else 0
        position += 1
    return position, number, length


@kernel(writes=("nearest", "prints_so"))
def _round_to_doubles(whole: Integers, places: Indices, fives: Integers, nearest: Floats, prints_so: Mask) -> Mask:
    """Correct an estimate M / 2^e of each number W / 10^p. Returns the entries that are too large or small for that.

    The estimate is short by (W 2^(e-p) - M 5^p) / 5^p units of M. The products overflow, but their gap is small.
    """
    is_left = np.ones(len(whole), np.bool_)
    for entry in range(len(whole)):
        if places[entry] >= len(fives):
            continue
        five = fives[places[entry]]
        fraction, exponent = math.frexp(math.ldexp(whole[entry] / five, -int(places[entry])))
        mantissa, shift = np.int64(math.ldexp(fraction, 53)), 53 - exponent - int(places[entry])
        if not (0 <= shift < 62 and 2**52 + 8 < mantissa < 2**53 - 8):
            continue
        short = np.int64((np.uint64(whole[entry]) << np.uint64(shift)) - np.uint64(mantissa) * np.uint64(five))
        units = (2 * short + five) // (2 * five)
        nearest[entry], is_left[entry] = math.ldexp(float(mantissa + units), exponent - 53), False
        prints_so[entry] = 2 * abs(short - units * five) <= 1 << shift
    return is_left
