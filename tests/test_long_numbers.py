"""Every route to long numbers gives the right ones, and refuses those that would not fit."""

import random
import subprocess
import sys
import textwrap
from fractions import Fraction

import numpy as np
import pytest
from gmpy2 import mpq, mpz

import exactssp
from exactssp.core import limits
from exactssp.core.arrays import Index, objects, starts
from exactssp.core.rationals import Rationals
from exactssp.linalg import dense, lifting, linear, ordering, reconstruction
from exactssp.linalg.integer_system import IntegerSystem
from exactssp.solvers import bellman, evaluation, iteration
from tests import brute_force
from tests.models import grid, random_model

LONG = 10**30


def dense_system(rng, size, bits):
    """Some columns occur twice in a row, and the last unknown has a denominator that the others lack."""
    columns = [[rng.randrange(size - 1) for _ in range(12)] for _ in range(size)]
    columns[-1][0] = size - 1
    weights = [[rng.getrandbits(bits) for _ in row] for row in columns]
    diagonal = [sum(row) + 1 + rng.getrandbits(bits) for row in weights]
    constants = [rng.getrandbits(2 * bits) - 4**bits // 2 for _ in columns]
    matrix = [[Fraction(diagonal[i] * (i == j)) for j in range(size)] for i in range(size)]
    for i in range(size):
        for j, weight in zip(columns[i], weights[i], strict=True):
            matrix[i][j] -= weight
    parts = (objects(map(mpz, part)) for part in ([x for row in weights for x in row], diagonal, constants))
    system = IntegerSystem(starts([12] * size), np.concatenate(columns).astype(Index), *parts)
    return system, brute_force.solve_dense(matrix, constants)


@pytest.mark.parametrize("solver", [dense.solve_dense, lifting.lift])
@pytest.mark.parametrize("bits", [4, 70])
def test_dense_blocks_agree_with_fractions(monkeypatch, solver, bits):
    monkeypatch.setattr(reconstruction, "_DIGITS_AT_ONCE", 30)
    monkeypatch.setattr(lifting, "WORK_BEFORE_FORECAST", 0)
    for size in (2, 5, 8, 12):
        system, expected = dense_system(random.Random(size), size, bits)
        numerators, denominator = solver(system)
        assert [mpq(top, denominator) for top in numerators] == expected


def test_dense_rows_of_floats_go_to_flint(monkeypatch):
    monkeypatch.setattr(linear, "lift", None)
    rng = np.random.default_rng(0)
    model = exactssp.from_arrays(rng.dirichlet([1] * 30, (30, 2)), rng.random((30, 2)))
    assert exactssp.verify(exactssp.solve(model, discount="9/10").certificate, model).accepted


def test_a_small_block_of_long_numbers_goes_to_flint(monkeypatch):
    monkeypatch.setattr(linear, "_eliminate", None)
    system, expected = dense_system(random.Random(0), 8, 70)
    numerators, denominator = linear._solve_block(system, {}, is_one_of_many=False)
    assert [mpq(top, denominator) for top in numerators] == expected


def test_many_small_cycles_go_to_flint(monkeypatch):
    monkeypatch.setattr(linear, "_eliminate", None)
    rows = [(k, "go", to, p, k) for k in range(500) for to, p in ((k ^ 1, "1/3"), ("goal", "2/3"))]
    values = exactssp.solve(exactssp.from_rows(rows)).values
    assert all(values[k] == Fraction(9 * k + 3 * (k ^ 1), 8) for k in range(500))


def test_a_policy_is_evaluated_apart_from_a_long_table(monkeypatch):
    rng = np.random.default_rng(0)
    laws, rewards = rng.dirichlet([1] * 12, (12, 4)), rng.random((12, 4))
    laws[3, 1], rewards[3, :2] = laws[3, 0], 2  # an exact tie
    model = exactssp.from_arrays(laws, rewards)
    expected = exactssp.solve(model, discount="9/10")
    calls, alone = [], evaluation._evaluate_alone
    monkeypatch.setattr(evaluation, "_evaluate_alone", lambda *arguments: calls.append(1) or alone(*arguments))
    monkeypatch.setattr(evaluation, "LONG_TABLE", 0)
    monkeypatch.setattr(iteration, "MOST_GUESSES", 0)  # so that the signs of the slacks lead the way
    solution = exactssp.solve(model, discount="9/10")
    assert len(calls) > 1
    assert dict(solution.values) == dict(expected.values)
    assert exactssp.verify(solution.certificate, model).accepted


def test_q_values_in_batches_are_the_same(monkeypatch):
    models = [random_model(seed, 8) for seed in range(30)] + [chain(30, bottoms=True)]
    whole = [exactssp.solve(model).q_values.texts() for model in models]
    monkeypatch.setattr(bellman, "_BITS_AT_ONCE", 16)
    assert [exactssp.solve(model).q_values.texts() for model in models] == whole


def test_parts_with_different_denominators_are_joined():
    parts = [[mpq(1, 3), mpq(2)], [mpq(1, 3**200), mpq(1, 5**200), mpq(1, 7**200), mpq(1, 11**200)], [mpq(5, 7)]]
    assert Rationals.joined(list(map(Rationals.of, parts))).tolist() == [x for part in parts for x in part]


def chain(size, *, bottoms=False):
    """Each state adds 30 digits to the value of the one before."""
    rng, rows = random.Random(0), []
    for state in range(1, size + 1):
        chance = Fraction(rng.randrange(1, LONG), LONG + bottoms * rng.randrange(LONG))
        rows += [(state, "go", state - 1, chance, 1), (state, "go", 0, 1 - chance, 1)]
    return exactssp.from_rows(rows, goal=0)


def ring(size, cost, *, exits=False):
    """Long probabilities on one cycle. `cost` is a function of a state and its successor."""
    rng, rows = random.Random(0), []
    for state in range(size):
        chance = Fraction(rng.randrange(1, LONG), LONG)
        for target, p in (((state + 1) % size, chance), ((state + 2) % size if state or exits else "goal", 1 - chance)):
            rows.append((state, "go", target, p, cost(state, target)))
        rows += [(state, "exit", "goal", 1, 10**6)] if exits else []
    return exactssp.from_rows(rows)


@pytest.fixture
def small_machine(monkeypatch):
    monkeypatch.setattr(limits, "UNCHECKED_BYTES", 10_000)
    monkeypatch.setattr(limits, "free_memory", lambda: 400_000)
    monkeypatch.setattr(lifting, "_FIRST_WORK", 0)
    monkeypatch.setattr(lifting, "WORK_BEFORE_FORECAST", 10**4)
    monkeypatch.setattr(lifting, "WORK_BEFORE_REFUSAL", 10**5)
    monkeypatch.setattr(ordering, "_BYTES_PER_ENTRY", 1)


def refused(work, match="enclose"):
    reports = []
    with exactssp.show_progress(reports.append), pytest.raises(exactssp.BudgetError, match=match):
        work()
    return reports


@pytest.mark.usefixtures("small_machine")
def test_a_long_cycle_is_refused_early_and_can_be_enclosed():
    model = ring(300, lambda state, _: 1 + state % 3)
    for options in ({}, {"policy": {}}, {"discount": "1/2"}):
        reports = refused(lambda options=options: exactssp.solve(model, **options))
        assert 0 < sum("coupled states" in report.stage for report in reports) < 20  # of over 1,000 steps
    assert exactssp.verify(exactssp.enclose(model).certificate).accepted


@pytest.mark.usefixtures("small_machine")
def test_a_long_chain_is_refused_early():
    reports = refused(lambda: exactssp.solve(chain(1000)))
    assert sum("substituting" in report.stage for report in reports) < 5  # of over 1,000 checks


@pytest.mark.usefixtures("small_machine")
def test_short_answers_are_not_refused_whatever_the_determinant():
    height = {state: state + 1 for state in range(300)} | {"goal": 0}
    assert dict(exactssp.solve(ring(300, lambda state, to: height[state] - height[to])).values) == height


@pytest.mark.usefixtures("small_machine")
def test_exact_shares_are_refused_but_the_verdict_is_not():
    verdict = exactssp.certify(ring(300, lambda state, _: -1 - state % 3, exits=True))
    assert not verdict.holds
    refused(lambda: verdict.cycles[0].gain)


def test_whatever_copies_long_values_asks_first(request):
    solution = exactssp.solve(chain(300))
    request.getfixturevalue("small_machine")
    for work in (solution.values.texts, solution.q_values.texts, solution.q_values.as_table):
        refused(work)
    refused(lambda: solution.certificate)
    assert solution.q_values[300, "go"] == solution.values[300]


def test_flint_is_not_called_without_room(monkeypatch):
    system, _ = dense_system(random.Random(0), 12, 70)
    monkeypatch.setattr(limits, "UNCHECKED_BYTES", 0)
    monkeypatch.setattr(limits, "free_memory", lambda: 1000)
    refused(lambda: dense.solve_dense(system))


@pytest.mark.parametrize(
    ("module", "name", "match"),
    [
        (limits, "MOST_OPERATIONS", "operations"),
        (limits, "LARGEST_ANSWER_BYTES", "digits"),
        (ordering, "MOST_ELIMINATION_WORK", "coupled"),
    ],
)
def test_limits_that_hold_on_any_machine(monkeypatch, module, name, match):
    monkeypatch.setattr(lifting, "WORK_BEFORE_FORECAST", 0)
    monkeypatch.setattr(lifting, "WORK_BEFORE_REFUSAL", 0)
    monkeypatch.setattr(module, name, 100)
    refused(lambda: exactssp.solve(grid(12)), f"{match}.*enclose")


@pytest.mark.parametrize(("line", "controller"), [("0::/jobs/mine", ""), ("4:memory:/jobs/mine", "memory")])
def test_a_control_group_limits_the_free_memory(monkeypatch, tmp_path, line, controller):
    (tmp_path / "own").write_text(f"3:cpu:/\n{line}\n")
    limit, use, cache = limits._GROUP_FILES[controller]
    for group, most in (("jobs", limits.RESERVE_BYTES + 1000), ("jobs/mine", "max")):
        (folder := tmp_path / controller / group).mkdir(parents=True)
        for name, text in ((limit, most), (use, 300), ("memory.stat", f"anon 280\n{cache} 20")):
            (folder / name).write_text(f"{text}\n")
    monkeypatch.setattr(limits, "_CONTROL_GROUPS", tmp_path)
    monkeypatch.setattr(limits, "_OWN_GROUPS", tmp_path / "own")
    assert limits.free_memory() == 720


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on the address space")
def test_the_command_ends_with_status_3_under_a_real_limit(tmp_path):
    exactssp.save(chain(12_000), tmp_path / "chain.csv")
    program = """
        import resource, psutil, exactssp.cli
        room = psutil.Process().memory_info().vms + 2 * 10**9
        resource.setrlimit(resource.RLIMIT_AS, (room, room))
        exactssp.cli.run()
    """
    command = [sys.executable, "-c", textwrap.dedent(program), "solve", tmp_path / "chain.csv", "--goal", "0"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (3, "")
    assert "more memory" in done.stderr
    assert "use enclose" in done.stderr
