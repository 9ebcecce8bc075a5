"""A policy or a Q-table as users hold it, turned into the chance of taking each pair."""

import math
from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress
from numbers import Rational
from typing import Literal, NamedTuple, NoReturn, TypeAlias

import numpy as np
import numpy.typing as npt
from gmpy2 import mpq

from exactssp.analysis.policy import policy_pairs, require_rows_by_state
from exactssp.analysis.views import ByPair, action_columns
from exactssp.core.arrays import Array, Column, Index, Indices, Mask, mask_of, objects
from exactssp.core.errors import InputError, counted, errors_at, quote, quote_all
from exactssp.core.interning import combined
from exactssp.core.numbers import Exact, exact
from exactssp.formats.choices import state_text
from exactssp.formats.frames import Frame, headings_of, is_frame
from exactssp.graph.searches import STOP
from exactssp.model import Model, Name
from exactssp.model.laws import read_laws
from exactssp.model.transitions import match_names

Kind: TypeAlias = Literal["actions", "probabilities", "q"]
PolicyLike: TypeAlias = Mapping[Name, object] | npt.ArrayLike
_SINGLE_COLUMNS = (["action"], ["q"], ["probability"])
"""The headings of a frame that has one entry for each of its labels, as `to_pandas` makes them."""
_NEARLY_ONE = 1e-4
"""Only tells a table's kind. Probabilities are then read as strictly as a model's."""


class Strategy(NamedTuple):
    """The chance of each pair, before any exploration, and what it was read from."""

    chances: Column[Exact]
    kind: Kind
    notes: tuple[str, ...] = ()


def read_strategy(model: Model, given: PolicyLike, kind: str | None, ties: str) -> Strategy:
    """`kind` says what a table's numbers are, where that is not clear."""
    if kind not in (None, "q", "probabilities") or ties not in ("first", "random"):
        raise InputError("kind is 'q' or 'probabilities', and ties is 'first' or 'random'")
    if kind is None and (isinstance(given, ByPair) or (is_frame(given) and headings_of(given) == ["q"])):
        kind = "q"
    table = by_labels(model, given)
    if (entries := entries_by_pair(model, table)) is None:
        pairs = policy_pairs(model, table)
        return Strategy(_evenly(model, mask_of(model.pair_count, pairs[pairs != STOP])), "actions")
    numbers = objects(_comparable(model, pair, entry) for pair, entry in enumerate(entries))
    if (kind or _kind_of(model, numbers)) == "q":
        return Strategy(_evenly(model, _greedy(model, numbers, ties)), "q")

    def refuse(pair: int, reason: str) -> NoReturn:
        raise InputError(f"the policy at {state_text(model, int(model.owner[pair]))}: {reason}")

    raw = Column.of_numbers([0 if entry is None else entry for entry in entries])
    laws = read_laws(raw, _menus(model), refuse, strict=False)
    return Strategy(laws.probability, "probabilities", (f"in the policy, {laws.note}",) if laws.note else ())


def exploring(model: Model, chances: Column[Exact], epsilon: Exact) -> Column[Exact]:
    """With the chance `epsilon`, any action of the state is drawn instead."""
    uniform = _evenly(model, np.ones(model.pair_count, np.bool_))
    return combined(lambda chance, even: (1 - epsilon) * chance + epsilon * even, chances, uniform)


def _evenly(model: Model, pairs: Mask) -> Column[Exact]:
    """The chances when each state draws evenly among these pairs."""
    rivals = np.bincount(model.owner[pairs], minlength=len(model.states))[model.owner]
    counts, index = np.unique(pairs * rivals, return_inverse=True)
    return Column(index.astype(Index), [mpq(1, count) if count else mpq(0) for count in counts.tolist()])


def by_labels(model: Model, given: Frame) -> Frame:
    """A data frame or a series as a mapping, so that its labels count and not its order. Anything else stays as it is.

    Rows or columns that are numbered from 0, where the model has other names, are read by position.
    """
    if is_frame(given):
        titles = headings_of(given)
        columns = [np.asarray(given[title]) for title in titles]
    elif hasattr(given, "index") and hasattr(given, "to_frame"):
        titles, columns = ["action"], [np.asarray(given)]
    else:
        return given
    if not columns or len(set(titles)) < len(titles):
        raise InputError(f"the table needs columns with distinct names, but it has {quote_all(titles) or 'none'}")
    if (keys := _labels(list(getattr(given, "index", range(len(columns[0])))), model.states)) is None:
        require_rows_by_state(model, len(columns[0]), "the table")
        keys = list(model.states[: len(columns[0])])
    if len(set(keys)) < len(keys):
        raise InputError("two rows of the table have the same label")
    if titles in _SINGLE_COLUMNS:
        return dict(zip(keys, columns[0].tolist(), strict=True))
    rows = dict(zip(keys, map(list, zip(*columns, strict=True)), strict=True))
    if (actions := _labels(titles, model.action.table)) is None:
        return rows
    return {key: _row_by_action(model, key, dict(zip(actions, row, strict=True))) for key, row in rows.items()}


def _labels(written: list[Name], names: Sequence[Name]) -> list[Name] | None:
    """The names along one edge of a frame, or None if it has only positions there."""
    matched = match_names(written, names)
    return None if written == list(range(len(written))) and not set(matched) <= set(names) else matched


def _row_by_action(model: Model, state: Name, row: Mapping[Name, object]) -> dict[Name, object]:
    """A row without the cells of actions that only other states have."""
    elsewhere = set(model.action.table).difference(model.actions(state))
    return {action: number for action, number in row.items() if action not in elsewhere}


def entries_by_pair(model: Model, given: PolicyLike) -> list[object] | None:
    """The number that a table has for each pair, or None where it has none. None in all for plain actions."""
    if not isinstance(given, Mapping):
        table = np.asarray(given, object if isinstance(given, list | tuple) else None)
        return entries_of_table(model, table) if table.ndim > 1 else None
    if not any(is_row(entry) or _is_pair(model, key) for key, entry in given.items()):
        return None
    entries: list[object] = [None] * model.pair_count
    is_goal, columns = model.is_goal, action_columns(model)
    for key, entry in given.items():
        name, row = (key[0], {key[1]: entry}) if isinstance(key, tuple) and _is_pair(model, key) else (key, entry)
        if is_goal[state := model.state_number(name)]:
            continue
        if isinstance(row, list | np.ndarray):
            for pair in model.pairs_of(state):
                if np.ndim(row) != 1 or columns[pair] >= len(row):
                    raise InputError(f"{_place(model, pair)}: the row has no such entry")
                entries[pair] = row[columns[pair]]
        else:  # among rows, a plain action is taken surely
            for action, number in row.items() if isinstance(row, Mapping) else [(row, 1)]:
                entries[model.pair_number(model.states[state], action)] = number
    return entries


def is_row(entry: object) -> bool:
    """Whether this holds a number for each action of a state. A tuple is a name."""
    return isinstance(entry, Mapping | list | np.ndarray)


def _place(model: Model, pair: int) -> str:
    return f"the table at {state_text(model, int(model.owner[pair]))}, action {quote(model.action[pair])}"


def _is_pair(model: Model, key: Name) -> bool:
    if not (isinstance(key, tuple) and len(key) == 2):
        return False
    with suppress(InputError):
        model.state_number(key)
        return False
    return True


def entries_of_table(model: Model, table: npt.NDArray[np.generic]) -> list[object]:
    """The entry for each pair, in an array with a row for each state and a column for each action."""
    columns = action_columns(model)
    require_rows_by_state(model, len(table), "the table")
    if table.ndim != 2 or table.shape[1] != columns.max(initial=-1) + 1:
        actions = counted(int(columns.max(initial=-1)) + 1, "action")
        raise InputError(
            f"the table has the shape {table.shape}, but needs a row for each state and a column for each of {actions}"
        )
    return list(table[model.owner, columns])


def _menus(model: Model) -> Indices:
    """Where the pairs of each state that has any begin, and where the last end."""
    return np.unique(model.pair_start)


@np.errstate(invalid="ignore")  # a row may hold both inf and -inf
def _kind_of(model: Model, numbers: Array) -> Kind:
    """Rows that all add up to 1 are probabilities. If only most of those that are not empty do, it is unclear."""
    begin = _menus(model)[:-1]
    is_law = (np.minimum.reduceat(numbers, begin) >= 0) & (abs(np.add.reduceat(numbers, begin) - 1) < _NEARLY_ONE)
    if is_law.all():
        return "probabilities"
    if 2 * is_law.sum() > np.logical_or.reduceat(numbers != 0, begin).sum():
        raise InputError(
            f"rows of the table add up to 1, but not that of {state_text(model, model.owner[begin[is_law.argmin()]])}; "
            "say with kind='q' or kind='probabilities' what its numbers are"
        )
    return "q"


def _comparable(model: Model, pair: int, entry: object) -> Exact | float:
    """A float stays one, since to compare floats is exact. What a table leaves out is 0, as in a `defaultdict`."""
    if not isinstance(entry, float | np.floating):
        with errors_at(_place(model, pair)) if not isinstance(entry, Rational | None) else nullcontext():
            return exact(0 if entry is None else entry)
    if math.isnan(entry):
        raise InputError(f"{_place(model, pair)}: nan is not a number")
    return float(entry)


def _greedy(model: Model, numbers: Array, ties: str) -> Mask:
    """The best pairs of each state."""
    values, begin = numbers * model.sign, _menus(model)[:-1]
    is_best: Mask = values == np.repeat(np.minimum.reduceat(values, begin), np.diff(_menus(model)))
    if ties == "random":
        return is_best
    # As with argmax, the first column wins.
    best = np.flatnonzero(is_best)
    by_column = best[np.argsort(action_columns(model)[best], kind="stable")]
    first_of_state = np.unique(model.owner[by_column], return_index=True)[1]
    return mask_of(len(values), by_column[first_of_state])
