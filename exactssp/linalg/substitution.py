"""The loop that solves a factored system."""

import numpy as np

from exactssp.core.arrays import Array
from exactssp.core.kernel import Unsigned, array_behind, inner_helper, kernel, plain
from exactssp.graph.searches import Groups
from exactssp.linalg.arithmetic import Number, inverse, plus, times
from exactssp.linalg.factoring import System, Triangles


@inner_helper
def _plus_products(
    total: Number, triangles: Triangles, first: int, beyond: int, values: Array, prime: int | None
) -> Number:
    """`total` plus the weights of the entries from `first` up to `beyond`, each times the value of its column."""
    for entry in range(first, beyond):
        total = plus(total, times(triangles.weights[entry], values[triangles.columns[entry]], prime), prime)
    return total


@kernel()
def substitute(
    system: System, triangles: Triangles, components: Groups, coupled: Unsigned, constants: Array, prime: int | None
) -> Array:
    """Solve component by component, each after those that it depends on. A state that is unsolved counts as 0.

    `coupled` gives the state of each row of `triangles`.
    """
    begin, end, column, entry_of, table, leak = plain(system)
    triangles, components, coupled = plain(triangles), plain(components), plain(coupled)
    row_start, split, inverse_pivot = triangles.row_start, triangles.split, triangles.inverse_pivot
    by_row, solution = plain(np.empty(len(coupled), constants.dtype)), plain(np.zeros(len(begin), constants.dtype))
    constants, low = plain(constants), 0
    for component in range(len(components.start) - 1):
        first, beyond = components.start[component], components.start[component + 1]
        if beyond == first + 1:  # a single state needs no factors
            state = components.members[first]
            total, pivot = constants[state], leak[state]
            for edge in range(begin[state], end[state]):
                if column[edge] != state:
                    weight = table[entry_of[edge]]
                    total = plus(total, times(weight, solution[column[edge]], prime), prime)
                    pivot = plus(pivot, weight, prime)
            solution[state] = total if pivot == 1 else times(total, inverse(pivot, prime), prime)
            continue
        high = low + beyond - first
        for row in range(low, high):  # forwards through the lower factor
            state = coupled[row]
            total = constants[state]
            if component > 0:
                for edge in range(begin[state], end[state]):
                    total = plus(total, times(table[entry_of[edge]], solution[column[edge]], prime), prime)
            total = _plus_products(total, triangles, row_start[row], split[row], by_row, prime)
            by_row[row] = times(total, inverse_pivot[row], prime)
        for row in range(high - 1, low - 1, -1):  # backwards through the upper factor
            total = _plus_products(by_row[row], triangles, split[row], row_start[row + 1], by_row, prime)
            by_row[row] = solution[coupled[row]] = total
        low = high
    return array_behind(solution)
