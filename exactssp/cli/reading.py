"""From the reading options of a command line to a model."""

import json
from argparse import Namespace
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import exactssp
from exactssp import InputError, Model
from exactssp.core.errors import quote
from exactssp.core.numbers import exact
from exactssp.examples import PREFIX
from exactssp.formats import environments, prism_language
from exactssp.formats.draft import HasParametersError
from exactssp.formats.files import extension

_WORDS = dict.fromkeys(("true", "yes", "on"), True) | dict.fromkeys(("false", "no", "off"), False) | {"none": None}


def read_model(options: Namespace, hints: Mapping[str, Any] | None = None) -> Model:
    """Read the model. `hints` stand in if the command line has no reading option and they suit the file."""
    source, values = options.model, _assignments(options.set or [])
    if source.startswith(environments.PREFIX):
        return _environment(options, values)
    if values and extension(source) not in prism_language.EXTENSIONS:
        model: Model = _read_family(options).substitute(values)
        return model
    read = partial(exactssp.load, source, constants=values)
    if source.startswith(PREFIX):
        read = partial(exactssp.example, source.removeprefix(PREFIX))
    if hints and options.goal is None and options.cost is None and not options.maximize:
        with suppress(InputError):
            return read(**hints, strict=options.strict)
    return read(goal=options.goal, cost=options.cost, maximize=options.maximize, strict=options.strict)


def _typed(text: str) -> Any:
    """An environment's option. Any text would count as true, so the words for false must be known."""
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    with suppress(InputError, OverflowError):
        return float(exact(text))
    return text


def _environment(options: Namespace, values: Mapping[str, str]) -> Model:
    if options.cost is not None:
        raise InputError(f"{options.model}: an environment has only its own rewards, so --cost does not apply")
    arguments = {name: _typed(text) for name, text in values.items()}
    env = environments.make(options.model.removeprefix(environments.PREFIX), arguments)
    return exactssp.from_gymnasium(env, goal=options.goal, strict=options.strict)


def read_model_or_family(options: Namespace, *, needs_values: bool = False) -> Any:
    """A `Model`, or a `ParametricModel` if the file has parameters that were given no values."""
    try:
        return read_model(options)
    except HasParametersError:
        if needs_values:
            raise
        return _read_family(options)


def _read_family(options: Namespace) -> Any:
    if options.model.startswith(PREFIX):
        raise InputError(f"{options.model} has no parameters to set")
    return exactssp.load_parametric(options.model, goal=options.goal, cost=options.cost, maximize=options.maximize)


def _assignments(texts: list[str]) -> dict[str, str]:
    values: dict[str, str] = {}
    for text in texts:
        name, sign, value = (part.strip() for part in text.partition("="))
        if not sign or name in values:
            raise InputError(f"--set {quote(text)}: expected NAME=VALUE, once for each parameter")
        values[name] = value
    return values
