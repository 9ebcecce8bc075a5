"""CSV, for people: columns `state,action,next,probability,cost`, and one row for each outcome."""

import csv
import io
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import IO, NamedTuple

import numpy as np

from exactssp.core.arrays import Array, Column, rows_of
from exactssp.core.errors import InputError, quote, quote_all
from exactssp.core.numbers import to_text
from exactssp.formats.csv_cells import read_name, read_numbers, write_name
from exactssp.formats.draft import Draft
from exactssp.formats.files import PathLike, decode, read_bytes
from exactssp.formats.options import Options
from exactssp.formats.rows import DEFAULT_GOAL, Table, draft_of
from exactssp.model import Model, Name

_COLUMNS = ("state", "action", "next", "probability")
_PARAMETER_MARK = "parameter"
_GOAL_MARK = "goal"
_MOST_LINES_ABOVE_HEADER = 50


class _Header(NamedTuple):
    line: int
    delimiter: str
    names: list[str]


def read(path: PathLike, options: Options) -> Draft:
    """Read a CSV file."""
    text = decode(read_bytes(path), path)
    header = _find_header(text, _COLUMNS, path)
    cost_name = _cost_column(header, options.cost, path)
    columns, lines = _read_cells(text, header, [header.names.index(name) for name in (*_COLUMNS, cost_name)], path)
    state, action, successor = (column.map(read_name).compact() for column in columns[:3])
    is_empty = [column.where(lambda cell: not cell.strip()) for column in columns]
    marks_goal = action.where(lambda name: name.lower() == _GOAL_MARK) & np.all(is_empty[2:], axis=0) & ~is_empty[0]
    declares = action.where(lambda name: name.lower() == _PARAMETER_MARK) & is_empty[4] & ~is_empty[0]
    parameters: dict[str, str] = {}
    for row in np.flatnonzero(declares).tolist():
        if state[row] in parameters:
            raise InputError(f"{path}, line {lines[row]}: the parameter {quote(state[row])} is declared twice")
        # Without quotation marks, the comma in a range splits it over two cells.
        parameters[state[row]] = ",".join(filter(str.strip, (columns[2][row], columns[3][row])))
    rows = ~marks_goal & ~declares
    for name, is_missing in zip((*_COLUMNS, cost_name), is_empty, strict=True):
        if (is_missing := is_missing & rows).any():
            raise InputError(f"{path}, line {lines[is_missing.argmax()]}: the {name} is missing; is the row cut off?")

    marked: list[Name] = list(state.take(marks_goal).tolist())
    lines = lines[rows]

    def place(row: int) -> str:
        return f"{path}, line {lines[row]}"

    probability, cost = read_numbers(
        columns[3].take(rows).used(), columns[4].take(rows).used(), header.delimiter, place
    )
    table = Table(
        state.take(rows).used(), action.take(rows), successor.take(rows).used(), probability, cost, str(path), place
    )
    goals: list[Name] = [read_name(str(goal)) for goal in options.goals] or marked or [_default_goal(table)]
    draft = draft_of(table, goals, options.maximize or cost_name == "reward", [*table.state.table, *marked])
    notes = (*draft.origin.notes, *_lookalikes(table))
    return replace(draft, origin=replace(draft.origin, cost=options.cost, notes=notes), parameters=parameters)


def _lookalikes(table: Table) -> list[str]:
    """A typo in the first column makes a new state to which nothing leads, and no other check notices that."""

    def loosely(name: Name) -> str:
        return unicodedata.normalize("NFKC", str(name)).casefold().rstrip(".")

    reached, seen = set(table.next.table), dict[str, Name]()
    for name in table.state.table:
        if (other := seen.setdefault(loosely(name), name)) != name and not {name, other} <= reached:
            return [f"{quote(other)} and {quote(name)} are read as two states, but may be one with a typo"]
    return []


def read_choices(text: str, path: PathLike) -> list[tuple[str, str, str]]:
    """The place, state and action of each row of a policy."""
    header = _find_header(text, _COLUMNS[:2], path)
    columns, lines = _read_cells(text, header, [header.names.index(name) for name in _COLUMNS[:2]], path)
    states, actions = (column.map(read_name).tolist() for column in columns)
    return [(f"{path}, line {line}", state, action) for line, state, action in zip(lines, states, actions, strict=True)]


def _default_goal(table: Table) -> Name:
    """ "goal", or a successor without rows that differs from it in letter case alone."""
    spellings = [
        name for name in table.next.table if str(name).lower() == DEFAULT_GOAL and name not in table.state.table
    ]
    return spellings[0] if len(spellings) == 1 else DEFAULT_GOAL


def _lines(text: str) -> Iterator[str]:
    return io.StringIO(text, newline="")


def _find_header(text: str, required: tuple[str, ...], path: PathLike) -> _Header:
    """The first line that names the columns. What stands above it is a title."""
    nearest, most_found = _Header(1, ",", []), -1
    for number, line in enumerate(islice(_lines(text[: 2**20]), _MOST_LINES_ABOVE_HEADER + 1), 1):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line[: 2**16]], delimiter=delimiter, skipinitialspace=True), [])
            header = _Header(number, delimiter, [read_name(cell).lower() for cell in cells])
            found = len(set(required).intersection(header.names))
            if found == len(required):
                return header
            if found > most_found:
                nearest, most_found = header, found
    missing = quote_all(name for name in required if name not in nearest.names)
    raise InputError(
        f"{path}, line {nearest.line}: expected a header that names the columns {', '.join(required)}; "
        f"missing: {missing}"
    )


def _cost_column(header: _Header, wanted: str | None, path: PathLike) -> str:
    place = f"{path}, line {header.line}"
    others = [name for name in header.names if name and name not in _COLUMNS]
    found = [name for name in (["cost", "reward"] if wanted is None else [read_name(wanted).lower()]) if name in others]
    if len(found) > 1:
        raise InputError(f"{place}: there is both a cost and a reward column; choose one with the cost option")
    if not found:
        missing = "'cost' or 'reward'" if wanted is None else quote(wanted)
        raise InputError(
            f"{place}: there is no column {missing}; the cost option can choose among: {quote_all(others)}"
        )
    for name in (*_COLUMNS, *found):
        if header.names.count(name) > 1:
            raise InputError(f"{place}: the column {quote(name)} stands twice")
    return found[0]


def _read_cells(text: str, header: _Header, positions: list[int], path: PathLike) -> tuple[list[Column[str]], Array]:
    """The chosen columns, and the line on which each row starts. Empty rows are skipped."""
    reader = csv.reader(islice(_lines(text), header.line, None), delimiter=header.delimiter, skipinitialspace=True)
    width = max(k for k, name in enumerate(header.names) if name) + 1
    cells: list[str] = []
    lines, line = [], header.line + 1
    try:
        for row in reader:
            if len(row) != width:
                if "".join(row[width:]).strip():
                    raise InputError(
                        f"{path}, line {line}: more cells than the header has; is a decimal comma not quoted?"
                    )
                row = (row + [""] * width)[:width]
            if row[0].strip() or "".join(row).strip():
                cells += row
                lines.append(line)
            line = header.line + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}; is a quotation mark not closed?") from None
    return [Column.of(cells[position::width]) for position in positions], np.array(lines, np.int64)


def write(model: Model, file: IO[str]) -> tuple[str, ...]:
    """Write a CSV file. Goals other than a single "goal" get a row that marks them."""
    names = list(map(write_name, model.states))
    pair = rows_of(model.outcome_start)
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow([*_COLUMNS, "reward" if model.maximize else "cost"])
    columns = (
        Column(model.owner[pair], names),
        model.action.compact().map(write_name).take(pair),
        Column(model.successor, names),
        model.probability.map(to_text),
        model.cost.map(to_text),
    )
    writer.writerows(zip(*(column.tolist() for column in columns), strict=True))
    if model.goals != (DEFAULT_GOAL,) or not model.pair_count:
        writer.writerows([write_name(goal), _GOAL_MARK, "", "", ""] for goal in model.goals)
    return ()
