"""Comparing the two routes through Coq with checker.py. A test that calls these needs the fixture `built`."""

import copy
import json
import random
from collections import Counter
from functools import cache

import exactssp
from exactssp.certificates import coq, extracted
from exactssp.certificates.coq_export.exporters import script_of
from exactssp.certificates.coq_export.script import Theorem
from tests.forgeries import FORGERIES

NUMBERS = ["0", "1", "-1/2", "7/3"]


def verdict_on(certificate):
    """That of the extracted checker alone."""
    return _verdict_on_text(json.dumps(certificate))


def _broken_rule(certificate):
    """The rule by which checker.py rejects it, or None."""
    return _rule_broken_in_text(json.dumps(certificate))


# Tests ask about the same certificates again, and random edits repeat.
_verdict_on_text = cache(lambda text: extracted.run(text.encode()))
_rule_broken_in_text = cache(lambda text: exactssp.verify(json.loads(text)).rule)


def places(section):
    """Each object or list with one of its keys, grouped so that a list of numbers is one group."""
    keys = list(section) if isinstance(section, dict) else range(len(section))
    leaves = [(section, key) for key in keys if isinstance(section[key], str | int) and key != "of"]
    if leaves:
        yield leaves
    for key in keys:
        if isinstance(section[key], dict | list) and key not in ("source", "model"):
            yield from places(section[key])


def edited(certificate, rng):
    """A copy with one other number or truth value, in the claims or less often in the model."""
    forged = copy.deepcopy(certificate)
    model, in_claims = forged["model"], list(places(forged["claims"]))
    group = rng.choice([*in_claims, *in_claims, *places(model["successors"]), *places(model["costs"])])
    section, key = rng.choice(group)
    if isinstance(old := section[key], bool):
        section[key] = not old
    else:
        others = [*NUMBERS, "inf", "-inf"] if isinstance(old, str) else [0, 1, 2]
        section[key] = rng.choice([part[other] for part, other in group if type(part[other]) is type(old)] + others)
    return forged


def edits_of(certificates, count, seed=0, edit=edited):
    """Up to `count` edits of each certificate: those that checker.py does not call malformed."""
    rng = random.Random(seed)
    forgeries = (edit(certificate, rng) for certificate in certificates for _ in range(count))
    return [forged for forged in forgeries if _broken_rule(forged) != "format"]


def assert_extracted_accepts(certificates):
    """Returns the words of all theorems."""
    verdicts = [(verdict_on(certificate), certificate) for certificate in certificates]
    assert [entry for entry in verdicts if entry[0].failure is not None] == []
    return {words for verdict, _ in verdicts for words in verdict.theorems}


def assert_extracted_agrees(certificates):
    """It accepts just those that checker.py accepts. Returns how many are accepted (True) and rejected (False)."""
    counts = Counter()
    for certificate in certificates:
        rule, verdict = _broken_rule(certificate), verdict_on(certificate)
        assert (verdict.failure is None) == (rule is None), (rule, verdict, json.dumps(certificate))
        counts[rule is None] += 1
    return counts


def assert_extracted_rejects_forgeries(rules):
    """It rejects the forgery of each of these rules, by that rule."""
    failures = {rule: verdict_on(FORGERIES[rule]).failure for rule in rules}
    assert failures == {rule: f"the extracted checker finds the rule {rule} broken" for rule in rules}


def _refutation(script, rule):
    """A text in which Coq finds that the script's checks break a rule, or if that is not None this rule."""
    checks = " ++ ".join(f"check_{theorem.check} {theorem.arguments}" for theorem in script.theorems)
    broken = "negb (snd r)" if rule is None else f'negb (snd r) && String.eqb (fst r) "{rule}"'
    definitions = "".join(part for part in script.parts if not isinstance(part, Theorem))
    return f"{definitions}Goal existsb (fun r => {broken}) ({checks}) = true. Proof. now vm_compute. Qed.\n"


def assert_coq_agrees(certificates, rules=()):
    """One run of Coq proves the theorems of those that checker.py accepts, and finds a broken rule in the others.

    It also finds each of `rules` broken in its forgery. Returns the words of the theorems that were proved.
    """
    texts, proved = [_refutation(script_of(FORGERIES[rule]), rule) for rule in rules], set()
    for certificate in certificates:
        script = script_of(certificate)
        if _broken_rule(certificate) is None:
            texts.append("".join(part.text() if isinstance(part, Theorem) else part for part in script.parts))
            proved.update(theorem.words for theorem in script.theorems)
        else:
            texts.append(_refutation(script, None))
    modules = "".join(f"Module C{number}.\n{text}End C{number}.\n" for number, text in enumerate(texts))
    common = "Import Meaning Rules.\n"  # which is slow, so it is done once
    failure = coq.run(coq.library([]) + common + modules.replace(common, "") + coq.ask_for_axioms([]))
    assert failure is None, failure
    return proved
