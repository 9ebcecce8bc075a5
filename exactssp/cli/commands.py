"""One function for each command. Its name and docstring are the command's name and help."""

import os
from argparse import Namespace
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import exactssp
from exactssp import InputError, Model
from exactssp.analysis.verify import load_certificate, reading_hints
from exactssp.core.errors import quote_all
from exactssp.core.numbers import to_text
from exactssp.examples import PREFIX
from exactssp.formats.rows import match_names


class Answer(NamedTuple):
    """A result to show, whether it is a "no", and what the command adds in words or to the JSON."""

    result: object
    is_refuted: bool = False
    remarks: Sequence[str] = ()
    data: Mapping[str, Any] = {}

    @property
    def status(self) -> int:
        return int(self.is_refuted)


def _model(options: Namespace, hints: Mapping[str, Any] | None = None) -> Model:
    """Read the model. `hints` stand in if the command line has no reading option and they suit the file."""
    is_example = options.model.startswith(PREFIX)
    read = (
        partial(exactssp.example, options.model.removeprefix(PREFIX))
        if is_example
        else partial(exactssp.load, options.model)
    )
    if hints and options.goal is None and options.cost is None and not options.maximize:
        with suppress(InputError):
            return read(**hints, strict=options.strict)
    return read(goal=options.goal, cost=options.cost, maximize=options.maximize, strict=options.strict)


def _protect(output: str | None, *inputs: str | None) -> None:
    """Refuse, before any work, an output that cannot be written or would replace an input."""
    if output is None:
        return
    if not os.path.isdir(os.path.dirname(output) or "."):
        raise InputError(f"{output}: cannot write it: there is no such folder")
    if os.path.isfile(output) and any(
        path and os.path.exists(path) and os.path.samefile(path, output) for path in inputs
    ):
        raise InputError(f"{output}: this is also an input; choose another name for the output")


def _save_certificate(options: Namespace, result: Any) -> list[str]:
    if options.certificate is None:
        return []
    exactssp.save_certificate(result.certificate, options.certificate)
    return [f"Wrote the certificate to {options.certificate}."]


def certify(options: Namespace) -> Answer:
    """Decide Assumption 1.1, under which Q-learning converges."""
    _protect(options.certificate, options.model)
    result = exactssp.certify(_model(options))
    return Answer(result, not result.holds, _save_certificate(options, result))


def solve(options: Namespace) -> Answer:
    """Find the exact optimal values and policy, or the values of a given policy."""
    _protect(options.certificate, options.model, options.policy)
    model = _model(options)
    states = [
        model.state_number(name) for name in match_names(options.state or [], model.states if options.state else [])
    ]
    policy = None if options.policy is None else exactssp.load_policy(options.policy, model)
    result = exactssp.solve(model, policy=policy)
    in_full = [f"{model.states[state]}: {to_text(result.values.at(state))}" for state in states]
    remarks = _save_certificate(options, result)
    return Answer(None, remarks=in_full) if in_full and not options.json else Answer(result, remarks=remarks)


def verify(options: Namespace) -> Answer:
    """Accept or reject a certificate, and state what it proves."""
    certificate = load_certificate(options.certificate)
    model = None if options.model is None else _model(options, reading_hints(certificate))
    result = exactssp.verify(certificate, model)
    if result.rule == "format":
        raise InputError(f"{options.certificate}: {result.reason}")
    if model is None:
        return Answer(result, not result.accepted)
    origin = model.origin
    cost = "" if origin.cost is None else f", cost {origin.cost!r}"
    aim = "maximize" if model.maximize else "minimize"
    how = f"Read {origin.name} with goal {quote_all(origin.goal)}{cost}, to {aim}."
    read_with = {"goal": list(origin.goal), "cost": origin.cost, "maximize": model.maximize}
    return Answer(result, not result.accepted, [how], {"read_with": read_with})


def convert(options: Namespace) -> Answer:
    """Write a model in another format."""
    _protect(options.output, options.model)
    model = _model(options)
    notes = (*model.origin.notes, *exactssp.save(model, options.output))
    return Answer(None, remarks=[f"Wrote {options.output}.", *(f"Note: {note}." for note in notes)])


def examples(options: Namespace) -> Answer:
    """List the bundled models."""
    return Answer(None, remarks=[f"{PREFIX + name:20}{about}" for name, about in exactssp.EXAMPLES.items()])
