"""A model together with the properties that are asked of it."""

import os
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from exactssp.core.errors import InputError, quote
from exactssp.formats.files import PathLike, extension, read_text
from exactssp.formats.json_format import parse_json
from exactssp.formats.posing import Question
from exactssp.formats.prism_language import EXTENSIONS, constant_text
from exactssp.formats.runs import question_of, read_question
from exactssp.formats.source_drafts import BuiltDraft
from exactssp.formats.storm_models import is_jani
from exactssp.logic.declarations import declarations_in_model
from exactssp.logic.jani import texts_in
from exactssp.logic.jani_properties import properties_of
from exactssp.logic.prism_properties import PropertyFile
from exactssp.logic.properties import Property
from exactssp.model import Model, checked

PropertySource: TypeAlias = PathLike | Sequence[str] | None
"""A path, the text of some properties, or a list of such texts."""


def read_with_properties(
    model: Model | PathLike, properties: PropertySource, constants: Mapping[str, object] | None, *, strict: bool
) -> tuple[Question, list[Property]]:
    """Each constant goes to the properties if they declare it, and otherwise to the model."""
    if not isinstance(constants, Mapping | None):
        raise InputError(f"constants: expected a mapping of names to values but got {quote(constants)}")
    file, for_model = None if properties is None else _property_file(properties), dict(constants or {})
    own = {
        name: constant_text(name, for_model.pop(name))
        for name in (file.open_constants if file else ())
        if name in for_model
    }
    listed = None if file is None else list(file.properties(own))
    if isinstance(model, str | os.PathLike):
        _require_properties(listed, str(model))
        question = read_question(model, for_model, strict=strict)
    else:
        question = question_of(checked(model, needs_costs=False))
        _require_properties(listed, question.draft.name)
        if for_model:
            raise InputError(f"constants: the properties have no open constant {quote(next(iter(for_model)))}")
    if listed is None:
        draft, path = question.draft, question.draft.name
        document = draft.source.document() if isinstance(draft, BuiltDraft) else None
        if document is None or not (listed := list(properties_of(document, path))):
            raise InputError(f"{path}: it has no properties; give a .props file or a property's text")
    return question, listed


def constants_declared_in(path: str) -> set[str] | None:
    """The constants of a model checker's file. None for other sources, where a value may be a parameter's."""
    if extension(path) not in EXTENSIONS:
        return set() if extension(path) in (".drn", ".tra", ".pexp") else None
    if not is_jani(path):
        return {declaration.name for declaration in declarations_in_model(read_text(path))}
    match parse_json(read_text(path), path):
        case {"constants": constants}:
            return set(texts_in(constants))
    return set()


def _require_properties(listed: list[Property] | None, path: str) -> None:
    if not listed and (listed is not None or extension(path) != ".jani"):
        raise InputError("there is no property to check; give a .props file or a property's text")


def _property_file(properties: PathLike | Sequence[str]) -> PropertyFile:
    if isinstance(properties, str) and "[" in properties and not os.path.isfile(properties):
        return PropertyFile(properties, "")
    if isinstance(properties, str | os.PathLike):
        return PropertyFile(read_text(properties), str(properties))
    if not isinstance(properties, Sequence) or not all(isinstance(text, str) for text in properties):
        raise InputError(f"properties: expected a path or the text of properties, but got {quote(properties)}")
    return PropertyFile("\n;".join(properties), "")
