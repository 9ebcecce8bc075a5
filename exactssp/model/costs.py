"""Costs as exact numbers, each with the noise that it may carry from the floats that it was computed from."""

from collections.abc import Sequence
from functools import reduce
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from exactssp.core.arrays import Column, Floats, Index, Indices, Mask, mask_of
from exactssp.core.errors import counted
from exactssp.core.lazy_numbers import replaced, sums
from exactssp.core.lazy_table import LazyTable, entries_at
from exactssp.core.numbers import Exact, abridge
from exactssp.model.cost_noise import LongDecimals, noise_of
from exactssp.model.decimals import FEWEST_AT_ONCE, decimals_in
from exactssp.model.rounding import (
    DOUBLE_SLOP,
    ROUNDED_DIGITS,
    ROUNDED_PROBABILITY_DIGITS,
    PrintedDouble,
    Refuse,
    as_meant,
    as_written,
    may_be_double,
    read_each,
)
from exactssp.model.simple_fractions import NONE, suggest_denominators

_SMALLEST, _LARGEST = 1e-300, 1e300
"""Beyond these sizes, a cost is taken at its word."""


class Terms(NamedTuple):
    """A cost that is the sum of several numbers, such as a state reward and an action reward."""

    terms: tuple[object, ...]


class TermsTable(LazyTable[Terms]):
    """Entry k has the k-th entry of each of the `columns` as its terms."""

    def __init__(self, *columns: Column[object]) -> None:
        self.columns = columns

    def __len__(self) -> int:
        return len(self.columns[0])

    def make(self, positions: Indices) -> list[Terms]:
        return list(map(Terms, zip(*(entries_at(x.table, x.index[positions]) for x in self.columns), strict=True)))

    def take(self, positions: Indices) -> "TermsTable":
        return TermsTable(*(column.take(positions) for column in self.columns))


class Costs(NamedTuple):
    """Costs as read. `noise` has one column for each entry of their table; see `cost_noise.noise_of`."""

    values: Column[Exact]
    noise: Floats


class _Read(NamedTuple):
    """The same with a row for each entry. `is_changed` marks those that are not read as they were written."""

    values: Column[Exact]
    noise: Floats
    is_changed: Mask


def read_costs(raw: Column[object], word: str, refuse: Refuse, *, strict: bool) -> tuple[Costs, str]:
    """The cost of each outcome, and a note on those that were read as fractions. `word` is "cost" or "reward"."""
    raw = raw.used()

    def first_outcome(entry: int) -> int:
        return int((raw.index == entry).argmax())

    terms = _terms_of(raw.table)
    read = reduce(_added, (_read_column(term, word, lambda k, why: refuse(first_outcome(k), why)) for term in terms))
    costs, changed = Costs(read.values.take(raw.index), read.noise), np.flatnonzero(read.is_changed).tolist()
    if not changed:
        return costs, ""
    written = sum(as_written(term[changed[0]]).value for term in terms)
    example = f"{float(written)!r} as {abridge(read.values[changed[0]])}"
    if strict:
        refuse(first_outcome(changed[0]), f"the {word} looks rounded, and strict reading refuses to read {example}")
    return costs, f"read {counted(len(changed), f'rounded {word}')} as simple fractions ({example})"


def _terms_of(table: Sequence[object]) -> Sequence[Column[object]]:
    """Columns whose k-th entries add up to the table's."""
    if isinstance(table, TermsTable):
        return table.columns
    if not any(isinstance(entry, Terms) for entry in table):
        return [Column(np.arange(len(table), dtype=Index), table)]
    rows = (entry.terms if isinstance(entry, Terms) else (entry,) for entry in table)
    return [Column.of_numbers(terms) for terms in zip_longest(*rows, fillvalue=0)]


def _added(left: _Read, right: _Read) -> _Read:
    total = Column(np.arange(len(left.values), dtype=Index), sums(left.values, right.values))
    noise = left.noise[:, left.values.index] + right.noise[:, right.values.index]
    return _Read(total, noise, left.is_changed | right.is_changed)


def _read_column(raw: Column[object], word: str, refuse: Refuse) -> _Read:
    """Ordinary decimals, which surely round no simple fraction, are read all at once."""
    if len(raw.table) < FEWEST_AT_ONCE:
        return _read_one_by_one(raw, word, refuse)
    decimals = decimals_in(raw.table)
    values, printing = decimals.values(), decimals.last_place / 2
    sizes, is_long = np.abs(values.estimates), decimals.digits >= ROUNDED_PROBABILITY_DIGITS
    is_ordinary = decimals.is_plain & (~is_long | ((sizes > 1e10 * _SMALLEST) & (decimals.slop <= DOUBLE_SLOP)))
    floats = np.flatnonzero(is_ordinary & (decimals.slop > 0) & (decimals.digits >= ROUNDED_DIGITS))
    radii = np.maximum(decimals.slop * sizes, printing * decimals.is_printed)
    is_ordinary[floats] = suggest_denominators(sizes[floats], radii[floats]) == NONE

    long, noise = np.flatnonzero(is_ordinary & is_long), np.zeros((2, len(values)))
    nearest, prints_so = decimals.nearest_doubles(long)
    fields = decimals.is_printed[long], decimals.digits[long], decimals.last_place[long], decimals.slop[long]
    noise[:, long] = noise_of(LongDecimals(nearest, prints_so, *fields))

    others = np.flatnonzero(~is_ordinary[raw.index])
    rest = _read_one_by_one(raw.take(others), word, lambda k, why: refuse(int(others[k]), why))
    column = replaced(Column(raw.index, values), others, rest.values)
    return _Read(column, np.hstack([noise, rest.noise]), mask_of(len(raw), others[rest.is_changed]))


def _read_one_by_one(raw: Column[object], word: str, refuse: Refuse) -> _Read:
    raw = raw.used()
    written = read_each(raw, as_written, word, refuse).table
    values, noise = [number.value for number in written], np.zeros((2, len(written)))
    is_changed, long, fields = np.zeros(len(written), np.bool_), [], []
    for place, (source, number) in enumerate(zip(raw.table, written, strict=True)):
        if number.digits >= ROUNDED_PROBABILITY_DIGITS and _SMALLEST < abs(number.value) < _LARGEST:
            values[place] = as_meant(source)
            is_changed[place] = values[place] != number.value
            size = abs(float(source if isinstance(source, np.floating) else number.value))
            prints_so = may_be_double(number.value, number.last_place)
            long.append(place)
            fields.append((size, prints_so, isinstance(source, PrintedDouble), *number[1:]))
    if long:
        noise[:, long] = noise_of(LongDecimals(*map(np.array, zip(*fields, strict=True))))
    return _Read(Column(raw.index, values), noise, is_changed[raw.index])
