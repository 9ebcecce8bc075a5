"""From a source to a draft by way of Storm, and round what Storm gets wrong or refuses."""

import json
import tempfile
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from exactssp.core.errors import InputError, quote, quote_all
from exactssp.formats import drn, storm_process
from exactssp.formats.files import PathLike, extension, read_bytes
from exactssp.formats.jani_text import with_wider_types
from exactssp.formats.json_format import parse_json
from exactssp.formats.rounded_rows import with_rounded_rows
from exactssp.formats.umb_valuations import PackedValuations, read_valuations
from exactssp.logic.declarations import with_wider_ranges
from exactssp.logic.jani import Json
from exactssp.model.draft import Draft

MERGED_LABEL = "overlap_guards"
"""Storm's label for the states of a chain at which it merged several commands into one."""
_OUT_OF_RANGE_LABEL, _OUT_OF_RANGE_VARIABLE = "out_of_bounds", "_OutOfBoundsBit"
_LOCATION_PREFIX = "_loc_"
"""Storm makes a variable of the location of each JANI automaton, even if that never changes."""
_LONGEST_MESSAGE = 400
_WRONG_SUM = ("do not sum to one", "do not some to one")
"""Storm's words for it. The second are for commands that synchronise."""


def is_jani(path: PathLike) -> bool:
    return extension(path) == ".jani"


class Source(NamedTuple):
    """A file's text, and values for its open constants in PRISM's language."""

    path: str
    text: str
    constants: Mapping[str, str]

    def document(self) -> Json:
        """A new copy of a JANI file's data, or None for PRISM's language."""
        return parse_json(self.text, self.path) if is_jani(self.path) else None


class _Job(NamedTuple):
    source: Source
    constants: str
    properties: list[str]


class _Built(NamedTuple):
    """A draft without its valuations, and those of all that Storm takes for a variable."""

    draft: Draft
    valuations: PackedValuations | None


class _NarrowRangesError(InputError):
    """Some variables have just one value."""

    def __init__(self, path: str, only_values: Mapping[str, int]) -> None:
        super().__init__(f"{path}: Storm cannot build it, since the range of {quote_all(only_values)} has one value")
        self.only_values = only_values


def built_by_storm(source: Source, idle: Mapping[str, bool], properties: list[str], helpers: Collection[str]) -> Draft:
    """The reward of each of `properties` goes by that property's name, and valuations leave out the `helpers`.

    Storm wants a value even for an `idle` constant, which the model does not use. It gets one that no property sees.
    """
    stand_ins = {name: "false" if is_boolean else "0" for name, is_boolean in idle.items()}
    constants = ",".join(f"{name}={value}" for name, value in {**stand_ins, **source.constants}.items())
    draft, packed = _with_sound_ranges(_Job(source, constants, properties))
    if packed is None:
        return draft
    own = (name for name in packed.fields if name not in helpers and name != _OUT_OF_RANGE_VARIABLE)
    telling = [x for x in own if not x.startswith(_LOCATION_PREFIX) or len(packed.column_of(x).table) > 1]
    valuations = packed.of_variables(telling) if telling else None
    return replace(draft, annotations=replace(draft.annotations, valuations=valuations))


def _with_sound_ranges(job: _Job) -> _Built:
    """Storm gives no bits to a variable whose range has one value, and setting it may then wipe out other variables."""
    try:
        return _without_narrow_ranges(job)
    except _NarrowRangesError as error:
        return _with_wider_ranges(job, error.only_values)


def _without_narrow_ranges(job: _Job) -> _Built:
    """Most are found before any state is built. The others, such as an array's elements, show in the valuations."""
    built = _with_rounded_sums(job)
    fields = {} if built.valuations is None else built.valuations.fields
    narrow = {
        x: y.only_value for x, y in fields.items() if y.only_value is not None and not x.startswith(_LOCATION_PREFIX)
    }
    if narrow:
        raise _NarrowRangesError(job.source.path, narrow)
    return built


def _with_wider_ranges(job: _Job, narrow: Mapping[str, int]) -> _Built:
    source, document = job.source, job.source.document()
    text = with_wider_ranges(source.text, narrow) if document is None else with_wider_types(document)
    built = _with_rounded_sums(job._replace(source=source._replace(text=text)))
    columns = {} if built.valuations is None else built.valuations.columns()
    for name, value in narrow.items():
        if name in columns and list(columns[name].table) != [value]:
            raise InputError(
                f"{source.path}: the variable {quote(name)} must start at {value}, its only value, and stay there"
            )
    return built


def _with_rounded_sums(job: _Job) -> _Built:
    """Storm refuses probabilities that miss 1 by however little. We judge them as those of any other file."""
    try:
        return _run(job, allows_any_sum=False)
    except InputError as error:
        if not any(words in str(error) for words in _WRONG_SUM):
            raise
    draft, valuations = _run(job, allows_any_sum=True)
    if len(draft.annotations.labelled(_OUT_OF_RANGE_LABEL)):
        raise InputError(f"{job.source.path}: an update takes a variable out of its range")
    return _Built(with_rounded_rows(draft), valuations)


def _run(job: _Job, *, allows_any_sum: bool) -> _Built:
    path = job.source.path
    with tempfile.TemporaryDirectory() as folder:
        (copy := Path(folder, "model")).write_text(job.source.text, encoding="utf-8")
        request = storm_process.Request(str(copy), is_jani(path), job.constants, job.properties, allows_any_sum, folder)
        try:
            storm_process.build(request)
        except storm_process.StormError as error:
            message = " ".join(str(error).replace(str(copy), path).split())[:_LONGEST_MESSAGE]
            reason = message.rstrip(".") or "it crashed"
            raise InputError(f"{path}: Storm cannot build it: {reason}{_hint(message)}") from None
        if (narrow := Path(folder, "narrow.json")).exists():
            raise _NarrowRangesError(path, json.loads(narrow.read_text(encoding="utf-8")))
        draft = drn.read_data(read_bytes(Path(folder, "model.drn")), f"{path} as built")
        facts = json.loads(Path(folder, "facts.json").read_text(encoding="utf-8"))
        valuations = read_valuations(Path(folder, "model.umb"))
    labels = tuple(label for label in facts["labels"] if label not in (MERGED_LABEL, _OUT_OF_RANGE_LABEL))
    rewards = {name: draft.rewards[number] for name, number in facts["rewards"].items()}
    annotations = replace(draft.annotations, declared_labels=labels)
    draft = replace(draft, name=path, rewards=rewards, annotations=annotations, place=None)
    return _Built(draft, valuations and valuations.of_variables(facts["variables"]))


def _hint(message: str) -> str:
    """What to do about an error of Storm's."""
    if "unknown undefined constant" in message.lower():
        return "; set only the constants that the model itself leaves open"
    return "; set constants with --set NAME=VALUE or constants=" if "undefined constant" in message.lower() else ""
