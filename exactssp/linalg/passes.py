"""A rough solution of x = b + Px by two passes over a chain's rows, last to first and back. It is a preconditioner.

Two passes cannot follow a step to a later row and from there to an earlier one. Most such steps are taken to return to
where they began, which lowers the pivot. In the literature this is modified incomplete LU factorization.
"""

from typing import NamedTuple

import numpy as np

from exactssp.core.arrays import Floats, Index
from exactssp.core.kernel import Unsigned, inner_helper, kernel
from exactssp.linalg.chain_rows import Rows

_SHARE_HELD = 0.95
"""To take steps to return is right for errors that are smooth, but it is unstable if done with all of them."""
_LONGEST_LOCAL_EDGE = 1 / 10
"""If the mean edge spans more than this share of the rows, states are coupled at random, and no error is smooth."""


class _Edges(NamedTuple):
    """Entries in the order of a pass, each divided by its row's pivot. A flat list has no branches to mispredict."""

    row: Unsigned
    column: Unsigned
    weight: Floats


class Passes:
    """The entries of `rows`, split into those that lead to earlier rows and those that lead to later ones."""

    def __init__(self, rows: Rows) -> None:
        self.follows_flow = _has_local_edges(rows)
        """Whether the order of the rows matters."""
        size = len(rows.column) + 1
        edges = _Edges(np.empty(size, Index), np.empty(size, Index), np.empty(size))
        self._leaving, self._pivots = rows.leaving, np.empty(len(rows.leaving))
        held = _SHARE_HELD if self.follows_flow else 0.0
        later_end, earlier_begin = _split(rows, held, edges, self._pivots)
        self._to_later = _Edges(*(array[:later_end] for array in edges))
        self._to_earlier = _Edges(*(array[earlier_begin:] for array in edges))

    def move_and_image(self, residual: Floats) -> tuple[Floats, Floats]:
        """The rough solution for the constants `residual`, and the constants to which it is the true solution."""
        return _pass_twice(self._to_later, self._to_earlier, self._pivots, self._leaving, residual)


def _has_local_edges(rows: Rows) -> bool:
    """Whether a sample of the steps that do not stop stays near in the order."""
    sample = np.arange(0, len(rows.column), len(rows.column) // 512 + 1, dtype=Index)
    columns = rows.column[sample]
    weights = rows.weight[sample] * (rows.start[columns] < rows.start[columns + 1])
    spans = np.abs(np.searchsorted(rows.start, sample) - columns)
    return bool((weights * spans).sum() < _LONGEST_LOCAL_EDGE * len(rows.leaving) * weights.sum())


@kernel(writes=("edges", "pivots"))
def _split(rows: Rows, held: float, edges: _Edges, pivots: Floats) -> tuple[int, int]:
    """Find the pivots. List the entries to later rows from the front of `edges`, and the others from its back.

    Returns where those two lists end and begin.
    """
    turning_back, front, back = np.zeros(len(pivots)), 0, len(edges.row) - 1
    for row in range(len(pivots) - 1, -1, -1):
        to_earlier, returning = 0.0, 0.0
        for entry in range(rows.start[row], rows.start[row + 1]):
            to_earlier += rows.weight[entry] if rows.column[entry] < row else 0.0
            returning += rows.weight[entry] * turning_back[rows.column[entry]] if held else 0.0
        pivots[row] = rows.leaving[row] - held * returning
        inverse = 1 / pivots[row]
        turning_back[row] = to_earlier * inverse
        for entry in range(rows.start[row], rows.start[row + 1]):
            column = rows.column[entry]
            slot = np.uint32(front if column > row else back)
            edges.row[slot], edges.column[slot], edges.weight[slot] = row, column, rows.weight[entry] * inverse
            front, back = front + (1 if column > row else 0), back - (1 if column < row else 0)
    return front, back + 1


@kernel()
def _pass_twice(
    to_later: _Edges, to_earlier: _Edges, pivots: Floats, leaving: Floats, constants: Floats
) -> tuple[Floats, Floats]:
    """The passes have already summed most of the image, so it takes only the entries to later rows once more."""
    move = constants / pivots
    _add_along(to_later, 1.0, move, move)
    image = move.copy()
    _add_along(to_earlier, 1.0, move, move)
    _add_along(to_later, -1.0, move, image)
    for row in range(len(move)):
        image[row] = pivots[row] * (image[row] - move[row]) + leaving[row] * move[row]
    return move, image


@inner_helper
def _add_along(edges: _Edges, sign: float, values: Floats, sums: Floats) -> None:
    for edge in range(len(edges.row)):
        sums[edges.row[edge]] += sign * edges.weight[edge] * values[edges.column[edge]]
