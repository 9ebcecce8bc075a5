"""Sparse Gaussian elimination, written once for floats, residues modulo a prime and exact rationals.

The system has weights w_ij and a leak l_i for each state:

    (l_i + Σ_j w_ij) x_i = b_i + Σ_j w_ij x_j.

For a Markov chain the weights are probabilities and only a state that stops leaks. As in the method of
Grassmann, Taksar and Heyman, each pivot is summed from the weights that remain, never subtracted from 1.
So floats keep their relative accuracy even when the chain takes 1e30 steps to end.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from exactssp.core.arrays import Array, Index, Indices, starts
from exactssp.graph.searches import Components, Groups, strong_components
from exactssp.linalg.dense_elimination import eliminate_densely
from exactssp.linalg.factoring import System, Triangles, factor
from exactssp.linalg.ordering import Edges, elimination_order
from exactssp.linalg.substitution import substitute

_DENSE_SPEEDUP = 8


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


class InOrder(Sparsity):
    """Rows that need no search: they are taken as one component, and eliminated in the order in which they stand."""

    @cached_property
    def components(self) -> Components:
        size = len(self.begin)
        return Components(np.arange(size, dtype=Index), starts([size]), np.zeros(size, Index), np.zeros(1, np.bool_))

    @cached_property
    def coupled(self) -> Groups:
        return self.components.groups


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
        self._system = System(sparsity.begin, sparsity.end, sparsity.column, index, table, leak)
        *fields, outflow, tail_start = factor(self._system, self._order, sparsity.components.label, prime, negligible)
        self.triangles, self._dense_work = Triangles(*fields), 0
        for block in (tail_start < self._order.start[1:]).nonzero()[0].tolist():
            self._finish_tail(slice(int(tail_start[block]), int(self._order.start[block + 1])), outflow)

    def _finish_tail(self, rows: slice, outflow: Array) -> None:
        """Eliminate the last states of a component, whose rows end in a weight for each of the others."""
        size, weights = rows.stop - rows.start, self.triangles.weights
        ends = self.triangles.row_start[1:][rows].astype(np.intp)
        positions = (ends[:, np.newaxis] + np.arange(1 - size, 0)).ravel()
        matrix, is_off_diagonal = np.zeros((size, size), weights.dtype), ~np.eye(size, dtype=np.bool_)
        matrix[is_off_diagonal] = weights[positions]
        self.triangles.inverse_pivot[rows] = eliminate_densely(matrix, outflow[rows], self._prime)
        weights[positions] = matrix[is_off_diagonal]
        self._dense_work += size**3 // 2

    @property
    def is_singular(self) -> bool:
        """Whether a pivot was zero in a component of several states."""
        return not self.triangles.inverse_pivot.all()

    @property
    def work(self) -> int:
        """About how many operations the factoring took. Those in a full matrix count for less."""
        lengths = self.triangles.row_start[1:] - self.triangles.row_start[:-1]
        total = int(lengths.dot(lengths)) // 2
        return total - self._dense_work + self._dense_work // _DENSE_SPEEDUP

    @property
    def entry_count(self) -> int:
        """How many weights the factors hold."""
        return len(self.triangles.columns)

    def solve(self, constants: Array) -> Array:
        """The solution x for b = `constants`."""
        components, coupled = self._sparsity.components.groups, self._order.members
        return substitute(self._system, self.triangles, components, coupled, constants, self._prime)
