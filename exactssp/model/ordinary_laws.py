"""Many rows of probabilities at once: those that `laws` would leave as they are, rescale, or read as simple fractions.

A row counts as ordinary only if that is sure, with room for all rounding here. Any other is read on its own.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from gmpy2 import mpq

from exactssp.core.arrays import Column, Floats, Indices, Mask, any_in_rows, mask_of, select_rows
from exactssp.core.lazy_numbers import ROUNDING, WIDER, Estimated, replaced
from exactssp.core.numbers import Exact
from exactssp.model.decimals import WRAPPED_POWERS, Decimals, decimals_in
from exactssp.model.rounding import (
    DOUBLE_SLOP,
    DOUBLE_SUM_ERROR,
    ROUNDED_DIGITS,
    ROUNDED_PROBABILITY_DIGITS,
    summing_to_one,
)
from exactssp.model.simple_fractions import NONE, UNKNOWN, confirmed, suggest_denominators

_UNIT = 2.0**-60
"""Rows are summed in integers of this unit, so that the error hardly grows with their length."""
_MOST_PLACES_IN_A_SUM = 12
_LARGEST_GAP = 2.0**-10
"""No rounding leaves a sum further from 1. Below it, those integers cannot overflow."""


class OrdinaryRows(NamedTuple):
    """The laws and the noise of the rows that `is_read` marks. The entries of the others mean nothing."""

    is_read: Mask
    is_rescaled: Mask
    is_simplified: Mask
    probability: Column[Exact]
    noise: Floats


class _Entries(NamedTuple):
    """What `laws` and `rounding` would find for each entry of a table."""

    decimals: Decimals
    values: Estimated
    is_rounded: Mask
    radii: Floats
    """Each one's `probability_radius`."""
    is_odd: Mask
    """It may be a residue or an error."""
    is_long_float: Mask
    is_not_widened: Mask
    """It surely is no 32-bit float that was widened to a double."""


def _entries_of(table: Sequence[object]) -> _Entries:
    decimals = decimals_in(table)
    values, is_narrow = decimals.values(), decimals.slop > DOUBLE_SLOP
    sizes, is_rounded = values.estimates, decimals.digits >= ROUNDED_PROBABILITY_DIGITS
    slop = np.maximum(decimals.slop, DOUBLE_SLOP)
    is_odd = ~decimals.is_plain | decimals.is_negative | (sizes > 1)
    small = np.flatnonzero(is_rounded & (sizes < 16 * slop))
    grain = slop[small] / np.where(is_narrow[small], 16, 32)  # as in `is_residue`, with twice its allowance
    grains = sizes[small] / grain
    is_multiple = np.abs(grains - np.rint(grains)) <= 2 * np.maximum(decimals.last_place[small] / grain, 1e-12)
    is_odd[small] |= is_multiple & (grains > 1 / 4)
    return _Entries(
        decimals,
        values,
        is_rounded,
        radii=np.where(is_rounded, np.maximum(slop, decimals.last_place / 2), decimals.slop),
        is_odd=is_odd,
        is_long_float=(is_rounded & is_narrow) | ((decimals.slop > 0) & (decimals.digits >= ROUNDED_DIGITS)),
        is_not_widened=is_narrow | (np.abs(sizes.astype(np.float32) - sizes) > 8 * values.radii),
    )


def read_ordinary_rows(raw: Column[object], start: Indices, *, strict: bool) -> OrdinaryRows:
    """Read the rows `raw[start[k]:start[k + 1]]`, none of which is empty."""
    entries, index, first = _entries_of(raw.table), raw.index.astype(np.intp), start[:-1]

    def has(flags: Mask) -> Mask:
        found: Mask = np.logical_or.reduceat(flags[index], first)
        return found

    sizes = np.where(entries.is_odd, 0.0, entries.values.estimates)[index]
    is_usual = ~has(entries.is_odd) & (np.abs(np.add.reduceat(sizes, first) - 1) < _LARGEST_GAP)
    totals = np.add.reduceat((sizes / _UNIT).astype(np.int64), first)
    gap, error = np.abs((totals - int(1 / _UNIT)) * _UNIT), ROUNDING + np.diff(start) * _UNIT
    is_off, is_one = _compare_with_one(entries.decimals, index, start, gap + error)
    is_as_written = is_usual & is_one & ~has(entries.is_long_float)

    noise = np.add.reduceat(entries.radii[index], first)
    is_law = is_usual & (is_one | (is_off & (not strict))) & (gap + error < noise) & has(entries.is_not_widened)
    is_arbitrary = _first_is_arbitrary(entries, index, start, is_law & ~is_as_written)
    rest = np.flatnonzero(is_law & ~is_as_written & ~is_arbitrary)
    found = _as_fractions(entries, index, start, rest)
    is_arbitrary[rest[found.is_arbitrary]] = True
    is_simple, is_simplified = (mask_of(len(first), rest[rows]) for rows in (found.is_simple, found.is_changed))
    # The first row that changes is read on its own, for the example in the note or the error.
    left = np.flatnonzero(is_simplified)[:1]
    is_simple[left] = is_simplified[left] = False

    is_rescaled = is_arbitrary & is_off
    probability = _rescaled(entries.values, raw.index, start, np.flatnonzero(is_rescaled), totals * _UNIT, error)
    probability = replaced(probability, found.outcomes, found.fractions)
    is_read = is_as_written | is_arbitrary | is_simple
    return OrdinaryRows(is_read, is_rescaled, is_simplified, probability, noise * is_arbitrary)


def _compare_with_one(decimals: Decimals, index: Indices, start: Indices, largest_gap: Floats) -> tuple[Mask, Mask]:
    """The rows whose sum surely is not 1, and those whose sum surely is.

    Counted in the row's last place, its gap to 1 is an integer. That is found modulo 2⁶⁴, which settles a small one.
    """
    places = decimals.places[index]
    finest = np.maximum.reduceat(places, start[:-1])
    terms = decimals.whole[index] * WRAPPED_POWERS[np.repeat(finest, np.diff(start)) - places]
    is_off = np.add.reduceat(terms, start[:-1]) != WRAPPED_POWERS[finest]
    return is_off, ~is_off & (np.log10(largest_gap) + finest < np.log10(2.0**62))


def _first_is_arbitrary(entries: _Entries, index: Indices, start: Indices, rows: Mask) -> Mask:
    """Those of `rows` whose first entry is rounded, but surely from no simple fraction. That spares the rest a test."""
    rows = rows & entries.is_rounded[index[start[:-1]]]
    tried = index[start[:-1][rows]]
    rows[rows] = suggest_denominators(entries.values.estimates[tried], entries.radii[tried]) == NONE
    return rows


class _FractionRows(NamedTuple):
    """For each of some rows, whether it surely has an arbitrary entry, or surely is a law of simple fractions."""

    is_arbitrary: Mask
    is_simple: Mask
    is_changed: Mask
    outcomes: Indices
    """Those of the rows that change, and their `fractions`."""
    fractions: Column[Exact]


def _as_fractions(entries: _Entries, index: Indices, start: Indices, rows: Indices) -> _FractionRows:
    row_start, outcomes = select_rows(start, rows)
    used, which = np.unique(index[outcomes], return_inverse=True)
    sizes, radii, is_rounded = entries.values.estimates[used], entries.radii[used], entries.is_rounded[used]
    places, whole = entries.decimals.places[used], entries.decimals.whole[used]
    suggested = np.full(len(used), UNKNOWN)
    suggested[is_rounded] = suggest_denominators(sizes[is_rounded], radii[is_rounded])
    tops, bottoms, is_sure, is_same = confirmed(entries.decimals, used, sizes, radii, suggested)
    is_short = ~is_rounded & (places <= _MOST_PLACES_IN_A_SUM)  # it stays as it is
    tops[is_short], bottoms[is_short] = whole[is_short], WRAPPED_POWERS[places[is_short]]
    is_sure, bottoms = is_sure | is_short, np.maximum(bottoms, 1)

    # Any common multiple serves for the sum, so one that has overflowed need only be tested.
    common, lengths = np.lcm.reduceat(bottoms[which], row_start[:-1]), np.diff(row_start)
    factors, rests = np.divmod(np.repeat(common, lengths), bottoms[which])
    is_simple = ~any_in_rows(row_start, ~is_sure[which] | (rests != 0)) & (common > 0) & (common < 2**61)
    is_simple &= np.add.reduceat(tops[which] * factors, row_start[:-1]) == common
    is_changed = is_simple & any_in_rows(row_start, (is_rounded & ~is_same)[which])
    kept, estimates = np.repeat(is_changed, lengths), tops / bottoms
    table = Estimated(
        estimates,
        ROUNDING * np.abs(estimates),
        lambda some: list(map(mpq, tops[some].tolist(), bottoms[some].tolist())),
    )
    is_arbitrary = any_in_rows(row_start, (suggested == NONE)[which])
    return _FractionRows(is_arbitrary, is_simple, is_changed, outcomes[kept], Column(which[kept], table))


def _rescaled(
    values: Estimated, index: Indices, start: Indices, rows: Indices, totals: Floats, error: Floats
) -> Column[Exact]:
    """The column with `summing_to_one` applied to some rows, whose sums are within `error` of their `totals`."""
    written = Column(index, values)
    if not len(rows):
        return written
    row_start, outcomes = select_rows(start, rows)
    lengths, totals, error = np.diff(row_start), totals[rows], error[rows]
    entries, gap = values.estimates[index[outcomes]], np.abs(totals - 1)
    may_be_largest = entries >= np.repeat(np.maximum.reduceat(entries, row_start[:-1]) * (1 - 4 * ROUNDING), lengths)
    may_be_divided, may_be_made_up = (
        gap + 2 * error > float(DOUBLE_SUM_ERROR),
        gap - 2 * error < float(DOUBLE_SUM_ERROR),
    )
    own = np.flatnonzero(may_be_largest | np.repeat(may_be_divided, lengths))
    changed, row = outcomes[own], np.repeat(np.arange(len(rows)), lengths)[own]

    # Divided by the true sum, an entry is off its estimate by its own radius and the share `error` of the sum. If the
    # row is made up instead, each entry is off by the share `gap` too, and the largest by the whole gap on top.
    # Doubling each term covers its rounding, and the division by a sum that is not quite 1.
    estimates = entries[own] / totals[row]
    doubt = 2 * error[row] + 2 * (gap * may_be_made_up)[row]
    radii = 2 * values.radii[index[changed]] + doubt * (estimates + (may_be_largest[own] & may_be_made_up[row]))

    def work_out(positions: Indices) -> list[Exact]:
        needed, which = np.unique(rows[row[positions]], return_inverse=True)
        bounds, members = select_rows(start, needed)
        numbers = values.make(index[members])
        laws = [summing_to_one(numbers[low:high]) for low, high in pairwise(bounds.tolist())]
        offsets = changed[positions] - start[needed][which]
        return [laws[law][offset] for law, offset in zip(which.tolist(), offsets.tolist(), strict=True)]

    return replaced(written, changed, Column(np.arange(len(changed)), Estimated(estimates, radii * WIDER, work_out)))
