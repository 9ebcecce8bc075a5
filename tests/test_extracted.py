"""The checker that is extracted from Coq, on its own and against checker.py."""

import json
from itertools import product

import pytest

import exactssp
from exactssp import InputError
from exactssp.certificates import coq, extracted
from tests.agreement import (
    assert_extracted_accepts,
    assert_extracted_agrees,
    assert_extracted_rejects_forgeries,
    edits_of,
    verdict_on,
)
from tests.forgeries import FORGERIES, LURE
from tests.sample_certificates import KINDS


@pytest.mark.parametrize("kind", KINDS)
def test_it_agrees_with_the_checker_on_certificates_and_random_edits(built, kind):
    samples, theorem_count = KINDS[kind]
    certificates = [certificate for seed in range(24) for certificate in samples(seed)]
    assert len(assert_extracted_accepts(certificates)) == theorem_count
    assert min(assert_extracted_agrees(edits_of(certificates, 4)).values()) > 20


def test_it_rejects_each_forgery_by_the_same_rule(built):
    assert_extracted_rejects_forgeries([rule for rule in FORGERIES if not rule.startswith(("model-names", "total-"))])


def test_bounds_that_are_infinite_at_different_states_are_accepted_by_neither(built):
    """The rules fix where each side is infinite, so no other pattern passes, whatever the finite numbers."""
    model = exactssp.from_rows([row.split() for row in f"{LURE}; t in u 1 0; d stay d 1 0".split(";")])
    enclosure = exactssp.enclose(model).certificate
    claim = enclosure["claims"]["enclosure"]
    shared = {key: part for key, part in claim["shared"].items() if key != "given"}
    rewards = []
    for texts in product(["inf", "-inf", "-9"], repeat=4):
        other = [*texts, "0"]
        for lower, upper in ((other, claim["upper"]["values"]), (claim["lower"]["values"], other)):
            reward = {"target": [4], "start": [0], "lower": lower, "upper": upper, "shared": shared}
            rewards.append(enclosure | {"claims": {"reward": reward}})
    assert assert_extracted_agrees(rewards) == {True: 2, False: 160}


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
