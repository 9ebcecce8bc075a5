"""`reach`, and the measures behind `check`, against enumeration and plain recursion."""

import json
import math
import random
from collections import Counter
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import exactssp
from exactssp import checker
from exactssp.core import limits
from exactssp.solvers import reachability
from tests import brute_force_runs as truth
from tests.models import grid, number, random_model
from tests.test_checker import model_in, mutate

FAULTS = Path(__file__).with_name("faults")
DIRECTIONS = [("max", max), ("min", min)]


def random_question(seed, most_states=5, **options):
    rng, model = random.Random(seed), random_model(seed, most_states, **options)
    target, avoid = ({state for state in model.states if rng.random() < share} for share in (0.3, 0.15))
    return model, target, avoid


def condition(states):
    return "(" + " | ".join(["false", *(f'"{state}"' for state in states)]) + ")"


def at_every_state(model, text, **options):
    texts = {state: f'filter(state, {text}, "{state}")' for state in model.states}
    answers = exactssp.check(model, list(texts.values()), **options)
    for answer in answers.values():
        assert exactssp.verify(answer.certificate, model).accepted
    return {state: answers[own] for state, own in texts.items()}


def assert_agrees(model, text, expected):
    assert {state: answer.value for state, answer in at_every_state(model, text).items()} == expected
    for state, answer in at_every_state(model, text, tolerance="1e-12").items():
        assert answer.lower <= expected[state] <= answer.upper
        assert answer.lower == answer.upper or answer.upper - answer.lower <= abs(expected[state]) / 10**12


@pytest.mark.parametrize(("name", "best"), DIRECTIONS)
def test_probabilities_agree_with_enumeration(name, best):
    seen = Counter()
    for seed in range(300):
        model, target, avoid = random_question(seed)
        expected = truth.chances(model, target, avoid, best)
        exact, bounds = (exactssp.reach(model, target, avoid, name == "max", tolerance=t) for t in (None, "1e-30"))
        assert dict(exact.values) == expected == truth.policy_chances(model, exact.policy, target, avoid)
        attained = truth.policy_chances(model, bounds.policy, target, avoid)
        for state, chance in expected.items():
            assert 0 <= bounds.lower[state] <= min(chance, attained[state]) <= max(chance, attained[state])
            assert (
                max(chance, attained[state]) <= bounds.upper[state] <= min(bounds.lower[state] + Fraction("1e-30"), 1)
            )
        assert all(exactssp.verify(result.certificate, model).accepted for result in (exact, bounds))
        waits = {s for s in model.states for a in model.actions(s) if {o.next for o in model.outcomes(s, a)} == {s}}
        seen.update(inside=bool(waits & target), outside=bool(waits - target), open=bounds.width > 0)
    assert min(seen.values()) > 5


@pytest.mark.parametrize(("name", "best"), DIRECTIONS)
def test_a_step_limit_agrees_with_recursion(name, best):
    for seed in range(120):
        (model, target, avoid), steps = random_question(seed), seed % 7
        expected = truth.chances_within(model, target, avoid, best, 0, steps)
        exact, bounds = (exactssp.reach(model, target, avoid, name == "max", steps, t) for t in (None, "1/1000"))
        assert dict(exact.values) == expected
        for result in (exact, bounds):
            attained = {state: int(state in target) for state in model.states}
            for left in range(1, steps + 1):
                moves = {
                    s: model.outcomes(s, a) for s, a in result.policy_with(left).items() if s not in target | avoid
                }
                attained |= {
                    s: sum(o.probability * attained[o.next] for o in outcomes) for s, outcomes in moves.items()
                }
            for state in model.states:
                assert result.lower[state] <= min(attained[state], expected[state])
                assert max(attained[state], expected[state]) <= result.upper[state]
            assert result.width <= Fraction(1, 1000)
            assert exactssp.verify(result.certificate, model).accepted


@pytest.mark.parametrize(("name", "best"), DIRECTIONS)
def test_rewards_have_prisms_meaning(name, best):
    for seed in range(50):
        model, target, _ = random_question(seed, 4, costs=(0, 0, 1, 2, 5), maximize=False)
        expected = truth.rewards(model, target, best)
        assert_agrees(model, f"R{name}=? [F {condition(target)}]", expected)
        answer = exactssp.check(model, f"filter(max, R{name}=? [F {condition(target)}])")
        assert truth.policy_rewards(model, next(iter(answer.values())).policy, target) == expected
        assert_agrees(model, f"R{name}=? [C<={seed % 5}]", truth.totals_of_steps(model, seed % 5, best))


@pytest.mark.parametrize(("name", "best"), DIRECTIONS)
def test_bounds_agree_with_recursion(name, best):
    for seed in range(30):
        model, target, avoid = random_question(seed, 4, costs=(Fraction(1, 2), 1, Fraction(3, 2)), maximize=False)
        least, most, until = seed % 3, seed % 5, f"!{condition(avoid)} U{{}} {condition(target)}"
        expected = truth.chances_within(model, target, avoid, best, least, most)
        assert_agrees(model, f"P{name}=? [{until.format(f'[{least},{most}]')}]", expected)
        # A goal spends nothing, so there the recursion needs a stop.
        expected = truth.chances_within(model, target, avoid | {"goal"}, best, least, most, lambda cost: cost)
        reward = f'^{{rew{{"{model.reward_models[0]}"}}[{least},{most}]}}'
        assert_agrees(model, f"P{name}=? [{until.format(reward)}]", expected)


def test_globally_is_the_complement_in_the_other_direction():
    for seed in range(25):
        model, target, _ = random_question(seed, 4)
        expected = {state: 1 - chance for state, chance in truth.chances(model, target, (), max).items()}
        assert_agrees(model, f"Pmin=? [G !{condition(target)}]", expected)


def assert_true(certificate, proved):
    model, [(name, claim)] = model_in(certificate), certificate["claims"].items()
    best = max if claim.get("greatest", model.maximize) else min
    target, avoid = set(claim["target"] or ()), set(claim.get("avoid", ()))
    if name == "reward":
        expected = truth.rewards(model, target, best)
    elif claim["target"] is None:
        expected = truth.totals_of_steps(model, claim["steps"], best)
    elif name == "horizon":
        expected = truth.chances_within(model, target, avoid, best, 0, claim["steps"])
    elif (counter := claim["counter"]) is None:
        expected = truth.chances(model, target, avoid, best)
    elif counter["most"] is None or counter["unit"] is not None:
        return
    else:
        expected = truth.chances_within(model, target, avoid, best, counter["least"], counter["most"])
    for state in claim["start"]:
        assert number(proved["runs"]["least"]) <= expected[state] <= number(proved["runs"]["most"])
    if name != "reach" or claim["counter"] is None:
        bounds = zip(claim["lower"], claim["upper"] or claim["lower"], strict=True)
        assert all(number(low) <= expected[state] <= number(high) for state, (low, high) in enumerate(bounds))


def test_random_edits_never_prove_a_false_claim():
    accepted = Counter()
    for seed in range(60):
        rng, (model, target, avoid) = random.Random(seed), random_question(seed, 3, costs=(0, 1, 2), maximize=False)
        name, goal = rng.choice(["min", "max"]), condition(target)
        paths = [f"!{condition(avoid)} U{bound} {goal}" for bound in ("", "<=3", "[1,2]")]
        texts = [*(f"P{name}=? [{path}]" for path in paths), f"R{name}=? [F {goal}]", f"R{name}=? [C<=2]"]
        answers = exactssp.check(model, [f"filter(max, {text})" for text in texts], tolerance=rng.choice([None, "1/4"]))
        for genuine in (json.dumps(answer.certificate) for answer in answers.values()):
            for _ in range(25):
                certificate = json.loads(genuine)
                for _ in range(rng.choice([1, 1, 2])):
                    mutate(certificate, rng)
                if '"-' in json.dumps(certificate["model"]):  # PRISM's rewards are never negative
                    continue
                if json.dumps(certificate) != genuine and (verdict := exactssp.verify(certificate)).accepted:
                    accepted.update(certificate["claims"].keys())
                    assert_true(certificate, verdict.proved)
    assert min(accepted[name] for name in checker.ABOUT_RUNS) > 50


def test_one_free_wait_makes_the_least_probability_0():
    model = exactssp.from_rows([("s", "wait", "s", 1, 0), ("s", "go", "goal", 1, 0)])
    least = exactssp.reach(model, "goal", maximize=False)
    assert (least.values["s"], least.policy["s"], exactssp.reach(model, "goal").policy["s"]) == (0, "wait", "go")


def test_an_episode_reaches_the_state_at_which_it_ends():
    lake = exactssp.from_gymnasium("FrozenLake-v1")
    holes = [5, 7, 11, 12]
    for result in (exactssp.reach(lake, 15), exactssp.reach(lake, "goal", avoid=holes)):
        assert result.values[0] == Fraction(14, 17)
        assert exactssp.verify(result.certificate, lake).accepted
    assert exactssp.reach(lake, holes, maximize=False).values[0] == 0
    assert exactssp.reach(lake, "goal").values[0] == 1


def test_models_without_costs(write):
    for path in (FAULTS / "no-rewards.drn", FAULTS / "no-rewards.prism"):
        model = exactssp.load(path)
        result = exactssp.reach(model, "goal")
        assert [result.values[state] for state in model.initial] == [1]
        assert exactssp.verify(result.certificate, model).accepted
        for ask in (exactssp.solve, exactssp.certify, lambda model: exactssp.solve(model, discount="1/2")):
            with pytest.raises(exactssp.InputError, match="no rewards"):
                ask(model)
        with pytest.raises(exactssp.InputError, match="retarget"):
            exactssp.solve(result.model, discount="1/2")
    table = write("m.csv", "state,action,next,probability\ns,a,goal,1/3\ns,a,t,2/3\nt,a,t,1")
    assert exactssp.reach(table, "goal").values["s"] == Fraction(1, 3)


def test_a_label_called_goal_does_not_end_a_run_but_a_chosen_goal_does(write):
    text = 'dtmc module m x:[0..2]; [] x<2 -> (x\'=x+1); endmodule label "goal" = x=1; label "far" = x=2;'
    path = write("m.prism", text)
    assert exactssp.reach(exactssp.load(path), "far").values[0] == 1
    assert exactssp.reach(exactssp.load(path), np.array([False, True])).target == (1,)
    assert exactssp.reach(exactssp.load(path, goal="x=1"), "far").values[0] == 0


def test_a_large_cycle_is_enclosed():
    model = grid(45)
    result = exactssp.reach(model, list(model.goals), [(20, y) for y in range(0, 45, 2)], tolerance="1e-9")
    assert 0 < result.width <= Fraction("1e-9")
    assert exactssp.verify(result.certificate, model).accepted
    with pytest.raises(exactssp.InputError, match="lower and upper"):
        _ = result.values


def test_values_that_settle_are_given_for_any_number_of_steps():
    line = exactssp.from_rows([(k, "a", to, "1/2", 1) for k in range(1, 9) for to in (k - 1, "lost")], goal=[0, "lost"])
    result = exactssp.reach(line, 0, steps=10**9)
    assert (result.values[8], exactssp.verify(result.certificate).accepted) == (Fraction(1, 256), True)
    loop = exactssp.from_rows([("s", "a", "s", "1/3", 1), ("s", "a", "goal", "2/3", 1)])
    with pytest.raises(exactssp.BudgetError, match="tolerance"):
        exactssp.reach(loop, "goal", steps=10**9)
    assert math.isclose(exactssp.reach(loop, "goal", steps=10**9, tolerance="1e-9").lower["s"], 1)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"target": "nowhere"}, "target: there is no state 'nowhere'"),
        ({"target": None}, "target"),
        ({"target": "1", "avoid": np.array([True])}, "avoid: a mask needs one entry"),
        ({"target": "1", "steps": -1}, "steps"),
        ({"target": "1", "maximize": "no"}, "maximize"),
        ({"target": "1", "tolerance": 0}, "tolerance"),
    ],
)
def test_bad_arguments(options, words):
    with pytest.raises(exactssp.InputError, match=words):
        exactssp.reach(exactssp.example("paper"), **options)


def test_the_advice_at_a_limit_fits_the_question(monkeypatch):
    def refuse(*_):
        raise limits.too_long("too much")

    walk = exactssp.from_rows([(k, "step", k + d, "1/2", 1) for k in (1, 2, 3) for d in (-1, 1)], goal=[0, 4])
    monkeypatch.setattr(reachability, "solve_problem", refuse)
    monkeypatch.setattr(reachability, "enclose_problem", refuse)
    with pytest.raises(exactssp.BudgetError, match=r"^too much; .*, give a tolerance$"):
        exactssp.reach(walk, 4)
    with pytest.raises(exactssp.BudgetError, match=r"^too much$"):
        exactssp.reach(walk, 4, tolerance="1e-9")
    assert str(limits.too_long("too much")).endswith("use enclose")
