"""PRISM-language and JANI models, which stormpy builds."""

import re
from collections.abc import Mapping
from dataclasses import fields

from exactssp.core.errors import InputError, quote
from exactssp.core.numbers import named_exact, to_text
from exactssp.formats.extras import require_package
from exactssp.formats.files import PathLike, read_text
from exactssp.formats.outcome_rewards import without_rounded_means
from exactssp.formats.source_drafts import BuiltDraft, build
from exactssp.formats.storm_models import Source, is_jani
from exactssp.logic.declarations import (
    with_model_type,
    with_named_rewards,
)
from exactssp.model.draft import Draft

EXTENSIONS = (".prism", ".nm", ".pm", ".jani")


def constant_text(name: str, value: object) -> str:
    """A constant's value in PRISM's language."""
    if not re.fullmatch(r"\w+", str(name)):
        raise InputError(f"{quote(name)} is not the name of a constant")
    text = str(value).lower()
    return text if text in ("true", "false") else to_text(named_exact(value, name))


def read(path: PathLike, constants: Mapping[str, object]) -> Draft:
    """Build the model in exact arithmetic, with every label, reward model and valuation."""
    text = read_text(path)
    text = text if is_jani(path) else with_named_rewards(with_model_type(text))
    require_package("stormpy", f"{path}: this format")
    source = Source(str(path), text, {name: constant_text(name, value) for name, value in constants.items()})
    draft = without_rounded_means(build(source), source)
    return BuiltDraft(**{field.name: getattr(draft, field.name) for field in fields(draft)}, source=source)
