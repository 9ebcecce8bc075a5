"""The engine's parts against simple references, both interpreted and compiled."""

import random
from fractions import Fraction

import numpy as np
import pytest
from gmpy2 import mpq

import exactssp
from exactssp.core import kernel
from exactssp.core.arrays import Index, objects, starts
from exactssp.core.interning import distinct_rows
from exactssp.core.rationals import Rationals
from exactssp.engine import lifting
from exactssp.engine.end_components import end_components
from exactssp.engine.linear import solve_linear
from exactssp.engine.problem import Problem
from tests import brute_force
from tests.models import random_model
from tests.test_answers import check_against_enumeration


@pytest.fixture(params=["compiled", "interpreted"])
def either_mode(request, monkeypatch):
    if request.param == "compiled":
        monkeypatch.setattr(kernel, "LIGHT_BELOW", 0)
        monkeypatch.setattr(kernel, "ALWAYS_COMPILE_FROM", 0)
    else:
        monkeypatch.setattr(kernel.Kernel, "__call__", lambda self, *arguments: self._interpret(arguments))


pytestmark = pytest.mark.usefixtures("either_mode")


def test_small_models():
    for seed in range(2000, 2060):
        check_against_enumeration(random_model(seed, 5))


def test_end_components_match_the_textbook_fixed_point():
    for seed in range(100):
        model = random_model(seed, 30)
        laws = brute_force.tables(model)[0]
        inner, before = set(laws), None
        while inner != before:
            edges = {i: [j for u in model.actions(i) if (i, u) in inner for j in laws[i, u]] for i in model.states}
            reach = {i: brute_force.reachable(i, edges.get) for i in model.states}
            before, inner = inner, {(i, u) for i, u in inner if all(i in reach[j] for j in laws[i, u])}
        graph = Problem.of(model).graph
        assert set(map(model.pair_name, np.flatnonzero(end_components(graph, graph.all_pairs).inner))) == inner


def test_medium_models_get_accepted_certificates():
    for seed in range(40):
        solution = exactssp.solve(random_model(seed, 120, costs=(-1, 0, 2, 3, 5, 7, 9, 9)))
        assert exactssp.verify(solution.certificate).accepted


@pytest.mark.parametrize("bits", [3, 50, 200])
def test_linear_systems(bits):
    for seed in range(12):
        rng = random.Random(seed)
        size = rng.randint(1, 18)
        columns = [[rng.randrange(size) for _ in range(rng.randint(1, 4))] for _ in range(size)]
        weights = [[rng.randint(1, 2**bits) for _ in range(len(row) + 1)] for row in columns]
        rows = [[mpq(weight, sum(row)) for weight in row[1:]] for row in weights]
        constants = [mpq(rng.randint(-(9**bits), 9**bits), rng.randint(1, 9)) for _ in range(size)]
        matrix = [[Fraction(i == j) for j in range(size)] for i in range(size)]
        for i in range(size):
            for j, weight in zip(columns[i], rows[i], strict=True):
                matrix[i][j] -= Fraction(str(weight))
        start, column = starts(list(map(len, columns))), np.concatenate(columns).astype(Index)
        solution = solve_linear(start, column, Rationals.of([x for row in rows for x in row]), Rationals.of(constants))
        assert solution.tolist() == brute_force.solve_dense(matrix, map(str, constants))


def test_lifting_moves_on_from_a_prime_that_divides_the_determinant():
    prime = lifting.prime(0)
    numerators, denominator = lifting.lift(
        starts([1, 1]), np.array([1, 0], Index), objects([1, 1]), objects([prime + 1, 1]), objects([1, 0])
    )
    assert (list(numerators), denominator) == ([1, 1], prime)


@pytest.mark.parametrize("bits", [8, 30, 31, 61, 62, 63, 300])
def test_array_arithmetic_never_overflows(bits):
    rng = random.Random(bits)
    for bottom in (1, 6, 2**bits):
        left, right = (
            [mpq(rng.choice([-1, 1, 1]) * (2**bits - rng.randint(1, 9)), rng.randint(1, bottom)) for _ in range(12)]
            for _ in range(2)
        )
        a, b = Rationals.of(left), Rationals.of(right)
        assert (a * b - a).tolist() == [x * y - x for x, y in zip(left, right, strict=True)]
        assert (a + b + b + a).tolist() == [2 * (x + y) for x, y in zip(left, right, strict=True)]
        assert a.sum_rows(starts([1, 11])).tolist() == [left[0], sum(left[1:])]


def test_distinct_rows():
    rng = random.Random(0)
    rows = [tuple(rng.randrange(4) for _ in range(rng.randint(1, 6))) for _ in range(2000)]
    start = starts([len(row) - 1 for row in rows])
    heads, keys = np.array([row[0] for row in rows]), np.array([key for row in rows for key in row[1:]])
    number, first = distinct_rows(keys, start[:-1], start[1:], heads)
    assert [rows[k] for k in first] == list(dict.fromkeys(rows))
    assert [rows[k] for k in first[number]] == rows
