"""`certify` and `solve` against known answers and against the enumeration of all policies."""

import math
import pickle
from collections import Counter
from fractions import Fraction

import pytest

import exactssp
from exactssp.linalg import linear
from exactssp.solvers import evaluation, iteration
from tests import brute_force
from tests.models import ANSWERS, case, grid, number, random_model

VERDICTS = ("proper_policy_exists", "improper_policies_diverge", "all_policies_proper")


@pytest.mark.parametrize("name", ANSWERS)
def test_known_cases(name):
    model, expected = case(name), ANSWERS[name]
    result, solution = exactssp.certify(model), exactssp.solve(model)
    assert [getattr(result, key) for key in VERDICTS[:2]] == [expected[key] for key in VERDICTS[:2]]
    assert dict(solution.values) == {state: number(text) for state, text in expected["values"].items()} | {"goal": 0}
    assert exactssp.verify(result.certificate, model).proved["holds"] == result.holds
    assert exactssp.verify(solution.certificate, model).proved["values"] == "optimal"


def check_against_enumeration(model):
    expected = brute_force.answers(model)
    result, solution = exactssp.certify(model), exactssp.solve(model)
    assert dict(solution.values) == expected.pop("values")
    assert {key: getattr(result, key) for key in VERDICTS} == expected
    assert exactssp.verify(solution.certificate).proved.items() >= expected.items()
    attained = brute_force.policy_values(model, dict(solution.policy))
    assert all(attained[state] == value for state, value in solution.values.items() if abs(value) < math.inf)
    laws, costs = brute_force.tables(model)
    for pair, law in laws.items():
        ahead = [probability * model.sign * solution.values[state] for state, probability in law.items()]
        infinite = [term for term in ahead if isinstance(term, float)]
        assert model.sign * solution.q_values[pair] == (max(infinite) if infinite else costs[pair] + sum(ahead))
        assert number(solution.q_values.texts()[str(pair[0])][pair[1]]) == solution.q_values[pair]
    for cycle in result.cycles + solution.cycles:
        rows, paid = (
            {state: table[state, action] for state, action in cycle.actions.items()} for table in (laws, costs)
        )
        assert model.sign * cycle.gain == brute_force.gain(rows, rows, paid) <= 0
        assert all(sum(cycle.distribution[i] * rows[i].get(j, 0) for i in rows) == cycle.distribution[j] for j in rows)
    assert all(row[2] in result.trap for row in model.rows() if row[0] in result.trap)
    assert result.proper_policy is None or not brute_force.analyse(model, dict(result.proper_policy))[0]
    return result.proper_policy_exists, result.improper_policies_diverge


@pytest.mark.parametrize("first_seed", [0, 200, 400])
def test_random_models_agree_with_enumeration(first_seed):
    seen = Counter(check_against_enumeration(random_model(seed, 5)) for seed in range(first_seed, first_seed + 200))
    assert len(seen) == 4
    assert min(seen.values()) >= 10


@pytest.mark.parametrize(
    ("module", "name", "value"),
    [
        (iteration, "MOST_GUESSES", 0),
        (linear, "_MOST_STATES_TO_ELIMINATE", 1),
        (evaluation, "SMALLEST_SIZE_TO_MERGE", 0),
    ],
)
def test_every_route_through_the_engine_agrees_with_enumeration(monkeypatch, module, name, value):
    monkeypatch.setattr(module, name, value)
    for seed in range(1000, 1120):
        check_against_enumeration(random_model(seed, 5))


def test_costs_that_floats_cannot_tell_apart():
    tiny, huge = Fraction(1, 10**400), Fraction(10**400)
    for seed in range(120):
        check_against_enumeration(random_model(seed, costs=(1, -1, 1 + tiny, -1 - tiny, tiny, -tiny, 0, huge)))


def test_a_wrong_guess_of_equal_values_is_caught(monkeypatch):
    monkeypatch.setattr(evaluation, "SMALLEST_SIZE_TO_MERGE", 0)
    alike = evaluation._PRIME + 1
    model = exactssp.from_rows(
        [("a", "go", "goal", 1, 1), ("b", "go", "goal", 1, alike), ("c", "go", "a", 1, -1 - alike + 1)]
    )
    assert dict(exactssp.solve(model).values) == {"a": 1, "b": alike, "c": 1 - alike, "goal": 0}


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        ({"1": "exit"}, "no action for state '2'"),
        ({"1": "fly"}, "no action 'fly'"),
        ({3: "exit"}, "no state 3"),
        (3, "maps states"),
        ([], "has 0 rows"),
    ],
)
def test_bad_policies(policy, message):
    with pytest.raises(exactssp.InputError, match=message):
        exactssp.solve(case("paper-example"), policy=policy)


def test_a_chain_that_takes_1e30_steps():
    """Reaching the end of either arm takes 100 heads in a row, so the time is 3·2^99 − 2."""
    rows = [(0, "go", ("left", 1), "7/10", 1), (0, "go", ("right", 1), "3/10", 1)]
    for side in ("left", "right"):
        for k in range(1, 100):
            rows += [((side, k), "go", (side, k + 1) if k < 99 else "goal", "1/2", 1), ((side, k), "go", 0, "1/2", 1)]
    assert exactssp.solve(exactssp.from_rows(rows)).values[0] == 3 * 2**99 - 2


@pytest.mark.parametrize("cost", [lambda x, y: 1, lambda x, y: -1 if (x % 3, y % 3) == (1, 1) else 3])
def test_a_large_cycle_satisfies_bellmans_equation(cost):
    model = grid(16, cost)
    solution = exactssp.solve(model)
    values, (laws, costs) = dict(solution.values), brute_force.tables(model)
    backup = {pair: costs[pair] + sum(p * values[j] for j, p in law.items()) for pair, law in laws.items()}
    assert all(values[i] == min(backup[i, u] for u in "ENWS") == backup[i, solution.policy[i]] for i in solution.policy)
    assert exactssp.verify(solution.certificate).proved["holds"]


def test_values_longer_than_pythons_digit_limit():
    model = exactssp.from_rows(
        [("s", "go", "goal", Fraction(1, 3**11000), 1), ("s", "go", "s", 1 - Fraction(1, 3**11000), 1)]
    )
    solution = exactssp.solve(model)
    assert solution.values["s"] == 3**11000
    assert len(str(solution.values["s"])) == 5249
    assert "≈" in str(solution)
    assert exactssp.verify(solution.certificate, model).accepted


def test_a_model_of_goals_alone():
    solution = exactssp.solve(exactssp.from_rows([("goal", "stay", "goal", 1, 0)]))
    assert dict(solution.values) == {"goal": 0}
    assert exactssp.verify(solution.certificate).proved["holds"]


def test_results_are_read_only_mappings_and_pickle():
    solution = pickle.loads(pickle.dumps(exactssp.solve(case("paper-example"))))
    assert solution.policy == {"1": "move", "2": "exit"}
    assert type(solution.values["1"]) is Fraction
    assert "goal" not in solution.policy
    assert 1 not in solution.values
    assert "1" not in solution.q_values
    with pytest.raises(TypeError):
        solution.values["1"] = 0


def test_a_free_loop_is_found_without_its_distribution(monkeypatch):
    size = 1_200
    rows = [(state, "exit", "goal", 1, 1) for state in range(size)]
    rows += [(state, "drift", (state + step) % size, "1/2", 0) for state in range(size) for step in (1, 7)]
    monkeypatch.setattr("exactssp.solvers.recurrence.solve_linear", None)
    result = exactssp.certify(exactssp.from_rows(rows))
    assert (result.holds, result.cycles[0].gain, "drift" in str(result)) == (False, 0, True)
    assert exactssp.verify(result.certificate).proved["holds"] is False
