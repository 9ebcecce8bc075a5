"""The engine's parts against simple references, both interpreted and compiled."""

import random
from fractions import Fraction

import numpy as np
import pytest
from gmpy2 import mpq, mpz

import exactssp
from exactssp.core import kernel
from exactssp.core.arrays import Index, starts
from exactssp.core.interning import distinct_rows
from exactssp.core.rationals import Rationals
from exactssp.graph.end_components import end_components
from exactssp.linalg.arithmetic import PRIME_LIMIT
from exactssp.linalg.digits import prime_below
from exactssp.linalg.elimination import Factors
from exactssp.linalg.linear import solve_linear
from exactssp.solvers import evaluation
from exactssp.solvers.problem import Problem
from tests import brute_force
from tests.models import grid, random_model
from tests.test_answers import check_against_enumeration


@pytest.fixture(params=["compiled", "interpreted"])
def either_mode(request, monkeypatch):
    if request.param == "compiled":
        monkeypatch.setattr(kernel.Account, "always_compiles", True)
    else:
        monkeypatch.setattr(kernel.Kernel, "__call__", lambda self, *arguments: self._run_interpreted(arguments))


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


def test_residues_are_those_of_the_exact_values():
    """Products of residues wrap around, in single states with loops as in cycles."""
    prime = prime_below(PRIME_LIMIT, 0)
    for seed in range(20):
        rng = random.Random(seed)
        rows = []
        for state in range(1, 30):
            stay, other = Fraction(rng.randint(1, 8), 11), rng.randrange(min(state + seed % 3, 30))
            steps = (state, stay), (state - 1, Fraction(1, 11)), (other, Fraction(10, 11) - stay)
            rows += [(state, "a", target, p, 1) for target, p in steps]
        model = exactssp.from_rows(rows, goal=0)
        problem, policy = Problem.of(model), np.where(model.is_goal, -1, model.pair_start[:-1])

        def residues(numbers):
            return np.array([x.numerator * pow(int(x.denominator), -1, prime) % prime for x in numbers], np.int64)

        table, leak = residues(problem.probability.table), model.is_goal.astype(np.int64)
        found = Factors(problem.chain(policy), problem.probability.index, table, leak, prime).solve(1 - leak)
        assert found.tolist() == residues(exactssp.solve(model).values.values()).tolist()


def test_states_of_equal_value_are_merged_even_in_a_free_cycle(monkeypatch):
    monkeypatch.setattr(evaluation, "SMALLEST_SIZE_TO_MERGE", 0)
    for seed in range(20):
        rows = [(k, "a", k + step, "1/2", 0) for k in range(1, 9) for step in (-1, 1)]
        rows += [(0, "a", 1, 1, 0), (9, "a", 8, "1/2", 0), (9, "a", "goal", "1/2", 6)]
        random.Random(seed).shuffle(rows)
        values = exactssp.solve(exactssp.from_rows(rows)).values
        assert sorted(values.finite.table.tolist()) == [0, 6]


def coins(size):
    """Each of `size` coins is tossed again, with a chance that depends only on how many show heads."""
    for state in range(1, 2**size):
        chance = Fraction(1, 2 + state.bit_count())
        for target in range(2**size):
            heads = target.bit_count()
            yield state, "toss", target, chance**heads * (1 - chance) ** (size - heads), 1 + state.bit_count() % 2


@pytest.mark.parametrize("splittings", [1, 12])
def test_symmetric_states_of_long_rows_are_merged(monkeypatch, splittings):
    monkeypatch.setattr(evaluation, "_MOST_SPLITTINGS", splittings)
    if splittings > 1:
        monkeypatch.setattr(evaluation, "_value_residues", None)
    model = exactssp.from_rows(coins(5), goal=0)
    solution = exactssp.solve(model)
    assert len(solution.values.finite.table) == 6
    assert exactssp.verify(solution.certificate, model).accepted


def test_a_wrong_guess_of_symmetry_is_caught(monkeypatch):
    model = exactssp.from_rows(coins(5), goal=0)
    expected = dict(exactssp.solve(model).values)
    monkeypatch.setattr(evaluation, "_ARBITRARY", 1)  # so that only the costs tell states apart
    assert dict(exactssp.solve(model).values) == expected


def test_states_are_not_compared_modulo_a_prime_where_floats_tell_them_apart(monkeypatch):
    monkeypatch.setattr(evaluation, "_probably_equal", None)
    model = grid(10, lambda x, y: 1 + random.Random(f"{x} {y}").randrange(99))
    assert exactssp.verify(exactssp.solve(model).certificate, model).accepted


def test_long_numbers_stay_gmp_numbers():
    """Python's own integers would be right too, and several times as slow."""
    product = Rationals(np.arange(3), 1) + Rationals.of([mpq(1, 3**99)] * 3)
    assert {type(number) for number in product.numerators} == {mpz}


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
