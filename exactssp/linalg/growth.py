"""How long the solution of x = b + Mx is getting, so that one that will not fit is refused early."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from exactssp.core import limits, progress
from exactssp.core.numbers import Exact

_LONG_BITS = 2048
_COPIES = 2.2
"""Putting the solution over one denominator copies it."""
_LARGEST_GROWING_COMPONENT = 24
"""The determinant of a larger one may be far below its diagonal's product. `lifting` makes its own forecast."""


class Outline(NamedTuple):
    """The equations pivots_i x_i = … + Σ weights_k x_columns[k], for k from `bounds[i]` up to `bounds[i + 1]`.

    Component c has the rows from `component_start[c]` up to the next start. Only weights on earlier ones are listed.
    """

    bounds: Sequence[int]
    columns: Sequence[int]
    weights: Sequence[Exact]
    pivots: Sequence[Exact]
    component_start: Sequence[int]


class Growth:
    """Watches `denominators` grow, component by component. Short solutions never pay for a forecast."""

    def __init__(self, outline: Outline, denominators: Sequence[Exact]) -> None:
        self._outline, self._denominators = outline, denominators
        self._held = self._expected = 0.0
        self._next_check, self._next_forecast = limits.UNCHECKED_BYTES, 4.0 * limits.UNCHECKED_BYTES

    def add(self, bits: int) -> None:
        """Count bits that are now held. Raises `BudgetError` if those still to come will not fit."""
        self._held += bits / 8
        if self._held < self._next_check:
            return
        self._next_check = int(self._held) + limits.UNCHECKED_BYTES
        if self._held >= self._next_forecast:
            self._next_forecast, self._expected = 2 * self._held, self._held + self._bytes_to_come()
        total = max(self._held, self._expected)
        limits.require_answer_size(total)
        limits.require_memory(_COPIES * total - self._held)
        progress.report("substituting exact values", self._held / total if total > self._held else None)

    def _bytes_to_come(self) -> float:
        """A state inherits the longest denominator among its successors, and multiplies a long one by its pivot."""
        bounds, columns, weights, pivots, component_start = self._outline
        bits, total = [float(known.bit_length()) for known in self._denominators], 0.0
        for low, high in pairwise(component_start):
            if low < len(bits):
                continue
            entries, size = slice(bounds[low], bounds[high]), high - low
            length = max(map(bits.__getitem__, columns[entries]), default=0.0)
            if length >= _LONG_BITS and size <= _LARGEST_GROWING_COMPONENT:
                cancelled = math.gcd(pivots[low], *weights[entries]) if size == 1 else 1
                length += math.log2(math.prod(map(int, pivots[low:high])) // cancelled)
            bits += [length] * size
            total += length * (size + 1) / 8  # a numerator for each, and one denominator
        return total
