"""Gymnasium environments that have a table `P` of their transitions."""

import warnings
from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Any

from exactssp.core.errors import InputError, quote
from exactssp.formats.extras import require_package
from exactssp.formats.rows import DEFAULT_GOAL, goal_list, model_of_source
from exactssp.model import Model, Name

PREFIX = "gym:"


def _entries(table: Any) -> Any:
    return table.items() if isinstance(table, Mapping) else enumerate(table)


def _rows(table: Any, name: str, goal: Name) -> Iterator[tuple[Any, ...]]:
    try:
        for state, actions in _entries(table):
            for action, outcomes in _entries(actions):
                for probability, successor, reward, terminated in outcomes or [(0, state, 0, False)]:
                    yield state, action, goal if terminated else successor, probability, reward
    except (TypeError, ValueError):
        raise InputError(f"{name}: P[state][action] must list (probability, next, reward, terminated)") from None


def make(name: str, arguments: Mapping[str, Any]) -> Any:
    """A registered environment. Gymnasium would import the part of a name before a colon, so that is refused."""
    require_package("gymnasium", f"{PREFIX}{name}")
    if ":" in name:
        raise InputError(f"{quote(name)} is not the name of a registered environment")
    try:
        with warnings.catch_warnings(action="ignore"):
            return import_module("gymnasium").make(name, **arguments)
    except Exception as error:  # environments raise whatever they like
        raise InputError(f"{PREFIX}{name}: Gymnasium cannot make it: {type(error).__name__}: {error}") from None


def from_gymnasium(env: Any, *, goal: Name | list[Name] = None, strict: bool = False) -> Model:
    """The model in `env.unwrapped.P`, which maximizes reward. `env` may also be a registered name.

    A transition that terminates leads to a new state, "goal". `goal` makes states of the environment goals too.
    """
    env = make(env, {}) if isinstance(env, str) else env
    inner = getattr(env, "unwrapped", env)
    name = getattr(getattr(inner, "spec", None), "id", "the environment")
    if (table := getattr(inner, "P", None)) is None:
        raise InputError(f"{name}: it has no table P of transitions, so its model is not known")
    if getattr(inner, "fickle_passenger", False):
        raise InputError(f"{name}: its table P leaves out the fickle passenger, so it is not this environment's model")
    end = DEFAULT_GOAL
    while isinstance(table, Mapping) and end in table:
        end += "'"
    rows = list(_rows(table, name, end))
    states = [*(state for state, _ in _entries(table)), end]
    return model_of_source(
        rows, name, [end, *([] if goal is None else goal_list(goal))], True, strict=strict, states=states
    )
