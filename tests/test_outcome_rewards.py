"""Bounds on rewards of which Storm keeps only the mean, against a recursion over all runs of random models."""

import itertools
import json
import math
import random
from fractions import Fraction

import pytest

import exactssp

TOP = 3
LAWS = [[1], [0.5, 0.5], [0.1, 0.9], [0.25, 0, 0.75]]
REWARDS = [
    ("r", lambda r, q, a: r or 0),
    ("late", lambda r, q, a: a if q is None else 0),
    (
        {"op": "+", "left": "r", "right": {"op": "*", "left": 0.5, "right": "q"}},
        lambda r, q, a: (r or 0) + (q or 0) / 2,
    ),
]
"""Each with its amount, from the pay of the two automata, or None if one did not move, and the first one's level."""


def random_edges(rng):
    """Each edge as its level, whether both automata take it together, and its outcomes: chance, new level and pay."""
    return [
        (level, rng.random() < 0.4, [(p, rng.randint(level + 1, TOP), rng.randint(0, 2)) for p in rng.choice(LAWS)])
        for level in (0, 0, 1, 1, 2)
    ]


def automaton(edges, variable, reward):
    def destination(chance, level, pay, is_joint):
        assignments = [{"ref": variable, "value": level}, {"ref": reward, "value": pay}]
        assignments += [{"ref": "late", "value": "a", "index": 1}] if variable == "a" and not is_joint else []
        return {"location": "l", "probability": {"exp": chance}, "assignments": assignments}

    def edge(level, is_joint, outcomes):
        guard = {"exp": {"op": "=", "left": variable, "right": level}}
        destinations = [destination(*outcome, is_joint) for outcome in outcomes]
        return {"location": "l", "guard": guard, "destinations": destinations} | ({"action": "s"} if is_joint else {})

    edges = list(itertools.starmap(edge, edges))
    return {"name": f"of_{variable}", "locations": [{"name": "l"}], "initial-locations": ["l"], "edges": edges}


def document(kind, first, second, asked):
    def query(direction, reward, bound):
        bounds = [{"exp": reward, "accumulate": ["steps"], "bounds": {"upper": bound}}]
        path = {"op": "U", "left": True, "right": {"op": "=", "left": "a", "right": TOP}, "reward-bounds": bounds}
        values = {"op": f"P{direction.__name__}", "exp": path}
        return {"op": "filter", "fun": "values", "states": {"op": "initial"}, "values": values}

    level = {"kind": "bounded", "base": "int", "lower-bound": 0, "upper-bound": TOP}
    return {
        "jani-version": 1,
        "name": "random",
        "type": kind,
        "actions": [{"name": "s"}],
        "variables": [{"name": name, "type": level, "initial-value": 0} for name in "ab"]
        + [{"name": name, "type": "real", "transient": True, "initial-value": 0} for name in ("r", "q", "late")],
        "automata": [automaton(first, "a", "r"), automaton(second, "b", "q")],
        "system": {
            "elements": [{"automaton": "of_a"}, {"automaton": "of_b"}],
            "syncs": [{"synchronise": ["s", "s"], "result": "s"}],
        },
        "properties": [
            {"name": str(k), "expression": query(pick, reward, bound)}
            for k, (pick, (reward, _), bound) in enumerate(asked)
        ],
    }


def chance_within(first, second, pick, amount, left, a=0, b=0):
    if left < 0 or a == TOP:
        return Fraction(left >= 0)

    def enabled(edges, level, is_joint):
        return [outcomes for *key, outcomes in edges if key == [level, is_joint]]

    choices = [
        *itertools.product(enabled(first, a, False), [[(1, b, None)]]),
        *itertools.product([[(1, a, None)]], enabled(second, b, False)),
        *itertools.product(enabled(first, a, True), enabled(second, b, True)),
    ]
    values = [
        sum(
            Fraction(str(p))
            * Fraction(str(other))
            * chance_within(first, second, pick, amount, left - amount(r, q, x), x, y)
            for (p, x, r), (other, y, q) in itertools.product(*choice)
        )
        for choice in choices
    ]
    return pick(values) if values else 0


def mean(values):
    return sum(values) / len(values)


@pytest.mark.parametrize("kind", ["mdp", "dtmc"])
def test_jani_bounds_agree_with_a_recursion(write, kind):
    strictly_between = 0
    for seed in range(10):
        rng = random.Random(seed)
        first, second = random_edges(rng), random_edges(rng)
        asked = [(rng.choice([min, max]), reward, rng.randint(1, 4)) for reward in REWARDS]
        answers = exactssp.check(write("m.jani", json.dumps(document(kind, first, second, asked))))
        for answer, (pick, (_, amount), bound) in zip(answers.values(), asked, strict=True):
            assert answer.value == chance_within(first, second, pick if kind == "mdp" else mean, amount, bound), seed
            assert exactssp.verify(answer.certificate, answers.model).accepted
            assert set(answer.model.valuation(0)) <= {"a", "b", "r", "q", "late"}
            strictly_between += 0 < answer.value < 1
    assert strictly_between >= 5


def test_overlapping_commands_of_a_chain_agree_with_the_binomial_law(write):
    chain = """// not an mdp
    probabilistic const int n; label "end" = x=n;
    module m x:[0..n]; [dear] x<n -> (x'=x+1); [free] x<n -> (x'=x+1); [] x<n -> 0.5 : true + 0.5 : (x'=x+1); endmodule
    rewards "fee" [dear] true : 1; endrewards"""
    properties = [f'P=? [F^{{rew{{"fee"}}<={most}}} "end"]' for most in range(5)]
    answers = exactssp.check(write("m.pm", chain), properties, constants={"n": 4})
    dear = Fraction(2, 5)
    chances = (math.comb(4, k) * dear**k * (1 - dear) ** (4 - k) for k in range(5))
    assert [answer.value for answer in answers.values()] == list(itertools.accumulate(chances))


def test_a_reward_that_storm_loses_is_refused(write):
    joint = [(0, True, [(1, TOP, 1)])]
    data = document("mdp", joint, joint, [(max, reward, 0) for reward in REWARDS])
    data["automata"][0]["edges"][0]["destinations"][0]["assignments"][1]["index"] = 1
    answers = exactssp.check(path := write("m.jani", json.dumps(data)))
    assert ["Storm loses the reward" in str(answer.error) for answer in answers.values()] == [True, False, True]
    with pytest.raises(exactssp.InputError, match="Storm loses the reward 'r'"):
        exactssp.load(path, cost="r", goal=f"a={TOP}")
    assert exactssp.check(path, f'R{{"q"}}max=? [F a={TOP}]').value == 1


def test_a_deadlock_earns_its_state_reward_as_if_it_had_a_loop(write):
    text = """dtmc const double rent = 1/3; formula is_stuck = x>0;
    module m x:[0..2]; [a] x=0 -> 0.25 : (x'=1) + 0.75 : (x'=2); [b] x=0 -> true; LOOP endmodule
    rewards [a] true : 2; is_stuck : x=1 ? rent : 2; x<2 : 1/(2-x); endrewards
    rewards "fare" [a] true : 1; x=1 : 1; endrewards"""
    properties = ["R=? [C<=6]", 'R{"fare"}=? [C<=4]', 'P=? [F^{rew{"fare"}>=3} x>0]', 'P=? [F^{rew{"fare"}<=1} x>0]']
    stuck = exactssp.check(write("stuck.pm", text.replace("LOOP", "")), properties)
    looping = exactssp.check(write("looping.pm", text.replace("LOOP", "[] x>0 -> true;")), properties)
    assert [answer.value for answer in stuck.values()] == [answer.value for answer in looping.values()]
    assert [answer.value for answer in stuck.values()][2:] == [Fraction(1, 4), 1]
    assert all(exactssp.verify(answer.certificate, stuck.model).accepted for answer in stuck.values())
