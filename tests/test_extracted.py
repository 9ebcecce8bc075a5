"""The checker that is extracted from Coq, on its own and against checker.py."""

import copy
import json

import pytest

import exactssp
from exactssp import InputError
from exactssp.certificates import coq, extracted
from tests.agreement import assert_extracted_accepts, assert_extracted_rejects_forgeries, verdict_on
from tests.forgeries import FORGERIES
from tests.models import ending_model, random_model

COVERED_RULES = {
    *("model-law", "no-goal", "trap-closed", "loop-closed", "all-proper-rank", "proper-rank"),
    *("level", "potential-slack", "potential-rank", "goal-value", "policy-rank", "bellman-slack", "policy-slack"),
    *("class-connected", "class-uniform", "class-distribution", "class-invariant", "class-gain", "class-slack"),
    *("cheap-gain", "cheap-rank", "doomed", "policy-safe", "unbounded-gain", "unbounded-rank", "bounded"),
    *("discount", "bound-slack", "reach-ends", "reach-range", "reach-upper", "reach-lower", "reach-rank"),
}


def certificates(seed):
    """Certificates of one claim each, of every kind that is covered and of some others."""
    model = ending_model(seed) if seed % 3 else random_model(seed)
    solution, discounted = exactssp.solve(model), exactssp.solve(model, discount="2/3")
    results = [solution, discounted, exactssp.enclose(model), exactssp.enclose(model, discount="2/3")]
    for discount in (None, "1/2"):
        results += [
            ask(model, discount=discount, policy=discounted.policy) for ask in (exactssp.solve, exactssp.enclose)
        ]
    results += [
        exactssp.reach(model, [model.states[-1]], model.states[1 : 1 + seed % 2], best) for best in (True, False)
    ]
    for certificate in (result.certificate for result in results):
        for name, claim in certificate["claims"].items():
            yield certificate | {"claims": {name: claim}}
    # A given policy that may never end: exactssp writes another claim for it, but the format allows this one.
    for certificate in (results[0].certificate, results[2].certificate):
        [(name, claim)] = [item for item in certificate["claims"].items() if item[0] in ("values", "enclosure")]
        claim = copy.deepcopy(claim)
        claim.get("shared", claim)["given"] = True
        if exactssp.verify(given := certificate | {"claims": {name: claim}}).accepted:
            yield given


def test_it_agrees_with_the_checker_on_certificates_and_random_edits(built):
    covered = [c for seed in range(24) for c in certificates(seed) if "policy_total" not in json.dumps(c["claims"])]
    assert len(assert_extracted_accepts(covered)) == 21


def test_it_rejects_each_forgery_by_the_same_rule(built):
    assert_extracted_rejects_forgeries(COVERED_RULES)


@pytest.mark.parametrize(
    ("key", "entry"),
    [
        *(("successors", entry) for entry in (99, -1, 0.0, 2**64, "0")),
        *(("probabilities", entry) for entry in ("1/0", "-1/-1", "0x1", "1.0", "", "1/1/1", 1)),
        ("action_counts", 2**31 - 1),
    ],
)
def test_it_reads_no_malformed_model(built, key, entry):
    certificate = exactssp.solve(exactssp.example("paper")).certificate
    certificate["model"][key][0] = entry
    assert "cannot read" in verdict_on(certificate).failure


def test_it_reads_no_damaged_file(built):
    text = json.dumps(exactssp.solve(exactssp.example("paper")).certificate)
    repeated = text.replace('"version"', '"claims": {}, "version"')
    for damaged in (*(text[:end] for end in range(0, len(text), 23)), f"{text}]", repeated):
        assert "cannot read" in extracted.run(damaged.encode()).failure


def test_it_catches_what_a_broken_checker_lets_through(built, monkeypatch):
    monkeypatch.setattr("exactssp.checker.check_bellman", lambda *_: None)
    assert exactssp.verify(FORGERIES["bellman-slack"]).accepted
    assert exactssp.verify(FORGERIES["bellman-slack"], extracted=True).rule == "extracted"


def test_a_compressed_file_with_odd_names_on_the_command_line(built, run, tmp_path):
    def moves(n):
        yield '"]\\é', n - 1, 1, -(10**30)
        yield "wait", n, 1, -1

    model, path = exactssp.explore(3000, moves, goal=0, maximize=True), tmp_path / "proof.json.gz"
    exactssp.save_certificate(exactssp.solve(model).certificate, path)
    status, out, _ = run("verify", path, "--extracted")
    assert (status, out.count("extracted from Coq confirms")) == (0, 4)
    assert "attains the values" in json.loads(run("verify", path, "--extracted", "--json")[1])["extracted"][-1]


@pytest.mark.parametrize(("size", "key"), [(100, "distribution"), (150, "potential")])
@pytest.mark.parametrize(("reward", "theorem"), [(1, "attains the values"), (2, "finite or not")])
def test_a_large_cheap_class_in_either_form(built, size, key, reward, theorem):
    def moves(n):
        for step in (1, 3):
            yield "on", (n + step) % size, "1/2", reward if n % 2 else -1
        yield "off", "goal", 1, -5

    certificate = exactssp.solve(exactssp.explore(0, moves, goal="goal", maximize=True)).certificate
    assert key in certificate["claims"]["improper_policies_diverge"]["classes"][0]
    proved = exactssp.verify(certificate, extracted=True).extracted
    assert "is not infinitely bad" in proved[-2]
    assert theorem in proved[-1]


def test_without_the_toolchain_one_message_says_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("PATH", "")
    with pytest.raises(InputError, match=extracted.INSTALL):
        exactssp.verify(exactssp.certify(exactssp.example("paper")).certificate, extracted=True)


def test_no_checker_is_built_on_an_axiom(coq_build, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    files = {
        "All": "Definition check_all := true. Theorem all_sound : False. Admitted.\n",
        "Extract": "Require Extraction.\n",
    }
    monkeypatch.setattr(coq, "sources", lambda _, suffix: files if suffix == ".v" else {})
    with pytest.raises(InputError, match="rests on an axiom"):
        extracted.program()
    assert not list(tmp_path.rglob("checker"))
