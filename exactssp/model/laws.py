"""The probabilities of each pair as an exact law. How a row is read depends on that row alone.

A row that sums to 1 as written stays as it is, unless it holds long floats that round simple fractions. A row that
rounding has left off 1 becomes those fractions if they sum to 1, and is otherwise scaled to sum to 1.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from gmpy2 import mpq

from exactssp.core.arrays import Column, Floats, Index, Indices, any_in_rows, end_to_end, select_rows
from exactssp.core.errors import counted
from exactssp.core.interning import distinct_rows
from exactssp.core.lazy_numbers import replaced
from exactssp.core.numbers import Exact, abridge
from exactssp.core.rationals import Rationals
from exactssp.model.decimals import FEWEST_AT_ONCE
from exactssp.model.ordinary_laws import read_ordinary_rows
from exactssp.model.rounding import (
    DOUBLE_SLOP,
    ROUNDED_DIGITS,
    ROUNDED_PROBABILITY_DIGITS,
    Refuse,
    Written,
    as_written,
    is_residue,
    probability_radius,
    read_each,
    simple_fraction,
    summing_to_one,
)

_RADIUS_MARGIN = 1 + mpq(1, 2**40)
"""A radius is a float and may fall just short, while a row of halves that were all rounded up needs all of it."""


class Laws(NamedTuple):
    """An exact probability for each outcome, which may be 0."""

    probability: Column[Exact]
    noise: Floats | None
    """For each pair, how far rounding may have moved its probabilities in all. None if that is 0 throughout."""
    note: str


class _Mended(NamedTuple):
    """One row, and what was done to it."""

    numbers: list[Exact]
    changes: tuple[str, ...]
    noise: float


def read_laws(raw: Column[object], start: Indices, refuse: Refuse, *, strict: bool, normalize: bool = False) -> Laws:
    """Read the rows `raw[start[k]:start[k + 1]]`, none of which is empty."""
    mender = _Mender(strict=strict, normalize=normalize)
    may_repeat = len(raw.table) < len(raw)
    kind: Indices = np.arange(len(start) - 1, dtype=Index)
    kind, pairs = distinct_rows(raw.index, start[:-1], start[1:]) if may_repeat else (kind, kind)
    row_start, outcomes = select_rows(start, pairs)
    rows = _Rows(raw.take(outcomes), row_start, np.bincount(kind), lambda k, why: refuse(int(outcomes[k]), why))
    read = _read_one_by_one if len(outcomes) < FEWEST_AT_ONCE else _read_most_at_once
    laws, noise = read(rows, mender)
    index = end_to_end(laws.index.astype(Index, copy=False), row_start[:-1].take(kind), start)
    return Laws(Column(index, laws.table), noise[kind] if noise.any() else None, mender.note())


class _Rows(NamedTuple):
    """Rows that all differ, and how many pairs have each."""

    raw: Column[object]
    start: Indices
    uses: Indices
    refuse: Refuse

    def only(self, rows: Indices) -> tuple["_Rows", Indices]:
        """Some of the rows, and their outcomes."""
        start, outcomes = select_rows(self.start, rows)
        part = _Rows(self.raw.take(outcomes), start, self.uses[rows], lambda k, why: self.refuse(int(outcomes[k]), why))
        return part, outcomes


def _read_most_at_once(rows: _Rows, mender: "_Mender") -> tuple[Column[Exact], Floats]:
    """The laws, and the noise of each."""
    is_read, is_rescaled, is_simplified, laws, noise = read_ordinary_rows(rows.raw, rows.start, strict=mender.strict)
    mender.counts["rescaled"] += int(rows.uses[is_rescaled].sum())
    mender.counts["fractions"] += int(rows.uses[is_simplified].sum())
    if len(others := np.flatnonzero(~is_read)):
        rest, outcomes = rows.only(others)
        rest_laws, noise[others] = _read_one_by_one(rest, mender)
        laws = replaced(laws, outcomes, rest_laws)
    return laws, noise


def _read_one_by_one(rows: _Rows, mender: "_Mender") -> tuple[Column[Exact], Floats]:
    written, noise = read_each(rows.raw, as_written, "probability", rows.refuse), np.zeros(len(rows.uses))
    values = written.map(lambda number: number.value)
    sums = Rationals.of(values.table).take(values.index).sum_rows(rows.start)
    is_suspect = any_in_rows(rows.start, written.where(lambda number: number.value < 0 or _is_long_float(number)))
    suspects = np.flatnonzero(is_suspect | (sums.numerators != sums.denominators))
    if not len(suspects):
        return values, noise
    entries, bounds, table = written.tolist(), rows.start.tolist(), []
    for row in suspects.tolist():
        mended = mender.mend(entries[bounds[row] : bounds[row + 1]], bounds[row], rows.refuse)
        mender.counts.update(dict.fromkeys(mended.changes, int(rows.uses[row])))
        table += mended.numbers
        noise[row] = mended.noise
    return values.replace(select_rows(rows.start, suspects)[1], Column(np.arange(len(table)), table)), noise


def _is_long_float(number: Written) -> bool:
    if number.digits < ROUNDED_PROBABILITY_DIGITS:
        return False
    return number.is_narrow or (number.slop > 0 and number.digits >= ROUNDED_DIGITS) or is_residue(number)


class _Mender:
    """Mends one row at a time, and keeps an example of each kind of change."""

    def __init__(self, *, strict: bool, normalize: bool) -> None:
        self.strict, self.normalize, self.counts = strict, normalize, Counter[str]()
        self.examples: dict[str, str] = {}
        self.fraction = cache(self._fraction)

    def mend(self, row: list[Written], first_outcome: int, refuse: Refuse) -> _Mended:
        """The exact law behind a row."""
        row, changes = _narrowed(row), []
        residues = [place for place, number in enumerate(row) if number.value < 1e-5 and is_residue(number)]
        if residues:
            self.examples.setdefault("residue", f"{float(row[residues[0]].value)!r}")
            changes.append("residue")
        radius = sum(map(probability_radius, row)) + sum(abs(float(row[place].value)) for place in residues)
        for place in residues:
            row[place] = Written(mpq(0))
        numbers = [number.value for number in row]
        total = sum(numbers)
        if (least := min(numbers)) < 0:
            refuse(first_outcome + numbers.index(least), f"the probability {abridge(least)} is negative")
        is_no_law = abs(total - 1) > mpq(radius) * _RADIUS_MARGIN
        if total and self.normalize and is_no_law:
            return _Mended([number / total for number in numbers], ("normalized",), float(min(mpq(radius) / total, 1)))
        if not total or is_no_law:
            hint = "; to divide them by their sum, use --normalize or normalize=True" if total else ""
            refuse(first_outcome, f"the probabilities sum to {abridge(total, 24)}, not 1{hint}")
        if (fractions := self._fractions(row)) is not None:
            if fractions != numbers:
                before, after = next((x, y) for x, y in zip(numbers, fractions, strict=True) if x != y)
                self.examples.setdefault("fractions", f"{float(before)!r} as {abridge(after)}")
                changes.append("fractions")
            numbers, radius = fractions, 0.0
        elif total != 1:
            numbers = summing_to_one(numbers)
            changes.append("rescaled")
        if self.strict and changes:
            refuse(first_outcome, "the probabilities look rounded, and strict reading refuses to mend them")
        return _Mended(numbers, tuple(changes), radius)

    def _fractions(self, row: Sequence[Written]) -> list[Exact] | None:
        """The row with simple fractions in place of its long decimals, if each has one and they sum to 1."""
        fractions = []
        for number in row:
            if (fraction := self.fraction(number)) is None:
                return None
            fractions.append(fraction)
        return fractions if sum(fractions) == 1 else None

    @staticmethod
    def _fraction(number: Written) -> Exact | None:
        if number.digits < ROUNDED_PROBABILITY_DIGITS:
            return number.value
        return simple_fraction(number.value, probability_radius(number))

    def note(self) -> str:
        """What was done to how many pairs."""
        wordings = {
            "fractions": "read the rounded probabilities of {} as simple fractions ({})",
            "rescaled": "rescaled the probabilities of {}, which rounding had left off 1",
            "normalized": "divided the probabilities of {} by their sum, as asked",
            "residue": "read a probability of {} as 0, being what is left of a subtraction ({})",
        }
        return "; ".join(
            wording.format(counted(self.counts[change], "pair"), self.examples.get(change))
            for change, wording in wordings.items()
            if self.counts[change]
        )


def _narrowed(row: list[Written]) -> list[Written]:
    """A row of 32-bit floats that were widened to doubles, as it was before. Any other row stays as it is.

    The signs are a sum that misses 1 by more than doubles would, or a long double that is a short 32-bit float.
    """
    singles = []
    for number in row:
        if (
            number.is_narrow
            or abs(number.value) > 2
            or (single := np.float32(float(number.value))) != np.float64(number.value)
        ):
            return row
        singles.append(as_written(single))
    is_off = abs(sum(number.value for number in row) - 1) > len(row) * DOUBLE_SLOP
    was_short = any(
        0 < single.digits < ROUNDED_PROBABILITY_DIGITS and wide.digits >= ROUNDED_DIGITS
        for single, wide in zip(singles, row, strict=True)
    )
    return singles if (is_off or was_short) and any(number.digits >= ROUNDED_DIGITS for number in row) else row
