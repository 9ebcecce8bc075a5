"""The claims margin and ending on both routes through Coq, against checker.py."""

import copy
import json
from fractions import Fraction
from functools import cache
from pathlib import Path

import pytest

import exactssp
from tests.agreement import (
    assert_coq_agrees,
    assert_extracted_accepts,
    assert_extracted_agrees,
    edits_of,
    verdict_on,
)
from tests.forgeries import FORGERIES, about, with_model
from tests.models import ending_model, random_model

STORED = Path(__file__).parent / "stored"


@cache
def margins():
    """First some that a cycle limits, for which costs must be small, and then some that delta0 does."""
    costs = [Fraction(cost, 30) for cost in (-1, 1, 2, 3, 5)]
    found = [exactssp.margin(ending_model(seed, most_states=5, costs=costs)).certificate for seed in range(30)]
    limited = [certificate for certificate in found if certificate["claims"]["margin"]["limit"]]
    return [*limited, *[certificate for certificate in found if certificate not in limited][:8]]


@cache
def endings():
    discounts = ["0", "1/2", "9/10"]
    return [exactssp.margin(random_model(seed), discount=discounts[seed % 3]).certificate for seed in range(12)]


def with_margin(certificate, **entries):
    edited = copy.deepcopy(certificate)
    edited["claims"]["margin"].update(entries)
    return edited


def nudged(certificate, rng):
    """A copy with bounds that are moved by little, which tries the worst slacks where they change sign."""
    claim, step = certificate["claims"]["margin"], Fraction(rng.choice([-1, 1]), 10 ** rng.choice([1, 6, 12, 30]))
    keys = rng.choice([["lower"], ["upper"], ["lower", "upper"], ["delta0", "lower", "upper"]])
    return with_margin(certificate, **{key: str(Fraction(claim[key]) + step) for key in keys if claim[key] != "inf"})


def test_the_extracted_checker_accepts_margins_and_endings(built):
    stored = [json.loads((STORED / name).read_text()) for name in ("margin-1.json", "ending-2.json")]
    assert len(assert_extracted_accepts([*margins(), *endings(), *stored])) == 6


@pytest.mark.parametrize("certificates", [margins, endings])
def test_the_extracted_checker_agrees_on_edits(built, certificates):
    counts = assert_extracted_agrees([*edits_of(certificates(), 15), *edits_of(certificates(), 6, edit=nudged)])
    assert min(counts[True], counts[False]) > 40


def test_coq_agrees_on_certificates_and_edits(built):
    genuine = [*margins()[:2], margins()[-1], *endings()[:2]]
    edits = [*edits_of(genuine[1::2], 1), *edits_of(genuine[::2], 1, edit=nudged)]
    unread = with_margin(endings()[0], potential=[None, "x"])
    assert len(assert_coq_agrees([*genuine, *edits, unread])) == 6


def test_outcomes_with_one_successor_add_up_and_so_do_goals(built):
    claim = {"level": [1, 0, 0], "potential": None, "limit": None}
    text = "s go s 1/4 1; s go t 1/8 1; s go s 3/8 2; s go goal 1/4 1; t go goal 1 1"
    certificate = about(text, all_policies_proper={"verdict": True, "rank": [1, 0, 0]}, margin=claim)
    model = certificate["model"]
    without_t = {key: model[key][:-1] for key in ("actions", "outcome_counts", "successors", "probabilities", "costs")}
    two_goals = with_model(certificate, action_counts=[1, 0, 0], **without_t)
    tried = {text: with_margin(two_goals, delta0=text, lower=text, upper=text) for text in ("1/8", "1/4", "3/8", "5/8")}
    assert [text for text, certificate in tried.items() if verdict_on(certificate).failure is None] == ["3/8"]
    assert_extracted_agrees(tried.values())
    assert_coq_agrees(tried.values())


@pytest.mark.parametrize("discount", ["1", "-1/2", "3/2"])
def test_an_ending_needs_a_discount_below_one(built, discount):
    forged = copy.deepcopy(endings()[1])
    forged["claims"]["ending"]["discount"] = discount
    assert exactssp.verify(forged).rule == "discount"
    assert "rule discount" in verdict_on(forged).failure


def test_an_ending_hides_no_broken_law(built):
    """At the discount 0 none of the old probabilities is left."""
    certificate = endings()[0]
    forged = with_model(certificate, probabilities=["2"] * len(certificate["model"]["probabilities"]))
    assert "rule model-law" in verdict_on(forged).failure
    assert_coq_agrees([forged])


@pytest.mark.parametrize("route", ["coq", "extracted"])
def test_each_route_proves_a_margin_and_catches_what_a_broken_checker_lets_through(built, monkeypatch, route):
    assert "admissible" in getattr(exactssp.verify(endings()[1], **{route: True}), route)[-1]
    monkeypatch.setattr("exactssp.checker.worst_slack_signs", lambda model, pairs, *_: [0] * len(pairs))
    assert exactssp.verify(FORGERIES["margin-lower"]).accepted
    assert exactssp.verify(FORGERIES["margin-lower"], **{route: True}).rule == route
