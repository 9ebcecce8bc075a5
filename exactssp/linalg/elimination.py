"""Sparse Gaussian elimination, written once for floats, residues modulo a prime and exact rationals.

The system has weights w_ij and a leak l_i for each state:

    (l_i + Σ_j w_ij) x_i = b_i + Σ_j w_ij x_j.

For a Markov chain the weights are probabilities and only a state that stops leaks. As in the method of
Grassmann, Taksar and Heyman, each pivot is summed from the weights that remain, never subtracted from 1.
So floats keep their relative accuracy even when the chain takes 1e30 steps to end.
"""

from dataclasses import dataclass
from functools import cached_property
from heapq import heappop, heappush
from operator import mul
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from exactssp.core.arrays import Array, Index, Indices
from exactssp.core.kernel import Unsigned, checkpoint, compiled_as, helper, inner_helper, kernel
from exactssp.graph.searches import Components, Groups, strong_components
from exactssp.linalg.ordering import Edges, elimination_order

PRIME_LIMIT = 2**50
"""Below this, a float quotient of two residues' product by the prime is off by less than 1."""

_FEWEST_FOR_NUMPY = 12
_SHARE_THAT_LEAKS = 1 / 16
"""Of a dropped weight. The rest stays at its state, which is right for smooth solutions but alone is unstable."""

_Number: TypeAlias = Any
"""A float, a residue or an exact rational. All numbers of one system are of one kind."""


@dataclass(frozen=True, eq=False)
class Sparsity:
    """Where the weights are: row i has one in each column of `column[begin[i]:end[i]]`."""

    begin: Indices
    end: Indices
    column: Indices

    @property
    def edges(self) -> Edges:
        """The same for a kernel."""
        return Edges(self.begin, self.end, self.column)

    @cached_property
    def components(self) -> Components:
        """The strongly connected components of the graph that has an edge for each weight."""
        return strong_components(self.begin, self.end, self.column)

    @cached_property
    def coupled(self) -> Groups:
        """The components of several states, each in the order in which to eliminate them."""
        return elimination_order(self.edges, self.components)


class _System(NamedTuple):
    """State i has a leak, and the weight `table[entry_of[k]]` on `column[k]` for k from `begin[i]` up to `end[i]`."""

    begin: Unsigned
    end: Unsigned
    column: Unsigned
    entry_of: Unsigned
    table: Array
    leak: Array


class _Triangles(NamedTuple):
    """The lower and upper factors. Rows and columns count the coupled states in the order of their elimination.

    Row r holds its weights on earlier states from `row_start[r]`, and from `split[r]` those on later states, divided
    by the pivot.
    """

    row_start: Indices
    split: Indices
    columns: Indices
    weights: Array
    inverse_pivot: Array


class Factors:
    """A factored system whose k-th weight is `table[index[k]]`. With a `prime`, numbers are residues.

    `order` stands in for `sparsity.coupled`. Floats can be factored roughly, in any order and at little cost: weights
    below the share `negligible` of their row are then dropped as they arise.
    """

    def __init__(
        self,
        sparsity: Sparsity,
        index: Indices,
        table: Array,
        leak: Array,
        prime: int | None = None,
        order: Groups | None = None,
        negligible: float | None = None,
    ) -> None:
        self._sparsity, self._prime, self._order = sparsity, prime, order or sparsity.coupled
        self._system = _System(sparsity.begin, sparsity.end, sparsity.column, index, table, leak)
        self._triangles = _Triangles(*_factor(self._system, self._order, sparsity.components.label, prime, negligible))

    @property
    def is_singular(self) -> bool:
        """Whether a pivot was zero in a component of several states."""
        return not self._triangles.inverse_pivot.all()

    @property
    def work(self) -> int:
        """About how many operations the factoring took."""
        return int((np.diff(self._triangles.row_start).astype(np.float64) ** 2).sum()) // 2

    @property
    def entry_count(self) -> int:
        """How many weights the factors hold."""
        return len(self._triangles.columns)

    @property
    def inverse_pivots(self) -> Array:
        """For the states in components of several, the reciprocals of the pivots, whose product is the determinant."""
        return self._triangles.inverse_pivot

    def solve(self, constants: Array) -> Array:
        """The solution x for b = `constants`."""
        components, coupled = self._sparsity.components.groups, self._order.members
        return _substitute(self._system, self._triangles, components, coupled, constants, self._prime)


@helper
def _plus(left: _Number, right: _Number, prime: int | None) -> _Number:
    """The sum, modulo `prime` if there is one."""
    total = left + right
    if prime is None:
        return total
    return total - prime if total >= prime else total


@inner_helper
def _near_product(left: _Number, right: _Number, prime: int) -> _Number:
    """A 64-bit number that is congruent to the product of two residues. It serves arrays too."""
    # Both products wrap around, but their difference lies between -prime and 2 * prime.
    quotient = np.int64(np.float64(left) * np.float64(right) * (1.0 / prime))
    return np.int64(np.uint64(left) * np.uint64(right) - np.uint64(quotient) * np.uint64(prime))


def _times_in_words(left: _Number, right: _Number, prime: int | None) -> _Number:
    if prime is None:
        return left * right
    rest = _near_product(left, right, prime)
    rest += prime if rest < 0 else 0
    return rest - prime if rest >= prime else rest


@compiled_as(_times_in_words)
def _times(left: _Number, right: _Number, prime: int | None) -> _Number:
    """The product, modulo `prime` if there is one."""
    return left * right if prime is None else int(left) * int(right) % prime


def _plus_products_in_turn(
    total: _Number, triangles: _Triangles, first: int, beyond: int, values: Array, prime: int | None
) -> _Number:
    for entry in range(first, beyond):
        total = _plus(total, _times(triangles.weights[entry], values[triangles.columns[entry]], prime), prime)
    return total


@compiled_as(_plus_products_in_turn)
def _plus_products(
    total: _Number, triangles: _Triangles, first: int, beyond: int, values: Array, prime: int | None
) -> _Number:
    """`total` plus the weights of the entries from `first` up to `beyond`, each times the value of its column."""
    if prime is None:
        return _plus_products_in_turn(total, triangles, first, beyond, values, prime)
    weights, columns = triangles.weights[first:beyond], triangles.columns[first:beyond]
    return sum(map(mul, weights.tolist(), values.take(columns).tolist()), int(total)) % prime


@helper
def _inverse(number: _Number, prime: int | None) -> _Number:
    """The reciprocal. Modulo `prime` it comes from Euclid's algorithm, and is 0 for 0."""
    if prime is None:
        return 1 / number
    larger, smaller, previous, factor = prime, number, 0, 1
    while smaller > 1:
        quotient = larger // smaller
        larger, smaller, previous, factor = smaller, larger - quotient * smaller, factor, previous - quotient * factor
    return smaller * (factor + prime if factor < 0 else factor)


@helper
def _grown(array: Array, used: int, needed: int) -> Array:
    """An array with twice the room needed, which starts with the `used` entries of `array`."""
    larger = np.empty(2 * needed, array.dtype)
    for position in range(used):
        larger[position] = array[position]
    return larger


class _Row(NamedTuple):
    """The row that is being reduced. It has `weight[c]` in column c if `last_row[c]` is its number, and else none.

    Its columns before the diagonal are in the heap `earlier`, and those after it are at the start of `later`.
    """

    weight: Array
    last_row: Indices
    earlier: list[np.int64]
    later: Indices


@helper
def _new_entry(current: _Row, row: int, column: int, weight: _Number, later_count: int) -> int:
    """Give the current row a weight in a column where it had none. Returns the new number of later columns."""
    current.last_row[column], current.weight[column] = row, weight
    if column < row:
        heappush(current.earlier, np.int64(column))
        return later_count
    current.later[later_count] = column
    return later_count + 1


@compiled_as(lambda *_: 0)
def _add_at_once(
    current: _Row, row: int, share: _Number, columns: Indices, weights: Array, later_count: int, prime: int | None
) -> int:
    """Add `share` times some entries to the current row, through numpy. Returns the new number of later columns."""
    columns = columns.astype(np.intp)
    for column in columns[current.last_row[columns] != row].tolist():
        later_count = _new_entry(current, row, column, 0, later_count)
    if prime is None:
        current.weight[columns] += share * weights
    else:
        current.weight[columns] = (current.weight[columns] + _near_product(share, weights, prime)) % prime
    return later_count


@compiled_as(lambda _: False)
def _is_faster_at_once(count: int) -> bool:
    """Whether numpy beats a loop over this many entries. In compiled code it never does."""
    return count >= _FEWEST_FOR_NUMPY


@helper
def _total_weight(current: _Row, later_count: int, outflow: float) -> float:
    for column in current.earlier:
        outflow += current.weight[column]
    for slot in range(later_count):
        outflow += current.weight[current.later[slot]]
    return outflow


@inner_helper
def _drop_later_weights(current: _Row, later_count: int, least: float) -> tuple[int, float]:
    """Keep the later columns whose weight is at least `least`. Returns their number, and the weight of the others."""
    kept, dropped = 0, 0.0
    for slot in range(later_count):
        column = current.later[slot]
        if current.weight[column] < least:
            dropped += current.weight[column]
        else:
            current.later[kept] = column
            kept += 1
    return kept, dropped


@kernel()
def _factor(
    system: _System, coupled: Groups, component: Indices, prime: int | None, negligible: float | None
) -> tuple[Indices, Indices, Indices, Array, Array]:
    """The fields of `_Triangles`, by elimination within each component of several states, row by row.

    A row's *outflow* is its leak plus its weights on other components. Its weight on an earlier state is passed on
    along that state's finished row, of which the share `escape` is outflow and the rest goes to later states.
    """
    begin, end, column, entry_of, table, leak = system
    states, count, kind = coupled.members, len(coupled.members), table.dtype
    row_of, edge_count = np.empty(len(begin), np.uint32), 0
    for row in range(count):
        row_of[states[row]] = row
        edge_count += end[states[row]] - np.int64(begin[states[row]])
    row_start, split = np.zeros(count + 1, np.uint64), np.empty(count, np.uint64)
    columns, weights, used = np.empty(2 * edge_count, np.uint32), np.empty(2 * edge_count, kind), 0
    inverse_pivot, escape = np.empty(count, kind), np.empty(count, kind)
    weight_on, last_row, later = np.empty(count, kind), np.full(count, -1, Index), np.empty(count, np.uint32)
    earlier = [np.int64(0) for _ in range(0)]  # an empty list whose type numba can tell
    current = _Row(weight_on, last_row, earlier, later)
    for block in range(len(coupled.start) - 1):
        low, high = coupled.start[block], coupled.start[block + 1]
        for row in range(low, high):
            checkpoint()
            needed = used + high - low
            if needed > len(columns):
                columns, weights = _grown(columns, used, needed), _grown(weights, used, needed)

            # Load the state's weights. Returns to the state itself collect on the diagonal, which is never read.
            state = states[row]
            outflow, later_count = leak[state], 0
            last_row[row], weight_on[row] = row, outflow
            for edge in range(begin[state], end[state]):
                other, weight = row_of[column[edge]], table[entry_of[edge]]
                if component[column[edge]] != component[state]:
                    outflow = _plus(outflow, weight, prime)
                elif last_row[other] == row:
                    weight_on[other] = _plus(weight_on[other], weight, prime)
                else:
                    later_count = _new_entry(current, row, other, weight, later_count)

            if negligible is not None:
                least = negligible * _total_weight(current, later_count, outflow)

            # Eliminate the earlier states, first to last. Their weights are the row's part of the lower factor.
            while earlier:
                pivot = heappop(earlier)
                share = weight_on[pivot]
                if negligible is not None and share < least:
                    outflow += _SHARE_THAT_LEAKS * share
                    continue
                columns[used], weights[used] = pivot, share
                used += 1
                outflow = _plus(outflow, _times(share, escape[pivot], prime), prime)
                first, beyond = split[pivot], row_start[pivot + 1]
                if _is_faster_at_once(beyond - first):
                    run = slice(first, beyond)
                    later_count = _add_at_once(current, row, share, columns[run], weights[run], later_count, prime)
                    continue
                for entry in range(first, beyond):
                    other, weight = columns[entry], _times(share, weights[entry], prime)
                    if last_row[other] == row:
                        weight_on[other] = _plus(weight_on[other], weight, prime)
                    else:
                        later_count = _new_entry(current, row, other, weight, later_count)

            if negligible is not None:
                later_count, dropped = _drop_later_weights(current, later_count, least)
                outflow += _SHARE_THAT_LEAKS * dropped

            # The pivot is the sum of all that remains. Divided by it, that is the row's part of the upper factor.
            total = outflow
            for slot in range(later_count):
                total = _plus(total, weight_on[later[slot]], prime)
            inverse_pivot[row] = _inverse(total, prime)
            escape[row], split[row] = _times(outflow, inverse_pivot[row], prime), used
            for slot in range(later_count):
                columns[used], weights[used] = later[slot], _times(weight_on[later[slot]], inverse_pivot[row], prime)
                used += 1
            row_start[row + 1] = used
    return row_start, split, columns[:used], weights[:used], inverse_pivot


@kernel()
def _substitute(
    system: _System, triangles: _Triangles, components: Groups, coupled: Unsigned, constants: Array, prime: int | None
) -> Array:
    """Solve component by component, each after those that it depends on. A state that is unsolved counts as 0.

    `coupled` gives the state of each row of `triangles`.
    """
    begin, end, column, entry_of, table, leak = system
    row_start, split, inverse_pivot = triangles.row_start, triangles.split, triangles.inverse_pivot
    by_row, solution = np.empty(len(coupled), constants.dtype), np.zeros(len(begin), constants.dtype)
    low = 0
    for component in range(len(components.start) - 1):
        first, beyond = components.start[component], components.start[component + 1]
        if beyond == first + 1:  # a single state needs no factors
            state = components.members[first]
            total, pivot = constants[state], leak[state]
            for edge in range(begin[state], end[state]):
                if column[edge] != state:
                    weight = table[entry_of[edge]]
                    total = _plus(total, _times(weight, solution[column[edge]], prime), prime)
                    pivot = _plus(pivot, weight, prime)
            solution[state] = total if pivot == 1 else _times(total, _inverse(pivot, prime), prime)
            continue
        high = low + beyond - first
        for row in range(low, high):  # forwards through the lower factor
            state = coupled[row]
            total = constants[state]
            if component > 0:
                for edge in range(begin[state], end[state]):
                    total = _plus(total, _times(table[entry_of[edge]], solution[column[edge]], prime), prime)
            total = _plus_products(total, triangles, row_start[row], split[row], by_row, prime)
            by_row[row] = _times(total, inverse_pivot[row], prime)
        for row in range(high - 1, low - 1, -1):  # backwards through the upper factor
            total = _plus_products(by_row[row], triangles, split[row], row_start[row + 1], by_row, prime)
            by_row[row] = solution[coupled[row]] = total
        low = high
    return solution
