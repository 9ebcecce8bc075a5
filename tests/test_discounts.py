"""With a discount, `certify`, `margin` and `replay` are about the model in which every step may end."""

import json
import math
import pickle
from fractions import Fraction

import pytest

import exactssp
from tests.models import ending_model, random_model
from tests.test_replay import NOISY

ENDLESS = exactssp.from_rows(
    [("a", "stay", "a", 1, 0), ("a", "go", "b", "1/3", -1), ("a", "go", "a", "2/3", 2), ("b", "go", "a", 1, -3)]
)


def written_out(model, discount):
    rows = [(i, u, j, discount * p, g) for i, u, j, p, g in model.rows()]
    rows += [(i, u, model.goals[0], (1 - discount) * p, g) for i, u, _, p, g in model.rows()]
    return exactssp.from_rows(rows, goal=list(model.goals), maximize=model.maximize)


@pytest.mark.parametrize("seed", range(16))
def test_answers_are_those_of_the_model_written_out(seed):
    model, discount = random_model(seed, 4) if seed else ENDLESS, Fraction(1 + seed % 9, 10)
    found, expected = exactssp.margin(model, discount=discount), exactssp.margin(written_out(model, discount))
    assert found.assumption.holds
    assert found.assumption.all_policies_proper
    assert (found.model, found.discount, found.lower, found.upper) == (model, discount, expected.lower, expected.upper)
    delta = min(found.lower, 1) / Fraction(2)
    assert dict(found.extended(delta).q_values) == dict(expected.extended(delta).q_values)
    assert exactssp.solve(found.assumption.ssp).values == exactssp.solve(model, discount=discount).values
    for result in (found, pickle.loads(pickle.dumps(found.assumption))):
        verdict = exactssp.verify(result.certificate, model)
        assert verdict.proved["holds"]
        assert f"at discount {discount}" in verdict.claim
        assert f"at discount {discount}" in repr(result)


@pytest.mark.parametrize("model", [ENDLESS, NOISY, random_model(3, 4)])
def test_at_the_discount_0_only_the_first_cost_counts(model, tmp_path):
    found, costs = exactssp.margin(model, discount=0), exactssp.solve(model, discount=0).q_values
    assert (found.discount, found.lower, found.assumption.all_policies_proper) == (0, math.inf, True)
    assert dict(exactssp.solve(found.assumption.ssp).q_values) == dict(costs)
    assert "at discount 0" in exactssp.verify(found.certificate, model).claim
    for intervals in (False, True):
        run = exactssp.replay(model, steps=200, q0=7, delay=1, discount=0, intervals=intervals)
        assert not run.is_violated
        assert run.t0 is not None
    exactssp.save_trace(run.trace, path := tmp_path / "trace.jsonl")
    paid = {}
    for [update] in run.trace:
        paid.setdefault(model.pair_name(update.pair), []).append(model.sign * update.cost)
    learned = exactssp.replay(model, path).q_values
    assert all(learned[pair] * len(each) == sum(each) for pair, each in paid.items())
    assert exactssp.replay(model, discount=0, schedule="episodic").discount == 0


def test_a_certificate_at_the_discount_0_proves_nothing_at_another():
    certificate = exactssp.margin(ENDLESS, discount=0).certificate
    claims = certificate["claims"] | {"ending": {"discount": "1/2"}}
    assert not exactssp.verify(certificate | {"claims": claims}).accepted


def test_a_certificate_proves_nothing_at_another_discount_or_without_one():
    certificate = exactssp.margin(exactssp.example("free-loop"), discount="9/10").certificate
    claims = certificate["claims"]
    for discount, rule in (("99/100", "margin-delta0"), ("1", "discount"), ("-1/2", "discount")):
        assert exactssp.verify(certificate | {"claims": claims | {"ending": {"discount": discount}}}).rule == rule
    assert not exactssp.verify(
        certificate | {"claims": {"all_policies_proper": claims["all_policies_proper"]}}
    ).accepted
    assert exactssp.verify(certificate | {"version": 1}).rule == "format"
    assert exactssp.verify(certificate | {"claims": claims | {"values": {}}}).rule == "format"


@pytest.mark.parametrize("model", [ENDLESS, NOISY, ending_model(1)])
def test_the_whole_proof_runs_with_a_discount(model):
    run = exactssp.replay(model, steps=700, seed=2, delay=2, discount="1/2", window=15)
    assert run.optimal == exactssp.solve(model, discount="1/2").q_values
    assert not run.is_violated
    assert run.checks["lemma-3.3"].held == (0 if run.t0 is None else 15)
    run = exactssp.replay(model, discount="1/2")
    assert not run.is_violated
    assert run.bounds is not None


def test_the_chain_ends_with_the_probability_that_the_discount_leaves():
    run = exactssp.replay(exactssp.example("paper"), steps=60, discount="3/4")
    chain = run.chain(40, "1", "move")
    assert dict(chain.transitions(0, "1", "move")) == {"2": Fraction(3, 4), "goal": Fraction(1, 4)}
    assert chain.total_cost == run.at(40).q_tilde["1", "move"]
    assert all(check.held and not check.violated for check in run.checks.values())


def test_a_discount_does_not_excuse_an_impossible_end():
    update = {"state": "1", "action": "move", "stepsize": "1/20", "next": "goal", "cost": 0}
    assert exactssp.replay(exactssp.example("paper"), [update], discount="1/2").checks["eq-3.11"].violated


def test_a_trace_keeps_its_discount(tmp_path):
    plain, path = exactssp.sample(NOISY, 50), tmp_path / "trace.jsonl"
    expected = exactssp.replay(NOISY, steps=50, discount=0.99)
    exactssp.save_trace(exactssp.replay(NOISY, plain, discount="99/100").trace, path)
    assert exactssp.replay(NOISY, path).q_values == expected.q_values != exactssp.replay(NOISY, plain).q_values
    assert exactssp.replay(NOISY, path, discount="1/2").discount == Fraction(1, 2)
    assert exactssp.replay(NOISY, path, discount=1).discount is None
    exactssp.save_trace(plain, path)
    assert json.loads(path.read_text().splitlines()[0])["version"] == 1


def test_the_episodic_agent_learns_with_the_discount():
    model = exactssp.from_rows([("s", "now", "goal", 1, -1), ("s", "wait", "t", 1, 0), ("t", "go", "goal", 1, -3)])
    for discount, favourite in ((None, 1), ("1/10", 0)):
        trace = exactssp.sample(model, 600, schedule="episodic", start="s", epsilon="1/3", discount=discount)
        pairs = [update.pair for [update] in trace]
        assert pairs.count(favourite) > 2 * pairs.count(1 - favourite)


@pytest.mark.parametrize("command", ["certify", "margin", "replay"])
def test_the_commands(command, run):
    status, out, _ = run(command, "example:free-loop", "--discount", "0.5", "--json")
    assert (status, json.loads(out)["discount"], json.loads(out)["holds"]) == (0, "1/2", True)
    assert "discount" not in run(command, "example:free-loop", "--discount", "1", "--json")[1]
    for bad in ("2", "-0.1", "x"):
        status, _, err = run(command, "example:free-loop", "--discount", bad)
        assert (status, "discount" in err) == (2, True)
