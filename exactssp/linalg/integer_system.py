"""A system of equations in integers."""

from typing import NamedTuple

import numpy as np
from gmpy2 import bit_length

from exactssp.core.arrays import Array, Index, Indices, Integers
from exactssp.core.kernel import Unsigned
from exactssp.core.rationals import magnitude
from exactssp.linalg.elimination import Factors, InOrder


class Rows(NamedTuple):
    """A sparse matrix. Row i has `entry[k]` in `column[k]` for k from `start[i]` up to `start[i + 1]`."""

    start: Unsigned
    column: Unsigned
    entry: Integers


class IntegerSystem(NamedTuple):
    """The equations diagonal_i x_i − Σ_j weight_ij x_j = constants_i, in the order in which to eliminate them.

    Row i has the entries from `start[i]` up to `start[i + 1]`, each with a `column` and a `weight`. The matrix is a
    nonsingular M-matrix with no empty row. Its entries are machine words only if no row's sum can overflow.
    """

    start: Indices
    column: Indices
    weight: Integers
    diagonal: Integers
    constants: Integers

    @property
    def leak(self) -> Integers:
        """By how much each row's diagonal exceeds its weights."""
        leak: Integers = self.diagonal - np.add.reduceat(self.weight, self.start[:-1])
        return leak

    @property
    def matrix_bits(self) -> int:
        """No determinant of an M-matrix is longer than the product of its diagonal, which has at most these bits."""
        return sum(map(bit_length, self.diagonal.tolist()))

    @property
    def constant_bits(self) -> int:
        """The length of the longest constant."""
        return int(magnitude(self.constants).bit_length())

    def matrix(self) -> Rows:
        """The left-hand sides, in which each row starts with its diagonal."""
        size = len(self.diagonal)
        numbers, first = np.arange(size + 1, dtype=Index), self.start[:-1]
        column, weight = np.insert(self.column, first, numbers[:-1]), np.insert(-self.weight, first, self.diagonal)
        return Rows(self.start + numbers, column, weight)

    def factors(self, weight: Array, leak: Array, prime: int | None = None) -> Factors:
        """The factors of a system that has its entries in the same places, and these numbers."""
        sparsity = InOrder(self.start[:-1], self.start[1:], self.column)
        return Factors(sparsity, np.arange(len(weight), dtype=Index), weight, leak, prime)
