"""`load` and `save`, which choose a format by the file's extension."""

import os
from collections.abc import Callable, Mapping
from typing import IO, Any

from exactssp.core import progress
from exactssp.core.errors import InputError, quote
from exactssp.formats import csv_format, drn, json_format, prism_explicit, prism_language
from exactssp.formats.draft import Draft, finish
from exactssp.formats.files import PathLike, extension, writing
from exactssp.formats.options import Options
from exactssp.formats.rows import goal_list
from exactssp.model import Model, Name, checked

_READERS: dict[str, Callable[[PathLike, Options], Draft]] = {
    ".csv": csv_format.read,
    ".tsv": csv_format.read,
    ".json": json_format.read,
    ".drn": drn.read,
    ".tra": prism_explicit.read,
    **dict.fromkeys(prism_language.EXTENSIONS, prism_language.read),
}
_WRITERS: dict[str, Callable[[Model, IO[str]], tuple[str, ...]]] = {
    ".csv": csv_format.write,
    ".json": json_format.write,
    ".drn": drn.write,
}


def load(
    path: PathLike, *, goal: Name | list[Name] = None, cost: str | None = None, maximize: bool = False,
    strict: bool = False, constants: Mapping[str, Any] | None = None,
) -> Model:  # fmt: skip
    """Read a model from a file, which may be compressed as .xz or .gz.

    `goal` names the goal state, or the goal label of a model checker's file; it may be a list. `cost`
    names a reward model or a CSV column. The model maximizes if `maximize` is set or the file says so.
    `strict` refuses to read rounded numbers as the fractions behind them. `constants` are for
    PRISM and JANI models. Raises `InputError`, naming the place, if the file is not a model.
    """
    return finish(read_draft(path, goal, cost, maximize, strict=strict, constants=constants), strict=strict)


def read_draft(
    path: PathLike,
    goal: Name | list[Name],
    cost: str | None,
    maximize: bool,
    *,
    strict: bool,
    constants: Mapping[str, Any] | None = None,
) -> Draft:
    """A file's content, before its numbers are checked."""
    progress.report("reading the model")
    options = Options([] if goal is None else goal_list(goal), cost, maximize, strict, constants or {})
    read = _READERS[_known_extension(path, list(_READERS))]
    if not isinstance(options.constants, Mapping):
        raise InputError(f"constants: expected a mapping of names to values but got {quote(constants)}")
    if constants and read is not prism_language.read:
        raise InputError(f"{path}: only PRISM-language and JANI models have constants")
    return read(path, options)


def save(model: Model, path: PathLike) -> tuple[str, ...]:
    """Write a model as .csv, .json or .drn, whole or not at all. Returns a note on anything the format drops."""
    progress.report("writing the model")
    write = _WRITERS[_known_extension(path, list(_WRITERS))]
    with writing(path) as file:
        return write(checked(model), file)


def _known_extension(path: PathLike, known: list[str]) -> str:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"expected a path but got {quote(path)}")
    if extension(path) not in known:
        raise InputError(f"{path}: the name must end in {', '.join(known)}, optionally followed by .xz or .gz")
    return extension(path)
