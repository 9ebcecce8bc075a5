"""Models from rows `(state, action, next, probability, cost)`: the form of Python, CSV and JSON input."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from exactssp.core.arrays import Array, Column, Index, starts
from exactssp.core.errors import InputError, quote
from exactssp.core.interning import distinct, paired
from exactssp.model import Name
from exactssp.model.draft import Draft, Reward
from exactssp.model.objective import cost_word
from exactssp.model.transitions import is_hashable, plain_name


class Table(NamedTuple):
    """Rows, column by column. `place` names where a numbered row stands in `source`."""

    state: Column[Name]
    action: Column[Name]
    next: Column[Name]
    probability: Column[Any]
    rewards: Mapping[str, Reward]
    source: str
    place: Callable[[int], str]


def draft_of_source(rows: Iterable[Sequence[object]], source: str, maximize: bool, states: Iterable[Name]) -> Draft:
    """The draft of rows that the user never saw, so that errors name the source and not a row."""
    return draft_of(tabulate(rows, source, lambda _: source, maximize), list(map(plain_name, states)))


def tabulate(rows: Iterable[Any], source: str, place: Callable[[int], str], maximize: bool) -> Table:
    """Intern rows of Python values."""
    if not isinstance(rows, Iterable):
        raise InputError(f"{source}: expected rows but got {quote(rows)}")
    listed = list(rows)
    for number, row in enumerate(listed):
        if not isinstance(row, tuple | list | np.ndarray) or len(row) != 5:
            raise InputError(f"{place(number)}: expected (state, action, next, probability, cost) but got {quote(row)}")
    columns = [[row[k] for row in listed] for k in range(5)]
    try:
        state, action, successor = (Column.of(names).map(plain_name) for names in columns[:3])
        probability, cost = map(Column.of_numbers, columns[3:])
    except TypeError:
        number = next(number for number, row in enumerate(listed) if not is_hashable(tuple(row)))
        raise InputError(
            f"{place(number)}: {quote(listed[number])} holds something that is neither a name nor a number"
        ) from None
    rewards = {cost_word(maximize): Reward(cost, bool(maximize))}
    return Table(state, action, successor, probability, rewards, source, place)


def interned_numbers(numbers: Sequence[object] | Array, name: str) -> Column[Any]:
    """`Column.of_numbers`, for arrays too. Floats of fewer than 64 bits keep their type."""
    if isinstance(numbers, np.ndarray) and numbers.dtype.kind in "fiu":
        table, index = np.unique(numbers, return_inverse=True)
        keeps_its_type = numbers.dtype.kind == "f" and numbers.dtype != np.float64
        return Column(index.astype(Index), list(table) if keeps_its_type else table.tolist())
    try:
        return Column.of_numbers(numbers.tolist() if isinstance(numbers, np.ndarray) else numbers)
    except TypeError:
        raise InputError(f"{name}: an entry is not a number; do the rows have different lengths?") from None


def draft_of(table: Table, states: Sequence[Name] = ()) -> Draft:
    """Group rows by state and action, in order of first appearance. `states` may fix the order of states."""
    if not len(table.state) and not states:
        raise InputError(f"{table.source}: there are no rows")
    number = {name: k for k, name in enumerate(dict.fromkeys([*states, *table.state.table, *table.next.table]))}
    names = tuple(number)
    for kind, group in (("states", names), ("actions", table.action.table)):
        require_distinct_texts(group, f"{table.source}: two {kind}")
    source, target = (
        np.array([number[name] for name in part.table], Index)[part.index] for part in (table.state, table.next)
    )
    pair, first = distinct(paired(source, table.action.index))
    by_state = np.argsort(source[first], kind="stable")
    place_of_pair = np.argsort(by_state)[pair]
    order = np.argsort(place_of_pair, kind="stable")
    return Draft(
        name=table.source,
        states=names,
        pair_start=starts(np.bincount(source[first], minlength=len(names))),
        action=table.action.take(first[by_state]),
        outcome_start=starts(np.bincount(place_of_pair)),
        successor=target[order],
        probability=table.probability.take(order),
        rewards={name: reward._replace(numbers=reward.numbers.take(order)) for name, reward in table.rewards.items()},
        place=lambda outcome: table.place(int(order[outcome])),
    )


def require_distinct_texts(names: Sequence[Name], what: str) -> None:
    """Files and certificates hold names as text, in which 1 and "1" would be one."""
    if set(map(type, names)) not in ({str}, {int}):
        seen: dict[str, Name] = {}
        for name in names:
            if (other := seen.setdefault(str(name), name)) is not name and other != name:
                raise InputError(f"{what}, {quote(other)} and {quote(name)}, have names that print alike")
