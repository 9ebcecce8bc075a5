"""Many rows of probabilities at once. This picks out those that `laws` would leave as they are or only rescale.

A row counts as ordinary only if that is sure, with room for all rounding here. Any other is read on its own.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from exactssp.core.arrays import Column, Floats, Indices, Mask, any_in_rows, select_rows
from exactssp.core.estimated import ROUNDING, WIDER, Estimated, replaced
from exactssp.core.numbers import Exact
from exactssp.model.decimals import MOST_PLACES, Decimals, decimals_in, may_be_simple
from exactssp.model.rounding import (
    DOUBLE_SLOP,
    DOUBLE_SUM_ERROR,
    ROUNDED_DIGITS,
    ROUNDED_PROBABILITY_DIGITS,
    summing_to_one,
)

_UNIT = 2.0**-60
"""Rows are summed in integers of this unit, so that the error hardly grows with their length."""
_WRAPPED_POWERS = np.array([10**places % 2**64 for places in range(MOST_PLACES + 1)], np.uint64)
_LARGEST_GAP = 2.0**-10


class OrdinaryRows(NamedTuple):
    """The laws and the noise of the rows that `is_read` marks. The entries of the others mean nothing."""

    is_read: Mask
    is_rescaled: Mask
    probability: Column[Exact]
    noise: Floats


def read_ordinary_rows(raw: Column[object], start: Indices, *, strict: bool) -> OrdinaryRows:
    """Read the rows `raw[start[k]:start[k + 1]]`, none of which is empty."""
    decimals, index = decimals_in(raw.table), raw.index.astype(np.intp)
    values = decimals.values()
    sizes, first = values.estimates, start[:-1]
    may_be_residue = (sizes > 2.0**-58) & (sizes < 2.0**-48)
    is_odd = ~decimals.is_plain | (decimals.whole < 0) | (sizes > 1) | may_be_residue
    entries = np.where(is_odd, 0.0, sizes)[index]
    is_read = ~any_in_rows(start, is_odd[index]) & (np.abs(np.add.reduceat(entries, first) - 1) < _LARGEST_GAP)

    totals = np.add.reduceat((entries / _UNIT).astype(np.int64), first)
    gap, error = np.abs(totals - int(1 / _UNIT)) * _UNIT, ROUNDING + np.diff(start) * _UNIT
    is_off, is_one = _compare_with_one(decimals, index, start, gap + error)
    is_long_float = (decimals.slop > 0) & (decimals.digits >= ROUNDED_DIGITS)
    is_as_written = is_one & ~any_in_rows(start, is_long_float[index])

    is_rounded = decimals.digits >= ROUNDED_PROBABILITY_DIGITS
    radii = np.where(is_rounded, np.maximum(DOUBLE_SLOP, decimals.last_place / 2), decimals.slop)
    noise = np.add.reduceat(radii[index], first)
    is_no_single = np.abs(sizes.astype(np.float32) - sizes) > 8 * values.radii
    is_mended = is_read & ~is_as_written & (is_one | (is_off & (not strict))) & (gap + error < noise)
    is_mended &= any_in_rows(start, is_no_single[index])
    is_mended &= _has_arbitrary_entry(
        sizes, radii, index, start, is_rounded[index] & np.repeat(is_mended, np.diff(start))
    )

    is_rescaled = is_mended & is_off
    probability = _rescaled(values, raw.index, start, np.flatnonzero(is_rescaled), totals * _UNIT, error)
    return OrdinaryRows(is_mended | (is_read & is_as_written), is_rescaled, probability, noise * is_mended)


def _compare_with_one(decimals: Decimals, index: Indices, start: Indices, largest_gap: Floats) -> tuple[Mask, Mask]:
    """The rows whose sum surely is not 1, and those whose sum surely is.

    Counted in the row's last place, its gap to 1 is an integer. That is found modulo 2⁶⁴, which settles a small one.
    """
    places = decimals.places[index]
    finest = np.maximum.reduceat(places, start[:-1])
    terms = decimals.whole[index].view(np.uint64) * _WRAPPED_POWERS[np.repeat(finest, np.diff(start)) - places]
    is_off = np.add.reduceat(terms, start[:-1]) != _WRAPPED_POWERS[finest]
    return is_off, ~is_off & (np.log10(largest_gap) + finest < 18)


def _has_arbitrary_entry(sizes: Floats, radii: Floats, index: Indices, start: Indices, candidates: Mask) -> Mask:
    """The rows in which one of the `candidates` surely rounds no simple fraction. The first nearly always shows it."""
    found, outcomes = np.zeros(len(start) - 1, np.bool_), np.flatnonzero(candidates)
    rows = np.repeat(np.arange(len(found)), np.diff(start))[outcomes]
    is_tried = np.diff(rows, prepend=-1) > 0
    for _ in range(2):
        tried = index[outcomes[is_tried]]
        found[rows[is_tried][~may_be_simple(sizes[tried], radii[tried])]] = True
        is_tried = ~found[rows]
    return found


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

    # Where the largest entry may make up for the gap, an entry may be off by all of it.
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
