"""Gymnasium environments that have a table `P` of their transitions."""

import inspect
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from exactssp.core import progress
from exactssp.core.arrays import Column, Index, starts
from exactssp.core.errors import InputError, quote
from exactssp.core.numbers import Exact
from exactssp.formats.environment_maps import board_of
from exactssp.formats.extras import require_package
from exactssp.formats.posing import model_of, unused_name
from exactssp.formats.rows import draft_of_source
from exactssp.formats.wrappers import Environment, RewardChange, refusal, unwrap
from exactssp.model import Model, Name
from exactssp.model.annotations import Annotations
from exactssp.model.draft import Draft
from exactssp.model.laws import read_laws
from exactssp.model.objective import DEFAULT_GOAL, Goal, Objective
from exactssp.model.transitions import is_hashable

PREFIX = "gym:"
_Table: TypeAlias = Any
"""`P` or a level of it: a mapping or a list, whose shape is checked as it is read."""


class _Step(NamedTuple):
    """One entry of a table, in the order of the arguments of a `reward` function."""

    state: Name
    action: Name
    next: Name
    reward: object
    terminated: bool
    probability: object


def make(name: str, arguments: Mapping[str, Any]) -> Environment:
    """A registered environment. Gymnasium would import the part of a name before a colon, so that is refused."""
    require_package("gymnasium", f"{PREFIX}{name}")
    import gymnasium

    if ":" in name:
        raise InputError(f"{quote(name)} is not the name of a registered environment")
    try:
        with warnings.catch_warnings(action="ignore"):
            return gymnasium.make(name, **arguments)
    except Exception as error:  # environments raise whatever they like
        raise InputError(f"{PREFIX}{name}: Gymnasium cannot make it: {type(error).__name__}: {error}") from None


@progress.watched
def from_gymnasium(
    env: Environment, *, goal: Goal = None, reward: Callable[..., object] | None = None, strict: bool = False
) -> Model:
    """Build the model of an environment from its outermost table `P`. It maximizes reward.

    Parameters
    ----------
    env
        An environment, its registered name, or its table. Wrappers that are a function of the reward alone are
        applied, and those that only watch or cut off episodes are passed over.
    goal
        States of the environment that are goals too. A transition that terminates always leads to a new state, "goal".
    reward
        A function that gives the reward to use. It takes `(reward)`, `(state, action, next, reward)` or
        `(state, action, next, reward, terminated)`, where `reward` is what the environment pays.
    strict
        Refuse rounded numbers, as in `from_rows`.

    Returns
    -------
    Model
        Its `initial` is the environment's `initial_state_distrib`.

    Raises
    ------
    InputError
        If there is no table, or a wrapper may change the model in a way that is not known.

    Examples
    --------
    >>> import exactssp
    >>> exactssp.solve(exactssp.from_gymnasium("CliffWalking-v1", reward=lambda reward: 2 * reward)).values[36]
    Fraction(-26, 1)
    """
    env = make(env, {}) if isinstance(env, str) else env
    inner = getattr(env, "unwrapped", env)
    name = getattr(getattr(inner, "spec", None), "id", "the environment")
    layer, changes = unwrap(env, name)
    if (table := env if isinstance(env, Mapping | list) else getattr(layer, "P", None)) is None:
        raise InputError(f"{name}: it has no table P of transitions, so its model is not known")
    steps = list(_steps(table, name))
    for change in changes:
        steps = _changed(steps, change, inner, name)
    if reward is not None:
        steps = list(_rewarded(steps, reward))
    states = [state for state, _ in _entries(table)]
    end = unused_name(DEFAULT_GOAL, states)
    rows = [(x.state, x.action, end if x.terminated else x.next, x.probability, x.reward) for x in steps]
    draft = draft_of_source(rows, name, True, [*states, end])
    keeps_states = layer is inner or len(states) == len(getattr(inner, "P", ()))
    start = getattr(
        layer, "initial_state_distrib", getattr(inner, "initial_state_distrib", None) if keeps_states else None
    )
    notes = tuple(f"applied the wrapper {change.wrapper} to the rewards" for change in changes)
    numbers = {name: number for number, name in enumerate(draft.states)}
    last = np.array([numbers.get(x.next, numbers[end]) if is_hashable(x.next) else numbers[end] for x in steps], Index)
    annotations = Annotations(start=_start(start, draft), board=board_of(inner, len(states)))
    draft = replace(draft, ends=(end,), last_state=last, annotations=annotations, notes=notes)
    return model_of(draft, Objective.of(goal, None, None), strict=strict)


def _entries(table: _Table) -> Iterable[tuple[Name, _Table]]:
    return table.items() if isinstance(table, Mapping) else enumerate(table)


def _steps(table: _Table, name: str) -> Iterator[_Step]:
    try:
        for state, actions in _entries(table):
            for action, outcomes in _entries(actions):
                for probability, successor, reward, terminated in outcomes or [(0, state, 0, False)]:
                    yield _Step(state, action, successor, reward, terminated, probability)
    except (TypeError, ValueError):
        raise InputError(f"{name}: P[state][action] must list (probability, next, reward, terminated)") from None


def _scalar(number: object) -> object:
    return number[()] if isinstance(number, np.ndarray) else number


def _changed(steps: list[_Step], change: RewardChange, inner: Environment, name: str) -> list[_Step]:
    """Apply a wrapper at every step, with the environment in that step's state, so that any other input shows."""
    why = "does not give rewards that depend on the reward alone"
    present = {key: inner.__dict__[key] for key in ("s", "lastaction") if key in inner.__dict__}
    results: dict[object, object] = {}
    try:
        for step in steps * 2:
            inner.__dict__.update(s=step.next, lastaction=step.action)
            result = _scalar(change.function(step.reward))
            if results.setdefault(step.reward, result) != result:
                break
        else:
            return [step._replace(reward=results[step.reward]) for step in steps]
    except Exception as error:  # the function is the user's
        why += f" ({type(error).__name__}: {error})"
    finally:
        del inner.__dict__["s"], inner.__dict__["lastaction"]
        inner.__dict__.update(present)
    raise refusal(change.wrapper, name, why)


def _rewarded(steps: list[_Step], function: Callable[..., object]) -> Iterator[_Step]:
    counts = [count for count in (1, 4, 5) if _takes(function, count)]
    if not counts:
        raise InputError(
            f"reward: expected a function of (reward) or (state, action, next, reward), not {quote(function)}"
        )
    for step in steps:
        yield step._replace(reward=_scalar(function(step.reward) if counts[0] == 1 else function(*step[: counts[0]])))


def _takes(function: Callable[..., object], count: int) -> bool:
    try:
        inspect.signature(function).bind(*range(count))
    except ValueError:  # built-in functions such as `float` show no signature
        return count == 1
    except TypeError:
        return False
    return True


def _start(distribution: Any, draft: Draft) -> dict[int, Exact] | None:
    """An environment's `initial_state_distrib`, if that is a law on its states."""

    def refuse(_: int, reason: str) -> None:
        raise InputError(reason)

    if distribution is not None and len(states := np.flatnonzero(distribution)):
        with suppress(InputError):
            raw = Column.of_numbers(list(np.ravel(distribution)[states]))
            chances = read_laws(raw, starts([len(states)]), refuse, strict=False).probability.tolist()
            return {draft.state_number(state): p for state, p in zip(states.tolist(), chances, strict=True) if p}
    return None
