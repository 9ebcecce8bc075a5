"""Lazy tables of exact numbers, each of which is known to lie within a radius of a double.

The radii are proved bounds. Every formula for one rests on a single fact: an operation on doubles errs by at most 2⁻⁵³
of its result, or by 2⁻¹⁰⁷⁴ where that underflows. A sign is read off an estimate only if it is beyond its radius.

The functions here take any table of exact numbers, and keep a lazy one lazy.
"""

from collections.abc import Callable, Sequence

import numpy as np

from exactssp.core.arrays import Column, Floats, Indices, Integers, objects, select_rows
from exactssp.core.lazy_table import LazyTable, entries_at
from exactssp.core.numbers import Exact
from exactssp.core.rationals import Rationals

ROUNDING, UNDERFLOW = 2.0**-51, 1e-300
"""The most that three operations can err: as a share of the result, and on top of that."""
WIDER = 1 + 2.0**-20
"""Covers the rounding in the sums and products that make a radius."""
_LARGEST = 10**100
"""Beyond this, products of estimates might overflow, so tables are not lazy."""


class Estimated(LazyTable[Exact]):
    """Entry k is within `radii[k]` of `estimates[k]`. The radius is 0 only for 0.

    `work_out` gives the entries at some positions.
    """

    def __init__(self, estimates: Floats, radii: Floats, work_out: Callable[[Indices], list[Exact]]) -> None:
        self.estimates, self.radii, self._work_out = estimates, radii, work_out

    def __len__(self) -> int:
        return len(self.estimates)

    def make(self, positions: Indices) -> list[Exact]:
        return self._work_out(positions)

    def take(self, positions: Indices) -> "Estimated":
        return Estimated(self.estimates[positions], self.radii[positions], lambda some: self.make(positions[some]))


def estimated(table: Sequence[Exact]) -> Estimated | None:
    """Any table with estimates, unless an entry is too large."""
    if isinstance(table, Estimated):
        return table
    if max(map(abs, table), default=0) > _LARGEST:
        return None
    estimates, is_zero = np.array(list(map(float, table))), np.array([not entry for entry in table], np.bool_)
    radii = np.where(is_zero, 0.0, ROUNDING * np.abs(estimates) + UNDERFLOW)
    return Estimated(estimates, radii, lambda positions: entries_at(table, positions))


def joined(first: Sequence[Exact], second: Sequence[Exact]) -> Sequence[Exact]:
    """The entries of one table, and then those of another."""
    is_lazy = isinstance(first, Estimated) or isinstance(second, Estimated)
    if not is_lazy or (one := estimated(first)) is None or (other := estimated(second)) is None:
        return (*first, *second)

    def work_out(positions: Indices) -> list[Exact]:
        entries, is_first = np.empty(len(positions), object), positions < len(first)
        entries[is_first] = objects(one.make(positions[is_first]))
        entries[~is_first] = objects(other.make(positions[~is_first] - len(first)))
        return list(entries)

    return Estimated(np.append(one.estimates, other.estimates), np.append(one.radii, other.radii), work_out)


def replaced(column: Column[Exact], positions: Indices, entries: Column[Exact]) -> Column[Exact]:
    """`Column.replace` for exact numbers."""
    return Column(column.index_with(positions, entries), joined(column.table, entries.table))


def times(column: Column[Exact], factor: Exact) -> Column[Exact]:
    """Each entry times a factor from -1 to 1."""
    table = column.table
    if factor == 1:
        return column
    if not isinstance(table, Estimated):
        return column.map(lambda entry: entry * factor)
    estimates = table.estimates * float(factor)
    radii = np.where(table.radii > 0, table.radii + ROUNDING * np.abs(estimates) + UNDERFLOW, 0.0) * WIDER
    return Column(column.index, Estimated(estimates, radii, lambda some: [x * factor for x in table.make(some)]))


def sums(left: Column[Exact], right: Column[Exact]) -> Sequence[Exact]:
    """A table with the sum of each two entries that stand side by side."""

    def work_out(some: Indices) -> list[Exact]:
        terms = (entries_at(side.table, side.index[some]) for side in (left, right))
        return [x + y for x, y in zip(*terms, strict=True)]

    if (sides := _both_estimated(left, right)) is None:
        return work_out(np.arange(len(left)))
    one, other = sides
    estimates = one.estimates + other.estimates
    return Estimated(estimates, (one.radii + other.radii + ROUNDING * np.abs(estimates)) * WIDER, work_out)


def weighted_sums(start: Indices, weights: Column[Exact], terms: Column[Exact]) -> Sequence[Exact]:
    """A table with the sum of `weights` times `terms` in each row. No row is empty."""

    def work_out(rows: Indices) -> list[Exact]:
        row_start, positions = select_rows(start, rows)
        one, other = (side.take(positions).used() for side in (weights, terms))
        products = Rationals.of(one.table).take(one.index) * Rationals.of(other.table).take(other.index)
        return products.sum_rows(row_start).tolist()

    if (sides := _both_estimated(weights, terms)) is None:
        return work_out(np.arange(len(start) - 1))
    one, other = sides
    products, lengths = one.estimates * other.estimates, np.diff(start)
    radii = one.radii * (np.abs(other.estimates) + other.radii) + other.radii * np.abs(one.estimates)
    radii += ROUNDING * np.repeat(lengths, lengths) * np.abs(products) + UNDERFLOW * (other.radii > 0)
    return Estimated(np.add.reduceat(products, start[:-1]), np.add.reduceat(radii, start[:-1]) * WIDER, work_out)


def _both_estimated(left: Column[Exact], right: Column[Exact]) -> tuple[Estimated, Estimated] | None:
    """The entries of two columns, if the table of either is lazy."""
    if not isinstance(left.table, Estimated) and not isinstance(right.table, Estimated):
        return None
    one, other = estimated(left.table), estimated(right.table)
    return None if one is None or other is None else (one.take(left.index), other.take(right.index))


def plus(column: Column[Exact], term: Exact) -> Column[Exact]:
    """Each entry plus `term`."""
    places = np.arange(len(column.table))
    return Column(column.index, sums(Column(places, column.table), Column(np.zeros_like(places), [term])))


def table_signs(table: Sequence[Exact]) -> Integers:
    """-1, 0 or 1 for each entry."""
    if not isinstance(table, Estimated):
        return np.array([(entry > 0) - (entry < 0) for entry in table], np.int8)
    found: Integers = np.sign(table.estimates).astype(np.int8)
    doubtful = np.flatnonzero((np.abs(table.estimates) <= table.radii) & (table.radii > 0))
    found[doubtful] = table_signs(table.make(doubtful))
    return found


def signs(column: Column[Exact]) -> Integers:
    """The same for a column."""
    of_table = table_signs(column.table)
    return np.ones(len(column), np.int8) if (of_table > 0).all() else of_table.take(column.index)
