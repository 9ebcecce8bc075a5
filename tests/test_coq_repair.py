"""The claim repair on both routes through Coq, against checker.py."""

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
    edited,
    edits_of,
    verdict_on,
)
from tests.forgeries import FORGERIES, repair, solved, with_model
from tests.models import random_model


def kind_of(claim):
    """Which infinities it has, and which of its sections are missing, infinite or finite."""
    step_costs = (claim[key] and "inf" in claim[key]["step_cost"] for key in ("least", "greatest"))
    return frozenset({"inf", "-inf"}.intersection(claim["values"]["values"])), *step_costs, claim["merged"] is None


@cache
def repairs_by_kind():
    kinds = {}
    for seed in range(200):
        costs = (0, 0, 0, 1, 3, -1) if seed % 2 else (0, 1, 2, 5, -1)
        certificate = exactssp.repair(random_model(seed, costs=costs)).certificate
        claim = certificate["claims"]["repair"]
        kinds.setdefault(kind_of(claim), []).append(certificate | {"claims": {"repair": claim}})
    return kinds


def repairs(of_each_kind):
    return [certificate for found in repairs_by_kind().values() for certificate in found[:of_each_kind]]


def nudged(certificate, rng):
    """A copy with a step cost that is moved by little, or made infinite."""
    forged = copy.deepcopy(certificate)
    key, infinity = rng.choice([("least", "-inf"), ("greatest", "inf")])
    section = forged["claims"]["repair"][key]
    if section and section["step_cost"] != infinity:
        near = (Fraction(section["step_cost"]) + Fraction(sign, 10**20) for sign in (-1, 1))
        section["step_cost"] = str(rng.choice([*near, infinity]))
    return forged


def edited_beside_the_merged_certificate(certificate, rng):
    """Of that certificate, a proof inside Coq reads only what its theorem needs."""
    forged = edited(certificate, rng)
    if merged := forged["claims"]["repair"]["merged"]:
        merged["certificate"] = certificate["claims"]["repair"]["merged"]["certificate"]
    return forged


def test_the_extracted_checker_accepts_repairs_of_every_kind(built):
    assert len(repairs_by_kind()) >= 14
    stored = json.loads((Path(__file__).parent / "stored" / "repair-2.json").read_text())
    proved = assert_extracted_accepts([*repairs(4), stored])
    assert all(any(word in words for words in proved) for word in ("the least", "the greatest", "merged"))


def test_the_extracted_checker_agrees_on_edits(built):
    counts = assert_extracted_agrees([*edits_of(repairs(3), 14), *edits_of(repairs(3), 3, edit=nudged)])
    assert min(counts[True], counts[False]) > 150


def test_coq_agrees_on_certificates_and_edits(built):
    genuine = repairs(1)[::2]
    edits = edits_of(genuine, 1, edit=edited_beside_the_merged_certificate)
    proved = assert_coq_agrees([*genuine, *edits])
    assert proved >= assert_extracted_accepts(repairs(1))


def test_a_merged_model_must_be_solved_in_the_same_direction(built):
    inner = solved("s go goal 1 2")
    given = copy.deepcopy(inner)
    given["claims"]["values"]["given"] = True
    turned = with_model(inner, maximize=True)
    genuine, *forged = (repair(merged={"certificate": certificate}) for certificate in (inner, given, turned))
    assert verdict_on(genuine).failure is None
    for certificate in forged:
        assert exactssp.verify(certificate).rule == "merged-assumption"
        assert "rule merged-assumption" in verdict_on(certificate).failure
    assert_coq_agrees([genuine, *forged])


@pytest.mark.parametrize("route", ["coq", "extracted"])
def test_each_route_proves_a_repair_and_catches_what_a_broken_checker_lets_through(built, monkeypatch, route):
    certificate = exactssp.repair(exactssp.example("free-loop")).certificate
    assert "merged" in getattr(exactssp.verify(certificate, **{route: True}), route)[-1]
    monkeypatch.setattr("exactssp.checker.check_least_step_cost", lambda *_: "1")
    assert exactssp.verify(FORGERIES["step-cost-needed"]).accepted
    assert exactssp.verify(FORGERIES["step-cost-needed"], **{route: True}).rule == route
