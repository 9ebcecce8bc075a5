"""Enclosures hold the values that enumeration gives, are as narrow as asked, and come with accepted certificates."""

import itertools
import json
import math
import random
from collections import Counter
from fractions import Fraction

import pytest

import exactssp
from exactssp.core.numbers import proved_digits
from exactssp.solvers import enclosing, estimates, recurrence
from tests import brute_force
from tests.models import ANSWERS, case, grid, number, random_model


def check(bounds, values, tolerance="1e-9"):
    largest = max(abs(value) for value in values.values() if abs(value) < math.inf)
    for state, value in values.items():
        low, high = bounds.lower[state], bounds.upper[state]
        assert low <= value <= high
        assert low == high or high - low <= bounds.width <= Fraction(tolerance) * largest
    assert exactssp.verify(bounds.certificate, bounds.model).proved["enclosure"]


@pytest.fixture
def no_exact_solve(monkeypatch):
    monkeypatch.setattr(enclosing, "solve_problem", None)


@pytest.mark.parametrize("name", ANSWERS)
def test_known_cases(name):
    values = {state: number(text) for state, text in ANSWERS[name]["values"].items()}
    check(exactssp.enclose(case(name)), values | {"goal": 0})


@pytest.mark.parametrize(("first_seed", "tolerance"), [(0, "1e-9"), (150, "1e-40"), (300, "1/10")])
@pytest.mark.parametrize("iterates", [False, True])
def test_random_models_agree_with_enumeration(monkeypatch, first_seed, tolerance, iterates):
    if iterates:
        monkeypatch.setattr(estimates, "FEWEST_STATES_TO_ITERATE", 0)
        monkeypatch.setattr(recurrence, "MOST_STATES_WITH_SHARES", 0)
    seen = Counter()
    for seed in range(first_seed, first_seed + 150):
        model = random_model(seed, 5)
        bounds, values = exactssp.enclose(model, tolerance), brute_force.answers(model)["values"]
        check(bounds, values, tolerance)
        attained, q_values = brute_force.policy_values(model, dict(bounds.policy)), exactssp.solve(model).q_values
        finite = [state for state in bounds.policy if abs(values[state]) < math.inf]
        assert all(bounds.lower[state] <= attained[state] <= bounds.upper[state] for state in finite)
        assert all(bounds.q_lower[pair] <= value <= bounds.q_upper[pair] for pair, value in q_values.items())
        proved = [state for state in bounds.policy if bounds.is_action_optimal[state]]
        assert all(q_values[state, bounds.policy[state]] == values[state] for state in proved)
        assert not bounds.is_policy_optimal or all(attained[state] == values[state] for state in finite)
        seen.update(["open"] * (bounds.width > 0) + ["infinite"] * (len(finite) < len(bounds.policy)))
        seen.update(["proved"] * bool(proved) + ["unproved"] * (not bounds.is_policy_optimal))
    assert len(seen) == 4


@pytest.mark.parametrize("discount", [None, "9/10", "0.999999"])
def test_given_policies_and_discounts(discount):
    for seed in range(100):
        model = random_model(seed, 5)
        for policy in (None, random.Random(seed).choice(brute_force.policies(model))):
            exact = exactssp.solve(model, policy=policy, discount=discount)
            bounds = exactssp.enclose(model, discount=discount, policy=policy)
            check(bounds, exact.values)
            assert all(bounds.q_lower[pair] <= q <= bounds.q_upper[pair] for pair, q in exact.q_values.items())


def shaped(model):
    height = {state: 0 if state in model.goals else Fraction(sum(state) ** 2 % 7, 3) for state in model.states}
    rows = [(i, u, j, p, g + height[j] - height[i]) for i, u, j, p, g in model.rows()]
    return exactssp.from_rows(rows, goal=list(model.goals))


GRIDS = {
    "positive": lambda: grid(12),
    "mixed": lambda: grid(12, lambda x, y: -1 if (x % 3, y % 3) == (1, 1) else 3),
    "partly free": lambda: grid(12, lambda x, y: int(x > 5)),
    "partly free, shaped": lambda: shaped(grid(12, lambda x, y: int(x > 5))),
    "all free": lambda: grid(12, lambda x, y: 0),
    "unbounded": lambda: grid(12, lambda x, y: (3 * x + 5 * y) % 4 - 2),
}


@pytest.mark.parametrize("name", GRIDS)
@pytest.mark.parametrize("tolerance", ["1e-9", "1e-40"])
def test_large_cycles_need_no_exact_values(monkeypatch, no_exact_solve, name, tolerance):
    monkeypatch.setattr(estimates, "FEWEST_STATES_TO_ITERATE", 50)
    model = GRIDS[name]()
    bounds = exactssp.enclose(model, tolerance)
    check(bounds, exactssp.solve(model).values, tolerance)
    claim = bounds.certificate["claims"]["enclosure"]
    assert max(map(len, claim["lower"]["values"] + claim["upper"]["values"])) < (45 if tolerance == "1e-9" else 115)


def test_a_policy_that_gets_stuck_in_a_large_model(monkeypatch, no_exact_solve):
    model = grid(12, lambda x, y: int(x > 0))
    policy = {(x, y): "W" if x < 3 else "E" for x, y in model.states if (x, y) != (11, 11)}
    bounds = exactssp.enclose(model, policy=policy)
    check(bounds, exactssp.solve(model, policy=policy).values)
    assert bounds.width > 0


@pytest.mark.parametrize("tolerance", ["1e-9", "1e-40"])
def test_very_rare_exits_need_no_exact_values(monkeypatch, no_exact_solve, tolerance):
    monkeypatch.setattr(estimates, "FEWEST_STATES_TO_ITERATE", 0)
    rng, leak, rows = random.Random(0), Fraction(1, 10**13), []
    for state, action in itertools.product(range(100), "ab"):
        cost = rng.randint(1, 9)
        rows += [(state, action, to, (1 - leak) / 3, cost) for to in rng.sample(range(100), 3)]
        rows.append((state, action, "goal", leak, cost))
    model = exactssp.from_rows(rows)
    check(exactssp.enclose(model, tolerance), exactssp.solve(model).values, tolerance)


def test_where_floats_fail_the_bounds_are_exact():
    rows = [(k, "go", target, "1/2", 1) for k in range(100) for target in (k + 1, 0)]
    bounds = exactssp.enclose(exactssp.from_rows(rows, goal=100))
    assert bounds.lower[0] == bounds.upper[0] == 2**101 - 2
    tiny = Fraction(1, 10**400)
    for seed in range(60):
        model = random_model(seed, costs=(1, -1, 1 + tiny, -1 - tiny, tiny, -tiny, 0, 1 / tiny))
        check(exactssp.enclose(model), brute_force.answers(model)["values"])


def test_a_large_refutation_needs_no_distribution(monkeypatch):
    model = grid(20, lambda x, y: -1 if (x + y) % 5 else 2)
    with monkeypatch.context() as patch:
        patch.setattr(recurrence, "solve_linear", None)
        patch.setattr(recurrence, "evaluate", None)
        result = exactssp.certify(model)
        [cycle], certificate = result.cycles, result.certificate
        assert "negative average cost" in str(result)
        assert exactssp.display.json_data(result)["cycles"][0]["gain"] is None
    assert cycle.is_large
    assert cycle.gain_bounds[0] <= cycle.gain <= cycle.gain_bounds[1] < 0
    assert exactssp.verify(certificate, model).proved["holds"] is False
    assert len(json.dumps(certificate["claims"])) < len(json.dumps(certificate["model"]))


def test_only_proved_digits_are_printed():
    rng = random.Random(0)
    for _ in range(300):
        lower = Fraction(rng.randint(-(10**12), 10**12), 10 ** rng.randint(0, 16))
        upper = lower + Fraction(rng.randint(1, 999), 10 ** rng.randint(0, 14))
        text = proved_digits(lower, upper).removeprefix("≈")
        digits, _, exponent = text.partition("e")
        last_place = Fraction(10) ** (int(exponent or 0) - len(digits.partition(".")[2]))
        assert max(upper - Fraction(text), Fraction(text) - lower) <= last_place / 2


def test_the_command(run, tmp_path):
    status, output, _ = run("enclose", "example:free-loop", "--certificate", tmp_path / "c.json")
    assert (status, "≈5.77777" in output, "policy is optimal" in output) == (0, True, True)
    assert "at most 1e-" in " ".join(run("verify", tmp_path / "c.json", "--model", "example:free-loop")[1].split())
    data = json.loads(run("enclose", "example:free-loop", "--tolerance", "1e-30", "--json")[1])
    assert 0 <= Fraction(52, 9) - Fraction(data["lower"]["depot"]) <= Fraction(data["width"]) < Fraction("1e-29")
    assert run("enclose", "example:paper", "--state", "1")[1].startswith("1: [-")
    assert [run("enclose", "example:paper", "--tolerance", bad)[0] for bad in ("0", "-1", "x")] == [2] * 3
