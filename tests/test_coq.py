"""The development itself, and proofs inside Coq about one certificate."""

import json
import re
from pathlib import Path

import pytest

import exactssp
from exactssp.certificates import coq
from exactssp.certificates.coq_export.exporters import script_of
from tests.agreement import assert_coq_agrees, assert_extracted_accepts, edits_of, verdict_on
from tests.forgeries import FORGERIES
from tests.sample_certificates import KINDS, certificates_of


def test_nothing_is_admitted():
    for name, text in coq.sources(".", ".v").items():
        assert not re.search(r"\b(Admitted|admit|Axioms?|Parameters?|Conjecture)\b", text), name


def test_each_check_has_its_theorem_and_no_file_hides_a_trusted_definition():
    names = list(coq.sources(".", ".v"))
    checks = set(coq.declared(r"Definition check_(\w+)", names)) - {"Ending.others_on"}  # that one is a model
    assert checks == set(coq.declared(r"Theorem (\w+)_sound\b[^:]*:\s+accepted \(?check_\1\b", names))
    defined = [name.split(".") for name in coq.declared(r"(?:Definition|Fixpoint|Record|Inductive) (\w+)", names)]
    trusted = [name for file, name in defined if file.startswith("Meaning")]
    assert sorted(name for _, name in defined if name in trusted) == sorted(set(trusted))


def test_each_trusted_property_has_an_example_that_lacks_it():
    texts = coq.sources(".", ".v")
    headers = re.findall(r"(?m)^Definition (\w+)(.*?) :=", texts["Meaning"])
    properties = {name for name, rest in headers if rest.endswith("Prop") or name.startswith("has_")}
    assert len(properties) > 30
    assert properties <= set(re.findall(r"~ (\w+)", texts["Examples"]))


def test_a_script_imports_each_file_once():
    script = script_of(exactssp.repair(exactssp.example("free-loop")).certificate)
    lines = [part for part in script.parts if isinstance(part, str) and part.startswith("\nImport")]
    imported = [name for line in lines for name in re.findall(r" (\w+)", line)]
    assert sorted(imported) == sorted(set(script.files))


def test_the_examples_hold_without_axioms(built):
    names = [name for name in coq.sources(".", ".v") if name.startswith("Examples")]
    in_order = [name for name in coq.with_requirements(names) if name in names]
    questions = coq.ask_for_axioms(coq.declared(r"(?m)^\s*Example (\w+)", names))
    assert coq.run(coq.library([]) + coq.as_modules(in_order) + questions) is None


def test_an_axiom_is_noticed(coq_build):
    assert "False" in coq.run("Axiom a : False. Theorem t : False. exact a. Qed.\n" + coq.ask_for_axioms(["t"]))


@pytest.mark.parametrize("kind", KINDS)
def test_coq_proves_what_the_extracted_checker_does_and_agrees_on_edits(built, kind):
    _, theorem_count = KINDS[kind]
    by_words = {verdict_on(certificate).theorems: certificate for certificate in certificates_of(kind)}
    certificates = list(by_words.values())
    proved = assert_coq_agrees(certificates + edits_of(certificates, 1 + 8 // theorem_count))
    assert proved == {words for theorems in by_words for words in theorems}


def test_coq_rejects_each_forgery_by_the_same_rule(built):
    assert_coq_agrees([], sorted(FORGERIES.keys() - {"model-names"}))


def test_both_routes_prove_the_stored_certificates_in_the_same_words(built):
    stored = [json.loads(path.read_bytes()) for path in sorted(Path(__file__).with_name("stored").glob("*.json"))]
    certificates = [content for content in stored if "claims" in content]
    assert len(certificates) >= 12
    assert assert_coq_agrees(certificates) == assert_extracted_accepts(certificates)


def test_a_large_model_with_odd_names_on_the_command_line(coq_build, run, tmp_path):
    def moves(n):
        yield "*) Axiom", n - 1, "1/2", "1/2" if n % 2 else -3
        yield "*) Axiom", min(n + 1, 600), "1/2", "1/2" if n % 2 else -3
        yield "wait", n, 1, -1

    proof, source = tmp_path / "proof.json", tmp_path / "Proof.v"
    exactssp.save_certificate(exactssp.solve(exactssp.explore(600, moves, goal=0, maximize=True)).certificate, proof)
    status, out, _ = run("verify", proof, "--coq", "--save-coq", source)
    assert (status, out.count("Coq proves")) == (0, 4)
    assert "Axiom" not in source.read_text()
    assert run("verify", proof, "--save-coq", tmp_path / "my-proof.v")[0] == 2


def test_coq_catches_what_a_broken_checker_lets_through(built, monkeypatch):
    monkeypatch.setattr("exactssp.checker.check_bellman", lambda *_: None)
    assert exactssp.verify(FORGERIES["bellman-slack"]).accepted
    assert exactssp.verify(FORGERIES["bellman-slack"], coq=True).rule == "coq"


def test_without_coq_the_message_is_clear(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(exactssp.InputError, match="install Coq"):
        exactssp.verify(exactssp.certify(exactssp.example("paper")).certificate, coq=True)
