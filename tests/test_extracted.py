"""The checker that is extracted from Coq, on its own and against checker.py."""

import copy
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from itertools import product

import psutil
import pytest

import exactssp
from benchmarks.extreme_certificates import SHAPES
from exactssp import InputError, checker
from exactssp.certificates import coq, extracted
from exactssp.certificates.coq_export.exporters import EXPORTERS
from tests.agreement import (
    assert_extracted_accepts,
    assert_extracted_agrees,
    assert_extracted_rejects_forgeries,
    edits_of,
    verdict_on,
)
from tests.forgeries import EXIT, FORGERIES, LURE
from tests.sample_certificates import KINDS, certificates_of


@pytest.mark.parametrize("kind", KINDS)
def test_it_agrees_with_the_checker_on_certificates_and_random_edits(built, kind):
    _, theorem_count = KINDS[kind]
    certificates = certificates_of(kind)
    assert len(assert_extracted_accepts(certificates)) == theorem_count
    assert min(assert_extracted_agrees(edits_of(certificates, 4)).values()) > 20


def test_it_rejects_each_forgery_by_the_same_rule(built):
    assert_extracted_rejects_forgeries(sorted(FORGERIES.keys() - {"model-names"}))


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


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32-be"])
def test_it_reads_the_spellings_of_other_tools(built, tmp_path, encoding):
    model = exactssp.from_rows([('é"\\\t', "go", "goal", 1, "-1/2")])
    text = json.dumps(exactssp.solve(model).certificate | {"source": {"é\t\\": '"'}}, indent=1)
    text = text.replace("/", "\\/").replace("claims", "c\\u006Caims").replace(" 0,", " -0,").replace("\n", "\r\n")
    (path := tmp_path / "proof.json").write_bytes(text.encode(encoding))
    assert exactssp.verify(path, extracted=True).extracted


@pytest.mark.parametrize("key", ["verdic\\u0074", "verdict\\q", "verdict\\u00", "verdict\\u0_74"])
def test_no_second_spelling_of_a_key_hides_a_false_claim(built, key):
    """Most readers of JSON would keep the second verdict."""
    text = json.dumps(exactssp.certify(exactssp.example("free-loop")).certificate)
    forged = text.replace('"verdict": false', f'"verdict": false, "{key}": true')
    assert "cannot read" in extracted.run(forged.encode()).failure


def test_alone_it_gives_no_verdict_on_a_file_that_it_did_not_read(coq_build, tmp_path):
    genuine = json.dumps(exactssp.certify(exactssp.example("paper")).certificate).encode()
    for command in ('"$0" other.json', '"$0" < .'):
        arguments = ["sh", "-c", command, coq_build / "checker"]
        done = subprocess.run(arguments, input=genuine, cwd=tmp_path, capture_output=True, check=False)
        assert (done.returncode, done.stdout[:9], done.stderr) == (2, b"malformed", b"")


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


@pytest.mark.parametrize("shape", SHAPES)
def test_no_recursion_is_as_deep_as_a_certificate_is_large(coq_build, shape):
    """A frame for each of 12,000 states, actions, outcomes, steps or classes would overflow this stack."""
    command = ["sh", "-c", 'ulimit -s 64 && exec "$0"', coq_build / "checker"]
    for certificate in shape(12_000):
        done = subprocess.run(command, input=json.dumps(certificate).encode(), capture_output=True, check=False)
        assert done.stdout.startswith(b"accepted")


def test_values_that_settle_are_confirmed_for_any_number_of_steps(built):
    certificate = exactssp.reach(exactssp.from_rows([("s", "go", "goal", 1, 1)]), "goal", steps=5).certificate
    certificate["claims"]["horizon"]["steps"] = 2 * 10**9
    assert len(exactssp.verify(certificate, extracted=True).extracted) == 1
    with pytest.raises(exactssp.BudgetError, match="at most 100,000 steps"):
        exactssp.verify(certificate, coq=True)


def test_it_runs_beside_the_checker_and_is_stopped_when_that_rejects(built, monkeypatch):
    endless = copy.deepcopy(FORGERIES["horizon-value"])
    endless["claims"]["horizon"] |= {"steps": 2 * 10**9, "start": [9]}
    processes, were_running, start, check = [], [], subprocess.Popen, checker.check
    monkeypatch.setattr(subprocess, "Popen", lambda *args, **kw: processes.append(start(*args, **kw)) or processes[0])
    monkeypatch.setattr(checker, "check", lambda data: were_running.append(processes[0].poll() is None) or check(data))
    assert exactssp.verify(endless, extracted=True).rule == "format"
    assert were_running == [True]
    assert processes[0].returncode < 0


@pytest.mark.parametrize("certificate", [[], {"format": {1}}])
def test_what_is_no_certificate_gets_the_checkers_verdict(built, certificate):
    assert exactssp.verify(certificate, extracted=True) == exactssp.verify(certificate)


def test_the_model_is_still_compared(built):
    paper, trap = exactssp.example("paper"), exactssp.example("trap")
    same, other = (exactssp.verify(exactssp.certify(paper).certificate, m, extracted=True) for m in (paper, trap))
    assert same.same_model
    assert same.extracted
    assert (other.rule, other.extracted) == ("same-model", ())


def test_every_claim_of_the_checker_has_a_reader_and_an_exporter(built):
    kinds = {*checker.CLAIMS.keys() - {"enclosure"}, *(f"enclosure of {name}" for name in checker.ENCLOSABLE)}
    assert EXPORTERS.keys() == kinds
    for kind in kinds:
        name, _, enclosed = kind.partition(" of ")
        assert "cannot read" in verdict_on(EXIT | {"claims": {name: {"of": enclosed}}}).failure
    with pytest.raises(InputError, match="does not cover the claim unknown"):
        verdict_on(EXIT | {"claims": {"unknown": {}}})


def test_without_the_toolchain_one_message_says_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("PATH", "")
    with pytest.raises(InputError, match=extracted.INSTALL):
        exactssp.verify(exactssp.certify(exactssp.example("paper")).certificate, extracted=True)


def test_a_build_that_is_cut_short_leaves_no_file_in_the_cache(coq_build, monkeypatch, tmp_path):
    """The command ends at Ctrl-C without unwinding, so what is there during the build would stay."""

    def interrupt(*_):
        assert not [path for path in tmp_path.rglob("*") if path.is_file()]
        raise KeyboardInterrupt

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(extracted, "_step", interrupt)
    with pytest.raises(KeyboardInterrupt):
        extracted.program()


@pytest.mark.parametrize(
    ("proof", "complaint"),
    [
        ("Theorem all_sound : False. Admitted.", "rests on an axiom"),
        ("Fact a : False. Admitted. Fact all_sound : False. exact a. Qed. Print Assumptions check_all.", "an axiom"),
        ("", "all_sound was not found"),
    ],
)
def test_no_checker_is_built_without_a_whole_proof(coq_build, monkeypatch, tmp_path, proof, complaint):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    files = {
        "All": f"Definition check_all := true. {proof}\n",
        "Later": "Definition check_later := true. Theorem later_sound : True. exact I. Qed.\n",
        "Extract": "Require Extraction.\n",
    }
    monkeypatch.setattr(coq, "sources", lambda _, suffix: files if suffix == ".v" else {})
    with pytest.raises(InputError, match=complaint):
        extracted.program()
    assert not list(tmp_path.rglob("checker"))


def test_only_some_claims_go_with_ending(built):
    certificate = exactssp.solve(exactssp.example("paper")).certificate
    certificate |= {"version": 2, "claims": certificate["claims"] | {"ending": {"discount": "1/2"}}}
    assert "do not go with ending" in exactssp.verify(certificate).reason
    assert "do not go with ending" in extracted.run(json.dumps(certificate).encode()).failure


def test_an_interrupted_build_leaves_no_process_behind(coq_build, tmp_path):
    exactssp.save_certificate(exactssp.certify(exactssp.example("paper")).certificate, tmp_path / "c.json")
    (scratch := tmp_path / "scratch").mkdir()
    command = [sys.executable, "-m", "exactssp", "verify", tmp_path / "c.json", "--extracted"]
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache"), "TMPDIR": str(scratch)}
    with subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) as process:
        builders = []
        while not builders:
            assert process.poll() is None
            time.sleep(0.05)
            with suppress(psutil.Error):
                builders = [x for x in psutil.Process(process.pid).children() if x.name() == "coqc"]
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    assert not any(builder.is_running() and builder.status() != psutil.STATUS_ZOMBIE for builder in builders)
