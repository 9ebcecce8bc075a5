"""A system of equations in integers."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from gmpy2 import bit_length

from exactssp.core.arrays import Array, Index, Indices, Integers, mask_of
from exactssp.core.kernel import Unsigned
from exactssp.core.numbers import Exact
from exactssp.core.rationals import magnitude
from exactssp.linalg.elimination import Factors, InOrder


class Rows(NamedTuple):
    """A sparse matrix. Row i has `entry[k]` in `column[k]` for k from `start[i]` up to `start[i + 1]`."""

    start: Unsigned
    column: Unsigned
    entry: Integers


@dataclass(frozen=True, eq=False)
class IntegerSystem:
    """The equations diagonal_i x_i − Σ_j weight_ij x_j = constants_i, in the order in which to eliminate them.

    Row i has the entries from `start[i]` up to `start[i + 1]`, each with a `column` and a `weight`. The matrix is a
    nonsingular M-matrix with no empty row. Its entries are machine words only if no row's sum can overflow.
    """

    start: Indices
    column: Indices
    weight: Integers
    diagonal: Integers
    constants: Integers

    @cached_property
    def leak(self) -> Integers:
        """By how much each row's diagonal exceeds its weights."""
        leak: Integers = self.diagonal - np.add.reduceat(self.weight, self.start[:-1])
        return leak

    @cached_property
    def matrix_bits(self) -> int:
        """No determinant of an M-matrix is longer than the product of its diagonal, which has at most these bits."""
        return sum(map(bit_length, self.diagonal.tolist()))

    @cached_property
    def largest_constant(self) -> Exact:
        """In size, and at least 1."""
        return magnitude(self.constants)

    @property
    def constant_bits(self) -> int:
        """The length of the longest constant."""
        return int(self.largest_constant.bit_length())

    @cached_property
    def matrix(self) -> Rows:
        """The left-hand sides, in which each row starts with its diagonal."""
        numbers = np.arange(len(self.start), dtype=Index)
        start = self.start + numbers
        is_weight = ~mask_of(int(start[-1]), start[:-1])
        column, entry = np.empty(start[-1], Index), np.empty(start[-1], np.result_type(self.weight, self.diagonal))
        column[start[:-1]], entry[start[:-1]] = numbers[:-1], self.diagonal
        column[is_weight], entry[is_weight] = self.column, -self.weight
        return Rows(start, column, entry)

    def factors(self, weight: Array, leak: Array, prime: int | None = None) -> Factors:
        """The factors of a system that has its entries in the same places, and these numbers."""
        sparsity = InOrder(self.start[:-1], self.start[1:], self.column)
        return Factors(sparsity, np.arange(len(weight), dtype=Index), weight, leak, prime)
