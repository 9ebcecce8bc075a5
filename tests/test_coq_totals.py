"""The claim policy_total and its enclosure: both routes through Coq against checker.py."""

import copy
import random
from collections import Counter
from fractions import Fraction
from itertools import combinations
from math import gcd

import pytest

import exactssp
from tests import agreement
from tests.chains import cycling_policy
from tests.forgeries import HALVES, SEESAW, total, waves


def ring(name, costs):
    return [((name, k), "go", (name, (k + 1) % len(costs)), 1, cost) for k, cost in enumerate(costs)]


def mixed_periods(seed):
    """Layered classes, mostly of gain 0, whose periods may be coprime or not, and states that lead to several."""
    rng, rows, recurrent = random.Random(seed), [], []

    def add(state, successors, cost):
        weights = [rng.randint(1, 3) for _ in successors]
        rows.extend(
            (state, "go", j, Fraction(w, sum(weights)), cost(j)) for j, w in zip(successors, weights, strict=True)
        )

    for period in rng.sample([1, 2, 3, 4, 5, 6], rng.randint(2, 4)):
        layers = [[f"{period}.{phase}.{k}" for k in range(rng.choice([1, 1, 2]))] for phase in range(period)]
        height, gain = {state: rng.randint(-3, 3) for layer in layers for state in layer}, rng.choice([0] * 6 + [1, -1])
        for phase, layer in enumerate(layers):
            for state in layer:
                add(state, layers[(phase + 1) % period], {j: gain + height[j] - height[state] for j in height}.get)
        recurrent += height
    for state in range(4):
        add(state, [*rng.sample(recurrent, 3), rng.choice([*range(4), "goal"])], lambda _: rng.randint(-2, 2))
    return exactssp.from_rows(rows, maximize=rng.random() < 0.3), {}


def certificates(chains):
    return [
        ask(model, policy=policy).certificate for model, policy in chains for ask in (exactssp.solve, exactssp.enclose)
    ]


def evidence_of(certificate):
    claims = certificate["claims"]
    return claims["policy_total"] if "policy_total" in claims else claims["enclosure"]["shared"]


def bounds_of(certificate):
    claims = certificate["claims"]
    return (
        [claims["policy_total"]] if "policy_total" in claims else [claims["enclosure"][k] for k in ("lower", "upper")]
    )


def reshaped(certificate, rng):
    """An edit of several entries that fit together, which gets past the first rules and may be right."""
    forged = copy.deepcopy(certificate)
    evidence, bound = evidence_of(forged), rng.choice(bounds_of(forged))
    classes, parts, size = evidence["classes"], evidence["oscillations"], len(evidence["rank"])
    state, edit = rng.randrange(size), rng.randrange(8)
    if edit == 0:  # move the totals of some states, or of all that are in one class
        step = rng.choice([-1, 1, Fraction(1, 2)])
        for i in rng.choice([[state], *(section["states"] for section in classes)]):
            for key in ("values", "potential"):
                bound[key][i] = bound[key][i] if "inf" in bound[key][i] else str(Fraction(bound[key][i]) + step)
    elif edit == 1 and classes:  # list a class again, in another order
        pairs = list(zip(*rng.choice(classes).values(), strict=True))
        rng.shuffle(pairs)
        classes.append({"states": [i for i, _ in pairs], "distribution": [share for _, share in pairs]})
    elif edit == 2 and classes:
        classes.pop(rng.randrange(len(classes)))
    elif edit == 3 and parts:  # write the waves out twice or three times, which can link coprime periods
        part, times = rng.choice(parts), rng.randint(2, 3)
        part["waves"] = [wave * times for wave in part["waves"]]
    elif edit == 4 and parts:
        part = rng.choice(parts)
        part["shift"] = [(shift + 1) % len(part["waves"][0]) for shift in part["shift"]]
    elif edit == 5:
        evidence["rank"] = [0 if rng.random() < 0.8 else rank for rank in evidence["rank"]]
    elif edit == 6:
        evidence["gains"] = [gain if gain == "0" or rng.random() < 0.2 else None for gain in evidence["gains"]]
    else:
        evidence["rank"][state], evidence["descent"][state] = rng.randrange(3), rng.randrange(3)
    return forged


@pytest.fixture(scope="module")
def genuine():
    return certificates(chain(seed) for seed in range(30) for chain in (mixed_periods, cycling_policy))


def test_the_certificates_have_every_feature(genuine):
    seen = Counter()
    for certificate in genuine:
        evidence = evidence_of(certificate)
        periods = [len(part["waves"][0]) for part in evidence["oscillations"]]
        seen["coprime periods"] += any(gcd(*two) == 1 for two in combinations(periods, 2))
        seen["linked periods"] += any(gcd(*two) > 1 for two in combinations(periods, 2))
        seen["not exact"] += None in evidence["gains"]
        seen["both signs"] += {"inf", "-inf"} <= set(bounds_of(certificate)[0]["values"])
        seen["rewards"] += certificate["model"]["maximize"]
    assert min(seen.values()) >= 8, seen


def test_the_extracted_checker_agrees_on_certificates_and_edits(built, genuine):
    assert len(agreement.assert_extracted_accepts(genuine)) == 2
    for edit in (agreement.edited, reshaped):
        verdicts = agreement.assert_extracted_agrees(agreement.edits_of(genuine, 5, edit=edit))
        assert min(verdicts[True], verdicts[False]) > 80, verdicts


def seesaw(*classes, numbers="0 -1 0"):
    """The totals of `SEESAW`, which are right if `HALVES` is among the classes."""
    swing = waves([1, 1, 0], [0, 1, 0], "0 0", "-1/2 1/2")
    return total(SEESAW, numbers, [0, 0, 0], "0 0 0", "1/2 -1/2 0", classes=classes, oscillations=[swing])


def listing(states, shares):
    return {"states": states, "distribution": shares.split()}


SHARED_RULES = {
    "goal-value": seesaw(HALVES, numbers="0 -1 1"),
    "no-goal": seesaw(HALVES, listing([], "")),
    "loop-closed": seesaw(HALVES, listing([0], "1")),
    "class-connected": total("s a s 1 0; u a u 1 0", "0 0 0", [0, 0, 0], "0 0 0", classes=[HALVES]),
    "class-distribution": seesaw(listing([0, 1], "1 1")),
    "class-invariant": seesaw(listing([0, 1], "1/3 2/3")),
}
"""Forgeries of this claim for the rules that it shares with others."""


@pytest.mark.parametrize(("rule", "forged"), SHARED_RULES.items())
def test_the_rules_on_goals_and_classes_apply(built, rule, forged):
    assert exactssp.verify(forged).rule == rule
    assert rule in agreement.verdict_on(forged).failure


def test_coq_proves_certificates_and_agrees_on_edits(built, genuine):
    some = genuine[:4]
    edits = agreement.edits_of(some, 1) + agreement.edits_of(some, 1, edit=reshaped)
    assert len(agreement.assert_coq_agrees([seesaw(HALVES), *some, *edits, *SHARED_RULES.values()])) == 2


def test_coq_catches_what_a_broken_checker_lets_through(built, monkeypatch):
    monkeypatch.setattr("exactssp.checker.check_lower_limits", lambda *_: None)
    too_high = seesaw(HALVES, numbers="1/2 -1/2 0")
    assert exactssp.verify(too_high).accepted
    assert exactssp.verify(too_high, coq=True).rule == "coq"
    assert exactssp.verify(too_high, extracted=True).rule == "extracted"


def test_coprime_periods_are_never_multiplied_out(built):
    primes = [2, 3, 5, 7, 11, 13, 17, 19, 23]
    rows = [row for size in primes for row in ring(size, [-1, 1, *[0] * (size - 2)])]
    rows += [("start", "go", (size, size // 2), Fraction(1, len(primes)), 0) for size in primes]
    certificate = exactssp.solve(exactssp.from_rows(rows), policy={}).certificate
    assert exactssp.verify(certificate, coq=True, extracted=True).accepted


def long_ring(size):
    """The certificate of a ring whose first two steps cost 1 and -1. It has one class and one wave, of that size."""
    states, zeros, share = list(range(size)), ["0"] * size, Fraction(1, size)
    model = {"maximize": False, "states": states, "actions": [0] * size, "successors": [*states[1:], 0]}
    model |= {"action_counts": [1] * size, "outcome_counts": [1] * size}
    model |= {"probabilities": ["1"] * size, "costs": ["1", "-1", *zeros[2:]]}
    potential, wave = [str(share)] * size, [str(-share)] * size
    potential[1], wave[1] = str(share - 1), str(1 - share)
    claim = {"policy": [0] * size, "rank": [0] * size, "descent": [0] * size, "gains": zeros}
    claim |= {"values": ["0", "-1", *zeros[2:]], "potential": potential}
    claim["classes"] = [{"states": states[::-1], "distribution": [str(share)] * size}]
    claim["oscillations"] = [{"waves": [wave], "wave": [0] * size, "shift": states}]
    return seesaw() | {"model": model, "claims": {"policy_total": claim}}


def test_a_long_ring_is_followed_once_and_without_deep_recursion(built):
    assert exactssp.verify(long_ring(50)).accepted
    assert len(agreement.assert_extracted_accepts([long_ring(300_000)])) == 1
