"""The versioned JSON form of a model, which keeps every name, its type and its place."""

import json
from collections.abc import Iterable
from dataclasses import replace
from typing import IO, Any

from exactssp.core.arrays import Column, rows_of
from exactssp.core.errors import InputError, quote, quote_all
from exactssp.core.numbers import to_text
from exactssp.formats.draft import Draft
from exactssp.formats.files import PathLike, decode, read_bytes
from exactssp.formats.options import Options
from exactssp.formats.rows import DEFAULT_GOAL, draft_of, tabulate
from exactssp.model import Model, Name

FORMAT, VERSION = "exactssp-model", 1
MAX_NESTING = 20
_KEYS = {
    "format": str,
    "version": int,
    "maximize": bool,
    "states": list,
    "goals": list,
    "outcomes": list,
    "parameters": dict,
}


class Decimal(str):
    """A JSON number with a point or an exponent, kept as written."""

    __slots__ = ()


def parse_json(text: str, place: str, first_line: int = 1) -> Any:
    """JSON data in which no decimal has passed through a binary float."""

    def without_repeats(members: list[tuple[str, Any]]) -> dict[str, Any]:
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


def check_document(document: Any, name: str, version: int, keys: dict[str, type], place: str) -> None:
    """Require a JSON object of the format `name`, in a known version, whose keys have the right types."""
    if not isinstance(document, dict) or document.get("format") != name:
        raise InputError(f'{place}: expected a JSON object with "format": "{name}"')
    if document.get("version") != version:
        raise InputError(
            f"{place}: version {quote(document.get('version'))} is not known; this release reads version {version}"
        )
    for key, entry in document.items():
        if key not in keys:
            raise InputError(f"{place}: the key {quote(key)} is not known; the keys are {quote_all(keys)}")
        if type(entry) is not keys[key]:
            raise InputError(f"{place}: {quote(key)} must be of type {keys[key].__name__}, but is {quote(entry)}")


def decode_name(entry: Any, place: str, depth: int = 0) -> Name:
    """A name from JSON: a string, an integer, or a list of names, which becomes a tuple."""
    if type(entry) in (str, int):
        name: Name = entry
        return name
    if type(entry) is list and depth < MAX_NESTING:
        return tuple(decode_name(part, place, depth + 1) for part in entry)
    raise InputError(f"{place}: a name is a string, an integer, or a list of them at most {MAX_NESTING} deep")


def encode_name(name: Name) -> Any:
    """The JSON data for a name. A name of any other type than `decode_name` gives becomes its text."""
    return name if _is_kept(name) else str(name)


def _is_kept(name: Name) -> bool:
    return type(name) in (str, int) or (type(name) is tuple and all(map(_is_kept, name)))


def read(path: PathLike, options: Options) -> Draft:
    """Read a JSON model."""
    source = str(path)
    document = parse_json(decode(read_bytes(path), path), source)
    check_document(document, FORMAT, VERSION, _KEYS, source)
    if options.cost is not None:
        raise InputError(f"{path}: a JSON model has one cost, so the cost option does not apply")

    def place(row: int) -> str:
        return f"{path}, outcome {row + 1}"

    rows = document.get("outcomes", [])
    for number, row in enumerate(rows):
        if type(row) is list and not {str, int}.issuperset(map(type, row[:3])):
            row[:3] = [decode_name(entry, place(number)) for entry in row[:3]]
    states = [decode_name(entry, f"{path}, states") for entry in document.get("states", [])]
    goals = options.goals or [decode_name(entry, f"{path}, goals") for entry in document.get("goals", [DEFAULT_GOAL])]
    draft = draft_of(tabulate(rows, source, place), goals, options.maximize or document.get("maximize", False), states)
    return replace(draft, parameters=document.get("parameters", {}))


def _dump(names: Iterable[Name]) -> list[str]:
    return [json.dumps(encode_name(name), ensure_ascii=False) for name in names]


def write(model: Model, file: IO[str]) -> tuple[str, ...]:
    """Write a JSON model, one outcome to a line."""
    states, pair = _dump(model.states), rows_of(model.outcome_start)
    file.write(f'{{\n  "format": "{FORMAT}",\n  "version": {VERSION},\n  "maximize": {json.dumps(model.maximize)},\n')
    file.write(f'  "states": [{", ".join(states)}],\n  "goals": [{", ".join(_dump(model.goals))}],\n  "outcomes": [')
    columns = (
        Column(model.owner[pair], states),
        Column(model.action.index[pair], _dump(model.action.table)),
        Column(model.successor, states),
        model.probability.map(to_text),
        model.cost.map(to_text),
    )
    rows = zip(*(column.tolist() for column in columns), strict=True)
    file.write(
        ",".join(f'\n    [{state}, {action}, {to}, "{chance}", "{cost}"]' for state, action, to, chance, cost in rows)
    )
    file.write("\n  ]\n}\n")
    is_lossless = all(map(_is_kept, (*model.states, *model.action.table)))
    return () if is_lossless else ("names that are not strings, integers or tuples of them were written as text",)
