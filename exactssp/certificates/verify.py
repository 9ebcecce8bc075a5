"""Check a certificate, and optionally that it is about a given model."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import numpy as np
from gmpy2 import mpq

from exactssp import checker
from exactssp.certificates import coq as coq_compiler
from exactssp.certificates import extracted as extracted_checker
from exactssp.certificates.coq_export.exporters import script_of
from exactssp.certificates.document import Certificate, model_section
from exactssp.certificates.run_claims import uses_costs, without_costs
from exactssp.core import progress
from exactssp.core.errors import InputError, quote
from exactssp.core.numbers import Exact
from exactssp.core.shown import Shown
from exactssp.formats.files import PathLike, read_bytes, writing
from exactssp.formats.outcome_rewards import paid_step_by_step
from exactssp.formats.runs import question_of, whole_model, with_last_states
from exactssp.model import Model, Origin, checked
from exactssp.model.conditions import states_satisfying
from exactssp.model.objective import Objective
from exactssp.model.transitions import readable_action

_SET_WORDS = {"target": "The target is", "avoid": "A run has failed"}


@dataclass(frozen=True, repr=False)
class Verification(Shown):
    """The checker's answer.

    Attributes
    ----------
    accepted
        Whether the certificate proves its claims, about the model that was passed if one was.
    claim
        What was proved, in words. Empty unless the certificate was accepted.
    proved
        The same as data, such as `{"holds": True}`.
    rule
        The rule that failed: one of docs/certificates.md, "format", "same-model", "coq" or "extracted".
    reason
        Where and how it failed.
    same_model
        Whether the certificate is about the model that was passed. None if none was, or an earlier rule failed.
    coq
        What Coq proved as well, in words, if it was asked.
    origin
        How the model that was passed was read, with the notes on what that changed.
    maximize
        Whether that model maximizes.
    extracted
        What the checker that is extracted from Coq proved as well, in words, if it was asked.

    Examples
    --------
    >>> import exactssp
    >>> certificate = exactssp.certify(exactssp.example("paper")).certificate
    >>> exactssp.verify(certificate, exactssp.example("trap")).rule
    'same-model'
    """

    accepted: bool
    claim: str = ""
    proved: Mapping[str, Any] = field(default_factory=dict)
    rule: str | None = None
    reason: str | None = None
    same_model: bool | None = None
    coq: tuple[str, ...] = ()
    origin: Origin | None = None
    maximize: bool | None = None
    extracted: tuple[str, ...] = ()


def load_certificate(path: PathLike) -> Any:
    """Read a certificate file, without checking it."""
    return _parsed(read_bytes(path, checker.MAX_BYTES), path)


def _parsed(content: bytes, path: PathLike) -> Any:
    try:
        return checker.parse(content)
    except checker.Rejection as error:
        raise InputError(f"{path}: {error.reason}") from None


def _as_data(certificate: Certificate | PathLike) -> Any:
    return load_certificate(certificate) if isinstance(certificate, str | os.PathLike) else certificate


def _content(certificate: Certificate | PathLike) -> bytes:
    if isinstance(certificate, str | os.PathLike):
        return read_bytes(certificate, checker.MAX_BYTES)
    try:
        return json.dumps(certificate | {"source": {}}).encode()
    except (TypeError, ValueError, RecursionError):
        return b""  # it is no certificate, and checker.py says why


def reading_hints(certificate: Any) -> Objective:
    """What a certificate says its model was read with. That proves nothing."""
    match certificate:
        case {"source": {"goal": list(goal), "cost": str() | None as cost}, "model": {"maximize": bool(maximize)}}:
            return Objective.of(list(map(str, goal)), cost, maximize)
    return Objective()


@progress.watched
def verify(
    certificate: Certificate | PathLike, model: Model | None = None, *, coq: bool = False, extracted: bool = False
) -> Verification:
    """Accept or reject a certificate.

    Parameters
    ----------
    certificate
        A result's `certificate`, or the path of a file that holds one.
    model
        Also require that the certificate is about this model, whatever the order of its rows.
    coq
        Also have Coq prove every claim. This is for small models.
    extracted
        Also run the checker that is extracted from the rules in Coq, at the same time. The first use builds it,
        with Coq, OCaml and Zarith.

    Returns
    -------
    Verification
        What was proved, or the rule that failed.

    Raises
    ------
    InputError
        If the file is not JSON, or a tool that is asked for is missing.
    BudgetError
        If the model is too large for Coq.

    Examples
    --------
    >>> import exactssp
    >>> model = exactssp.example("paper")
    >>> exactssp.verify(exactssp.certify(model).certificate, model).proved["holds"]
    True
    """
    if extracted:
        content = _content(certificate)  # a file is read once, so that both checkers see the same
        with extracted_checker.started(content) as verdict:
            data = _parsed(content, certificate) if isinstance(certificate, str | os.PathLike) else certificate
            verification = _checked(data, model)
            if verification.accepted:
                verification = _with_extracted(verification, verdict())
    else:
        verification = _checked(data := _as_data(certificate), model)
    return _with_coq(verification, data) if coq and verification.accepted else verification


def _checked(data: Any, model: Model | None) -> Verification:
    progress.report("checking the certificate")
    try:
        proved = checker.check(data)
    except checker.Rejection as error:
        return Verification(False, rule=error.rule, reason=error.reason)
    verification = Verification(True, checker.describe(proved), proved)
    if model is not None:
        model = checked(model, needs_costs="runs" not in proved)
        model, difference = _compare_runs(data, model) if "runs" in proved else (model, _differs(data, model))
        if difference:
            verification = Verification(False, rule="same-model", reason=difference)
        elif "runs" in proved:
            verification = replace(verification, claim=" ".join([verification.claim, *_run_words(data, model)]))
        verification = replace(verification, same_model=not difference, origin=model.origin, maximize=model.maximize)
    return verification


def _differs(certificate: Certificate, model: Model) -> str | None:
    return _difference(certificate["model"], model_section(model))


def _conditions(certificate: Certificate) -> dict[str, str]:
    """The expressions that a claim about runs gives for its sets of states."""
    source, is_about_runs = certificate["source"], not certificate["claims"].keys().isdisjoint(checker.ABOUT_RUNS)
    names = _SET_WORDS if is_about_runs and isinstance(source, dict) else ()
    return {name: source[name] for name in names if isinstance(source.get(name), str)}


def _run_words(certificate: Certificate, model: Model) -> Iterator[str]:
    """What the comparison with the model has confirmed of a claim about runs."""
    [claim], names = certificate["claims"].values(), certificate["model"]["states"]
    start = {str(names[state]) for state in claim["start"]}
    if start:
        is_initial = start == {str(model.states[state]) for state in model.annotations.initial}
        yield f"That start is {'' if is_initial else 'not '}the model's own."
    for name, text in _conditions(certificate).items():
        if name == "target" or claim.get(name):
            yield f"{_SET_WORDS[name]} where {text}."
    if uses_costs(certificate["claims"]):
        chosen = model.source.chosen_reward_model
        yield f"The reward is {f'{model.origin.cost} a step' if chosen is None else quote(chosen)}."


def _compare_runs(certificate: Certificate, given: Model) -> tuple[Model, str | None]:
    """A claim about runs is made of the given model, or of its whole source with the reward that a property names."""
    [claim], hints, question = certificate["claims"].values(), reading_hints(certificate), question_of(given)
    names = list(map(str, certificate["model"]["states"]))
    sets = {name: {names[state] for state in claim.get(name) or ()} for name in _SET_WORDS}

    def compare(model: Model) -> tuple[Model, str | None]:
        texts = list(map(str, model.states))
        masks = {name: np.fromiter(map(states.__contains__, texts), np.bool_) for name, states in sets.items()}
        model = with_last_states(model, masks["target"] | masks["avoid"])
        left_open = ("goal",) if "goal" in model.origin.left_open and question_of(model).asked.goal else ()
        model = replace(model, origin=replace(model.origin, left_open=left_open))
        if difference := _differs(certificate, model if uses_costs(certificate["claims"]) else without_costs(model)):
            return model, difference
        for name, text in _conditions(certificate).items():
            if not np.array_equal(states_satisfying(text, model, model.annotations), masks[name]):
                return model, f"the states of its {name} are not those where {quote(text)} holds"
        return model, None

    try:
        if uses_costs(certificate["claims"]):
            cost, maximize = question.asked.cost or hints.cost, certificate["model"]["maximize"]
            as_built = compare(whole_model(question, cost, maximize))
            if as_built[1] is None or "reward" in certificate["claims"]:
                return as_built
            stepwise = paid_step_by_step(question, cost, is_bounded="reach" in certificate["claims"])
            return as_built if stepwise is question else compare(whole_model(stepwise, cost, maximize))
        as_given = compare(given)
        return as_given if as_given[1] is None else compare(whole_model(question, 0))
    except InputError as error:
        return given, str(error)


def _with_extracted(verification: Verification, verdict: extracted_checker.Verdict) -> Verification:
    if verdict.failure is not None:
        return Verification(False, rule="extracted", reason=verdict.failure)
    return replace(verification, extracted=verdict.theorems)


def _with_coq(verification: Verification, certificate: Any) -> Verification:
    script = script_of(certificate)
    if (failure := coq_compiler.run(script.text())) is not None:
        return Verification(False, rule="coq", reason=failure)
    return replace(verification, coq=tuple(theorem.words for theorem in script.theorems))


@progress.watched
def save_coq(certificate: Certificate | PathLike, path: PathLike) -> None:
    """Write a Coq file that proves a certificate's claims. `coqc` checks it with nothing else.

    Parameters
    ----------
    certificate
        A result's `certificate`, or the path of a file that holds one.
    path
        Where to write, with a name that Coq accepts, such as Proof.v.

    Raises
    ------
    InputError
        If the checker rejects the certificate.
    BudgetError
        If the model is too large for Coq.

    Examples
    --------
    >>> import exactssp, pathlib, tempfile
    >>> certificate = exactssp.certify(exactssp.example("paper")).certificate
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     exactssp.save_coq(certificate, path := pathlib.Path(folder, "Paper.v"))
    ...     "Theorem all_proper" in path.read_text(encoding="utf-8")
    True
    """
    if not re.fullmatch(r"[A-Za-z_]\w*\.v", os.path.basename(path)):
        raise InputError(f"{path}: Coq needs a file name of letters, digits and underscores, such as Proof.v")
    data = _as_data(certificate)
    if not (verdict := verify(data)).accepted:
        raise InputError(f"the certificate is rejected by the rule {verdict.rule}: {verdict.reason}")
    text = script_of(data).text()
    with writing(path) as file:
        file.write(text)


def _difference(certified: dict[str, Any], given: dict[str, Any]) -> str | None:
    if certified == given:
        return None
    if certified["maximize"] != given["maximize"]:
        return "one of the certificate and the model maximizes, and the other minimizes"
    left, right = _by_name(certified), _by_name(given)
    for state in left | right:
        if state not in left or state not in right:
            return f"only the {'certificate' if state in left else 'model'} has state {quote(state)}"
        for action in left[state] | right[state]:
            if left[state].get(action) != right[state].get(action):
                return f"the certificate and the model differ at state {quote(state)}, action {quote(action)}"
    return None


def _by_name(section: dict[str, Any]) -> dict[str, dict[str, dict[tuple[str, Exact], Exact]]]:
    """The probability of each successor and cost, for each state and action, with all names as text."""
    states = list(map(str, section["states"]))
    number = {text: mpq(text) for text in {*section["probabilities"], *section["costs"]}}
    actions = zip(section["actions"], section["outcome_counts"], strict=True)
    outcomes = zip(section["successors"], section["probabilities"], section["costs"], strict=True)
    table: dict[str, dict[str, dict[tuple[str, Exact], Exact]]] = {state: {} for state in states}
    for state, action_count in zip(states, section["action_counts"], strict=True):
        for action, outcome_count in islice(actions, action_count):
            law = table[state][str(readable_action(action))] = {}
            for successor, probability, cost in islice(outcomes, outcome_count):
                key = states[successor], number[cost]
                law[key] = law.get(key, 0) + number[probability]
    return table
