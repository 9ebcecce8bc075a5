"""The door through which every model enters: numbers are read and rows are validated here, once."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, NoReturn

import numpy as np

from exactssp.core.arrays import Array, Column, any_in_rows, row_of, rows_of, select_rows, starts
from exactssp.core.errors import InputError, counted, quote, quote_all
from exactssp.core.interning import distinct_rows
from exactssp.core.numbers import Exact, abridge
from exactssp.core.rationals import Rationals
from exactssp.formats.rounding import Reading, read, simplified
from exactssp.model import Model, Name, Origin


class HasParametersError(InputError):
    """The source is a family of models, where one model is needed."""


class Terms(NamedTuple):
    """A cost that is the sum of several numbers, such as a state reward and an action reward."""

    terms: tuple[object, ...]


@dataclass(frozen=True, kw_only=True)
class Draft:
    """A model's arrays with its numbers as the source gives them. `place` names where an outcome stands."""

    states: Sequence[Name]
    maximize: bool
    pair_start: Array
    action: Column[Name]
    outcome_start: Array
    successor: Array
    probability: Column[Any]
    cost: Column[Any]
    origin: Origin
    place: Callable[[int], str]
    parameters: Mapping[str, Any] = field(default_factory=dict)
    """The range of each parameter that the source declares."""

    def refuse(self, outcome: int, reason: str) -> NoReturn:
        """Raise the error for one outcome."""
        pair = row_of(self.outcome_start, outcome)
        state = self.states[row_of(self.pair_start, pair)]
        raise InputError(f"{self.place(outcome)}: state {quote(state)}, action {quote(self.action[pair])}: {reason}")


def finish(draft: Draft, *, strict: bool) -> Model:
    """Validate a draft. With `strict`, refuse it if any number would be read otherwise than as written."""
    if draft.parameters:
        raise HasParametersError(
            f"{draft.origin.name}: the model has the parameters {quote_all(draft.parameters)}; "
            "give them values with --set NAME=VALUE, or read it with load_parametric"
        )
    chances = _read_column(draft, draft.probability, "probability", lambda raw: read(raw, is_probability=True))
    costs = _read_column(draft, draft.cost, "reward" if draft.maximize else "cost", _read_terms)
    if (negative := chances.where(lambda reading: reading.value < 0)).any():
        outcome = int(negative.argmax())
        draft.refuse(outcome, f"the probability {abridge(chances[outcome].value)} is negative")

    rows = _Rows(draft, chances)
    is_off = rows.is_off(chances.map(lambda reading: reading.value))
    changed: dict[Exact, Exact] = {}

    def settle(reading: Reading) -> Exact:
        value = simplified(reading) if reading.is_long and (reading.is_binary or rows_are_off) else reading.value
        if value != reading.value:
            changed[reading.value] = value
        return value

    rows_are_off = bool(is_off.any())
    if rows_are_off:
        rows.refuse_first(is_off if strict else rows.beyond_rounding())
    probability = chances.map(settle)
    cost = costs.map(lambda terms: sum(map(settle, terms[1:]), settle(terms[0])))
    if strict and changed:
        is_changed = chances.where(lambda x: x.value in changed) | costs.where(
            lambda xs: any(x.value in changed for x in xs)
        )
        draft.refuse(int(is_changed.argmax()), "a number looks like a rounded fraction, which strict reading refuses")
    rescaled = 0
    if rows_are_off or changed:
        probability, rescaled = rows.rescale(probability)

    outcome_start, successor = draft.outcome_start, draft.successor
    if (is_zero := probability.where(lambda number: number == 0)).any():
        kept = ~is_zero
        outcome_start, successor = starts(kept)[outcome_start], successor[kept]
        probability, cost = probability.take(kept), cost.take(kept)
    return Model(
        states=draft.states,
        maximize=draft.maximize,
        pair_start=draft.pair_start,
        action=draft.action,
        outcome_start=outcome_start,
        successor=successor,
        probability=probability.compact(),
        cost=cost.compact(),
        origin=replace(draft.origin, notes=draft.origin.notes + _note(changed, rescaled)),
    )


def _read_terms(raw: object) -> tuple[Reading, ...]:
    return tuple(read(term, is_probability=False) for term in (raw.terms if isinstance(raw, Terms) else (raw,)))


def _read_column(draft: Draft, column: Column[Any], what: str, reader: Callable[[Any], Any]) -> Column[Any]:
    column, table = column.used(), []
    for number, raw in enumerate(column.table):
        try:
            table.append(reader(raw))
        except InputError as error:
            draft.refuse(int((column.index == number).argmax()), f"{what} {error}")
    return Column(column.index, table)


class _Rows:
    """The distinct rows of probabilities, over which all sums are taken."""

    def __init__(self, draft: Draft, chances: Column[Reading]) -> None:
        self.draft, self.chances, start = draft, chances, draft.outcome_start
        self.kind, self.pairs = distinct_rows(chances.index, start[:-1], start[1:])
        self.start, outcomes = select_rows(start, self.pairs)
        self.index = chances.index[outcomes]

    def sums(self, numbers: Column[Exact]) -> Rationals:
        return Rationals.of(numbers.table).take(self.index).sum_rows(self.start)

    def is_off(self, numbers: Column[Exact]) -> Array:
        sums = self.sums(numbers)
        off: Array = sums.numerators != sums.denominators
        return off

    def beyond_rounding(self) -> Array:
        """The rows that rounding alone cannot have taken away from 1."""
        lowest = self.sums(self.chances.map(lambda x: x.value - x.radius))
        highest = self.sums(self.chances.map(lambda x: x.value + x.radius))
        has_mass = any_in_rows(self.start, Column(self.index, self.chances.table).where(lambda x: x.value > 0))
        beyond: Array = (
            (lowest.numerators > lowest.denominators) | (highest.numerators < highest.denominators) | ~has_mass
        )
        return beyond

    def refuse_first(self, is_bad: Array) -> None:
        if is_bad.any():
            row = int(is_bad.argmax())
            total = self.sums(self.chances.map(lambda reading: reading.value))[row]
            hint = "; write rounded numbers as fractions, such as 1/3" if abs(total - 1) * 50 <= 1 else ""
            self.draft.refuse(
                int(self.draft.outcome_start[self.pairs[row]]),
                f"the probabilities sum to {abridge(total, 24)}, not 1{hint}",
            )

    def rescale(self, numbers: Column[Exact]) -> tuple[Column[Exact], int]:
        """Divide each row by its sum. Also returns the number of pairs that this changes."""
        sums, is_off = self.sums(numbers), self.is_off(numbers)
        pairs = np.flatnonzero(is_off[self.kind])
        start, entries = select_rows(self.start, np.flatnonzero(is_off))
        divisors = Column(rows_of(start), sums.take(np.flatnonzero(is_off)).tolist()).tolist()
        table = [numbers.table[k] / divisor for k, divisor in zip(self.index[entries].tolist(), divisors, strict=True)]
        positions = select_rows(start, starts(is_off)[self.kind[pairs]])[1]
        return numbers.replace(select_rows(self.draft.outcome_start, pairs)[1], Column(positions, table)), len(pairs)


def _note(changed: dict[Exact, Exact], rescaled: int) -> tuple[str, ...]:
    parts = []
    if changed:
        written, fraction = next(iter(changed.items()))
        parts.append(
            f"read {counted(len(changed), 'rounded number')} as simple fractions "
            f"({float(written)!r} as {abridge(fraction)})"
        )
    if rescaled:
        parts.append(f"rescaled {counted(rescaled, 'row')} that rounding had left off 1")
    return (" and ".join(parts),) if parts else ()
