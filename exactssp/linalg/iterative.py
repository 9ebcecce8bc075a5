"""Expected totals along a large Markov chain, in floats, by BiCGSTAB. Nothing here decides an answer.

The method needs a *preconditioner*: something that solves the system roughly. The cheapest one that works is used.
Two passes along the flow serve chains that head for their goal or mix quickly. Those that wander, such as queues, need
an elimination that drops small weights.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from exactssp.core.arrays import Floats, Index, Indices
from exactssp.core.kernel import kernel
from exactssp.graph.searches import Groups
from exactssp.linalg.chain_rows import Rows, left_sides
from exactssp.linalg.elimination import Factors, Sparsity
from exactssp.linalg.flow_order import OrderedChain
from exactssp.linalg.ordering import order_like

_NEGLIGIBLE_WEIGHTS = (2.0**-7, 2.0**-10)
"""Each is tried in turn. A smaller one makes a better preconditioner, which takes longer to build."""
_STEPS_BY_PASSES, _STEPS_BY_FACTORS, _STEPS_PER_DIGIT = 16, 30, 3
"""An attempt may cost about as much as the next kind would."""
_FAILURES_OF_PASSES = 2
"""In a row. They get a second chance, since a first policy is often harder than all later ones."""
_MOST_ENTRIES, _WORK_PER_FACTORED_ENTRY = 10**8, 30
_LARGEST_GROWTH, _LONGEST_STALL = 1e6, 200
"""The method has failed if the residual grows by this factor, or is not halved in this many steps."""


_Preconditioner: TypeAlias = Callable[[Floats], tuple[Floats, Floats]]
"""For a residual, a move that should remove it, and the move's *image*: what it truly removes."""


class _Attempt(NamedTuple):
    precondition: _Preconditioner
    work: int
    """About how many operations a call takes."""
    most_steps: int


class IterativeSolver:
    """Solves x = b + Px for one chain of a problem after another. The k-th probability is `table[index[k]]`."""

    def __init__(self, index: Indices, table: Floats) -> None:
        self._index, self._table = index, table
        self._ordered: OrderedChain | None = None
        self._failures_of_passes = self._fineness = 0
        self._factors: Factors | None = None
        self.work = 0
        """About how many operations the last solution took."""

    def surely_stops(self, chain: Sparsity) -> bool:
        """Whether `chain` has no closed component. It is read off the work that its totals will need."""
        return self._in_order(chain).surely_stops

    def solve(
        self, chain: Sparsity, constants: Floats, start: Floats, tolerance: float, patience: int = 1
    ) -> Floats | None:
        """An x, found from `start`, whose equations are off by at most `tolerance`. None if that takes too long.

        The last attempt may take `patience` times its usual number of steps.
        """
        ordered = self._in_order(chain)
        if not ordered.surely_stops:
            return None
        with np.errstate(all="ignore"):
            values = start.take(ordered.order)
            residual = constants.take(ordered.order) - left_sides(ordered.rows, values)
            self.work = 0
            size = float(max(residual.max(), -residual.min()))
            if size <= tolerance:
                return start.copy()
            if not math.isfinite(size):
                return None
            extra_steps = int(_STEPS_PER_DIGIT * (math.log10(size) - math.log10(tolerance)))
            for attempt in self._attempts(ordered, patience):
                correction, steps = _stabilized_gradients(
                    attempt.precondition, residual, tolerance, attempt.most_steps + extra_steps
                )
                self.work += 2 * steps * attempt.work
                if correction is not None:
                    values += correction
                    return values.take(ordered.place)
        return None

    def _in_order(self, chain: Sparsity) -> OrderedChain:
        if self._ordered is None or self._ordered.chain is not chain:
            self._factors = None
            self._ordered = OrderedChain(chain, self._index, self._table, self._ordered)
        return self._ordered

    def _attempts(self, ordered: OrderedChain, patience: int) -> Iterator[_Attempt]:
        """Ever better preconditioners. To ask for the next one is to report that the last has failed."""
        if self._factors is None and self._failures_of_passes < _FAILURES_OF_PASSES:
            failures, self._failures_of_passes = self._failures_of_passes, 0
            yield _Attempt(ordered.passes.move_and_image, 3 * len(ordered.rows.weight), _STEPS_BY_PASSES)
            self._failures_of_passes = failures + 1
        while True:
            if self._factors is None:
                self._factors = _rough_factors(ordered.rows, _NEGLIGIBLE_WEIGHTS[self._fineness])
                self.work += _WORK_PER_FACTORED_ENTRY * self._factors.entry_count
            entries = self._factors.entry_count
            is_last = self._fineness + 1 == len(_NEGLIGIBLE_WEIGHTS) or 4 * entries > _MOST_ENTRIES
            yield _Attempt(
                partial(_move_and_image, self._factors, ordered.rows),
                entries + 2 * len(ordered.rows.weight),
                _STEPS_BY_FACTORS * (patience if is_last else 1),
            )
            if is_last:
                return
            self._factors, self._fineness = None, self._fineness + 1


def _rough_factors(rows: Rows, negligible: float) -> Factors:
    """An elimination of the rows, last to first, that drops the weights below `negligible`."""
    chain, size = Sparsity(rows.start[:-1], rows.start[1:], rows.column), len(rows.leaving)
    backwards = Groups(np.array([0, size], Index), np.arange(size - 1, -1, -1, dtype=Index))
    entries, leak = np.arange(len(rows.weight), dtype=Index), (chain.begin == chain.end).astype(np.float64)
    return Factors(
        chain, entries, rows.weight, leak, order=order_like(backwards, chain.components), negligible=negligible
    )


def _move_and_image(factors: Factors, rows: Rows, residual: Floats) -> tuple[Floats, Floats]:
    move = factors.solve(residual)
    return move, left_sides(rows, move)


def _dot(left: Floats, right: Floats) -> np.float64:
    return np.float64(np.einsum("i,i", left, right))  # BLAS would wake its threads each time


def _stabilized_gradients(
    precondition: _Preconditioner, residual: Floats, tolerance: float, most_steps: int
) -> tuple[Floats | None, int]:
    """The correction that removes `residual`, unless that takes too many steps or diverges, and the steps taken."""
    correction, residual, direction = np.zeros(len(residual)), residual.copy(), residual.copy()
    shadow, least, last_halved = _shadow_of(residual), math.inf, 0
    product = _dot(shadow, residual)
    for step in range(1, most_steps + 1):
        move, image = precondition(direction)
        length = product / _dot(shadow, image)
        if _advance(correction, residual, float(length), move, image) <= tolerance:
            return correction, step
        move, second_image = precondition(residual)
        damping = _dot(second_image, residual) / _dot(second_image, second_image)
        if (size := _advance(correction, residual, float(damping), move, second_image)) <= tolerance:
            return correction, step
        if size < least / 2:
            least, last_halved = size, step
        if not size < _LARGEST_GROWTH * least or step > last_halved + _LONGEST_STALL:
            return None, step
        previous, product = product, _dot(shadow, residual)
        image *= damping
        direction -= image
        direction *= product / previous * length / damping
        direction += residual
    return None, most_steps


@kernel()
def _shadow_of(residual: Floats) -> Floats:
    """A vector to which later residuals are unlikely to be orthogonal, even if this one is 0 at most states."""
    size, shadow = 0.0, np.empty(len(residual))
    for row in range(len(residual)):
        size += abs(residual[row])
    for row in range(len(residual)):
        shadow[row] = residual[row] + size / len(residual) * ((row * 40503 & 0xFFFF) / 0x8000 - 1)
    return shadow


@kernel(writes=("correction", "residual"))
def _advance(correction: Floats, residual: Floats, length: float, move: Floats, image: Floats) -> float:
    """Go this far along `move`, which takes `image` off the residual. Returns the residual's largest entry."""
    largest = 0.0
    for row in range(len(residual)):
        correction[row] += length * move[row]
        residual[row] -= length * image[row]
        largest = max(largest, abs(residual[row]))
    return largest if np.isfinite(length) else np.inf
