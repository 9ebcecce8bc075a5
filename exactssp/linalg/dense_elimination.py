"""The end of an elimination, where so many weights have appeared that a full matrix is faster than lists."""

import numpy as np

from exactssp.core.arrays import Array
from exactssp.core.kernel import checkpoint, compiled_as, kernel
from exactssp.linalg.arithmetic import inverse, plus, plus_times_at_once, times

_WORK_PER_CALL = 2**28


def eliminate_densely(matrix: Array, outflow: Array, prime: int | None) -> Array:
    """Turn a square matrix of weights into its factors, as `elimination` has them. Returns the pivots' reciprocals.

    The diagonal is never read, and `outflow` is used up.
    """
    size = len(matrix)
    step = 1 + _WORK_PER_CALL // size**2
    parts = [_eliminate_pivots(matrix, outflow, low, min(low + step, size), prime) for low in range(0, size, step)]
    return np.concatenate(parts)


def _pass_on_in_turn(matrix: Array, pivot: int, prime: int | None) -> None:
    finished = matrix[pivot, pivot + 1 :]
    for row in range(pivot + 1, len(matrix)):
        share, weights = matrix[row, pivot], matrix[row, pivot + 1 :]
        if share != 0:
            for column in range(len(weights)):
                weights[column] = plus(weights[column], times(share, finished[column], prime), prime)


@compiled_as(_pass_on_in_turn)
def _pass_on(matrix: Array, pivot: int, prime: int | None) -> None:
    """Pass each later row's weight on `pivot` along the pivot's finished row."""
    later = slice(pivot + 1, None)
    rows = pivot + 1 + np.flatnonzero(matrix[later, pivot])
    matrix[rows, later] = plus_times_at_once(
        matrix[rows, later], matrix[rows, pivot, np.newaxis], matrix[pivot, later], prime
    )


@kernel(writes=("matrix", "outflow"))
def _eliminate_pivots(matrix: Array, outflow: Array, low: int, high: int, prime: int | None) -> Array:
    """Eliminate the states from `low` up to `high`."""
    inverse_pivots = np.empty(high - low, matrix.dtype)
    for pivot in range(low, high):
        checkpoint()
        total = outflow[pivot]
        for column in range(pivot + 1, len(matrix)):
            total = plus(total, matrix[pivot, column], prime)
        inverse_pivots[pivot - low] = reciprocal = inverse(total, prime)
        escape = times(outflow[pivot], reciprocal, prime)
        for other in range(pivot + 1, len(matrix)):
            matrix[pivot, other] = times(matrix[pivot, other], reciprocal, prime)
            outflow[other] = plus(outflow[other], times(matrix[other, pivot], escape, prime), prime)
        _pass_on(matrix, pivot, prime)
    return inverse_pivots
