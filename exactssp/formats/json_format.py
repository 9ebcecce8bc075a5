"""The versioned JSON form of a model, which keeps every name, its type and its place."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import IO, Any

from exactssp.core.arrays import Column, rows_of
from exactssp.core.errors import InputError, quote, quote_all
from exactssp.core.numbers import Exact, named_exact, to_text
from exactssp.formats.contents import Contents
from exactssp.formats.files import PathLike, read_text
from exactssp.formats.rows import draft_of, tabulate
from exactssp.model import Name
from exactssp.model.annotations import Annotations, ValuationTable, VariableValue, label_column, read_value
from exactssp.model.draft import Draft, Reward
from exactssp.model.objective import DEFAULT_GOAL, Objective, StateName, cost_word

FORMAT, VERSION = "exactssp-model", 2
MAX_NESTING = 20
_KEYS = {
    "format": str,
    "version": int,
    "maximize": bool,
    "states": list,
    "goals": list,
    "outcomes": list,
    "parameters": dict,
    "cost": str,
    "reward_models": dict,
    "labels": dict,
    "initial": list,
    "variables": dict,
}


class Decimal(str):
    """A JSON number with a point or an exponent, kept as written."""

    __slots__ = ()


def parse_json(text: str, place: str, first_line: int = 1) -> Any:
    """JSON data in which no decimal has passed through a binary float."""

    def without_repeats(members: list[tuple[str, object]]) -> dict[str, object]:
        if len(unique := dict(members)) < len(members):
            raise InputError(f"{place}: an object repeats a key; its keys are {quote_all(key for key, _ in members)}")
        return unique

    try:
        return json.loads(text, parse_float=Decimal, parse_constant=Decimal, object_pairs_hook=without_repeats)
    except json.JSONDecodeError as error:
        raise InputError(f"{place}, line {first_line - 1 + error.lineno}: not JSON, or cut off: {error.msg}") from None
    except RecursionError:
        raise InputError(f"{place}: the JSON is nested too deeply") from None
    except InputError:
        raise
    except ValueError:
        raise InputError(f"{place}: an integer is too long for JSON; put it in quotation marks") from None


def check_document(document: object, name: str, version: int, keys: dict[str, type], place: str) -> None:
    """Require a JSON object of the format `name`, in a version up to `version`, whose keys have the right types."""
    if not isinstance(document, dict) or document.get("format") != name:
        raise InputError(f'{place}: expected a JSON object with "format": "{name}"')
    if document.get("version") not in range(1, version + 1):
        raise InputError(
            f"{place}: version {quote(document.get('version'))} is not known; this release reads up to {version}"
        )
    for key, entry in document.items():
        if key not in keys:
            raise InputError(f"{place}: the key {quote(key)} is not known; the keys are {quote_all(keys)}")
        if type(entry) is not keys[key]:
            raise InputError(f"{place}: {quote(key)} must be of type {keys[key].__name__}, but is {quote(entry)}")


def decode_name(entry: object, place: str, depth: int = 0) -> Name:
    """A name from JSON: a string, an integer, or a list of names, which becomes a tuple."""
    if type(entry) in (str, int):
        return entry
    if type(entry) is list and depth < MAX_NESTING:
        return tuple(decode_name(part, place, depth + 1) for part in entry)
    raise InputError(f"{place}: a name is a string, an integer, or a list of them at most {MAX_NESTING} deep")


def encode_name(name: Name) -> object:
    """The JSON data for a name. A name of any other type than `decode_name` gives becomes its text."""
    return name if _is_kept(name) else str(name)


def _is_kept(name: Name) -> bool:
    return type(name) in (str, int) or (type(name) is tuple and all(map(_is_kept, name)))


def read(path: PathLike) -> Draft:
    """Read a JSON model. Version 1 is version 2 without the keys from "cost" on."""
    source = str(path)
    document = parse_json(read_text(path), source)
    check_document(document, FORMAT, VERSION, _KEYS, source)

    def place(row: int) -> str:
        return f"{path}, outcome {row + 1}"

    rows, maximize = document.get("outcomes", []), document.get("maximize", False)
    for number, row in enumerate(rows):
        if type(row) is list and not {str, int}.issuperset(map(type, row[:3])):
            row[:3] = [decode_name(entry, place(number)) for entry in row[:3]]
    states = [decode_name(entry, f"{path}, states") for entry in document.get("states", [])]
    goals = tuple(decode_name(entry, f"{path}, goals") for entry in document.get("goals", [DEFAULT_GOAL]))
    table, own = tabulate(rows, source, place, maximize), document.get("cost", cost_word(maximize))
    rewards = {own: table.rewards[cost_word(maximize)]}
    for name, section in document.get("reward_models", {}).items():
        rewards[name] = _reward_model(
            section, len(rows), f"{path}, reward model {quote(name)}", is_repeated=name == own
        )
    draft = draft_of(table._replace(rewards=rewards), states)
    return replace(
        draft,
        stated=Objective(tuple(map(StateName, goals)) or None, own),
        annotations=_annotations(document, draft),
        parameters=document.get("parameters", {}),
    )


def _reward_model(section: object, count: int, place: str, *, is_repeated: bool) -> Reward:
    match section:
        case {"maximize": bool(maximize), "numbers": list(numbers), **rest} if not rest and not is_repeated:
            if len(numbers) == count and all(isinstance(number, str | int) for number in numbers):
                return Reward(Column.of_numbers(numbers), maximize)
    raise InputError(f'{place}: expected a new name, "maximize", and "numbers" with one for each of {count:,} outcomes')


def _annotations(document: dict[str, Any], draft: Draft) -> Annotations:
    size, labels, variables = len(draft.states), document.get("labels"), document.get("variables", {})

    def numbers(entries: object, place: str) -> list[int]:
        try:
            if type(entries) is not list:
                raise InputError(f"expected a list of states but got {quote(entries)}")
            return [draft.state_number(decode_name(entry, "a state")) for entry in entries]
        except InputError as error:
            raise InputError(f"{draft.name}, {place}: {error}") from None

    for name, values in variables.items():
        if type(values) is not list or len(values) != size or not all(isinstance(x, str | int) for x in values):
            raise InputError(f"{draft.name}, variable {quote(name)}: expected one value for each of {size:,} states")
    labelled = {label: numbers(states, f"label {quote(label)}") for label, states in (labels or {}).items()}
    table = {name: Column.of_numbers(values).map(_variable_value) for name, values in variables.items()}
    return Annotations(
        labels=None if labels is None else label_column(size, labelled),
        declared_labels=tuple(labelled),
        start=decode_start(document.get("initial", []), lambda states: numbers(states, "initial"), draft.name),
        valuations=ValuationTable(table) if table else None,
    )


def _variable_value(entry: str | int) -> VariableValue:
    return read_value(entry) if isinstance(entry, str) else entry


def decode_start(entries: list[Any], numbers: Callable[[list[Any]], list[int]], source: str) -> dict[int, Exact]:
    """The initial distribution from a list of `[state, probability]`. `numbers` looks up the states."""
    if not all(type(entry) is list and len(entry) == 2 for entry in entries):
        raise InputError(f"{source}, initial: expected a list of [state, probability]")
    chances = [named_exact(chance, f"{source}, initial") for _, chance in entries]
    start = dict(zip(numbers([state for state, _ in entries]), chances, strict=True))
    if entries and (sum(start.values()) != 1 or min(chances) <= 0):
        raise InputError(f"{source}, initial: the probabilities must be positive and sum to 1, with each state once")
    return start


def _dump(data: object) -> str:
    return json.dumps(data, ensure_ascii=False)


def _sections(contents: Contents) -> Iterator[tuple[str, object]]:
    """Every key of the document but the outcomes."""
    model, (own, *others) = contents.model, contents.rewards
    annotations, states = model.annotations, list(map(encode_name, model.states))
    yield from (("format", FORMAT), ("version", VERSION), ("maximize", model.maximize))
    yield from (("states", states), ("goals", list(map(encode_name, model.goals))))
    if own.name != cost_word(model.maximize):
        yield "cost", own.name
    if others:
        yield (
            "reward_models",
            {x.name: {"maximize": x.maximize, "numbers": x.numbers.map(to_text).tolist()} for x in others},
        )
    if annotations.labels is not None:
        yield "labels", {x: [states[k] for k in annotations.labelled(x).tolist()] for x in annotations.label_names}
    if annotations.initial:
        yield "initial", [[states[state], to_text(chance)] for state, chance in annotations.initial.items()]
    if valuations := annotations.valuations:
        padding = [0] * (len(states) - len(valuations))
        columns = valuations.columns().items()
        yield (
            "variables",
            {name: x.map(lambda v: v if isinstance(v, int) else str(v)).tolist() + padding for name, x in columns},
        )


def write(contents: Contents, file: IO[str]) -> list[str]:
    """Write a JSON model, one outcome to a line."""
    rows = contents.rows
    file.write("{\n")
    file.writelines(f"  {_dump(key)}: {_dump(section)},\n" for key, section in _sections(contents))
    states, pair = [_dump(encode_name(name)) for name in rows.states], rows_of(rows.outcome_start)
    columns = (
        Column(rows.owner[pair], states),
        rows.action.map(lambda name: _dump(encode_name(name))).take(pair),
        Column(rows.successor, states),
        rows.probability.map(to_text),
        contents.rewards[0].numbers.map(to_text),
    )
    cells = zip(*(column.tolist() for column in columns), strict=True)
    outcomes = (f'\n    [{state}, {action}, {to}, "{chance}", "{cost}"]' for state, action, to, chance, cost in cells)
    file.write(f'  "outcomes": [{",".join(outcomes)}\n  ]\n}}\n')
    is_lossless = all(map(_is_kept, (*rows.states, *rows.action.table)))
    return [] if is_lossless else ["names that are not strings, integers or tuples of them were written as text"]
