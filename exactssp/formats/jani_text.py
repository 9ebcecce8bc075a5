"""Changed copies of a JANI file, for Storm to build."""

import json
import re
from typing import NamedTuple

from exactssp.formats.json_format import Decimal
from exactssp.formats.posing import unused_name
from exactssp.logic.jani import Json, parts_of, texts_in
from exactssp.logic.jani_properties import reward_formulas_of


class WithFormulas(NamedTuple):
    """A file with one property for each of some reward `formulas`, and of the same name. `helper` is a new variable."""

    text: str
    formulas: list[str]
    helper: str


def asking_for_formulas(document: Json, without_value: set[str]) -> WithFormulas | None:
    """The copy from which Storm builds the reward formulas of the properties, but for those that lack a constant."""
    formulas = {name: part["exp"] for name, part in reward_formulas_of(document)}
    formulas = {name: formula for name, formula in formulas.items() if without_value.isdisjoint(texts_in(formula))}
    if not formulas:
        return None
    [zero] = new_rewards(document, ["zero"])
    document["properties"] = []
    for name, formula in formulas.items():
        # Storm takes a lone name for a transient variable, and a constant for a time, but builds any other sum.
        amount = {"op": "+", "left": formula, "right": zero}
        total = {"op": "Emin", "exp": amount, "accumulate": ["steps", "exit"], "reach": True}
        query = {"op": "filter", "fun": "values", "states": {"op": "initial"}, "values": total}
        document["properties"].append({"name": name, "expression": query})
    return WithFormulas(jani_text(document), list(formulas), zero)


def with_wider_types(document: Json) -> str:
    """The copy in which every variable's range has at least two values. None starts at a value that is new."""
    for scope in (document, *document["automata"]):
        for variable in scope.get("variables", ()):
            match variable:
                case {"type": {"base": "int", "upper-bound": upper}} if "initial-value" not in variable:
                    as_before = {"op": "≤", "left": variable["name"], "right": upper}
                    allowed = scope.get("restrict-initial", {"exp": True})["exp"]
                    scope["restrict-initial"] = {"exp": {"op": "∧", "left": allowed, "right": as_before}}
    for part in parts_of(document):
        match part:
            case {"kind": "bounded", "base": "int", "lower-bound": lower, "upper-bound": upper} if isinstance(
                part, dict
            ):
                part["upper-bound"] = {"op": "max", "left": upper, "right": {"op": "+", "left": lower, "right": 1}}
    return jani_text(document)


def jani_text(document: Json) -> str:
    """The text of what `parse_json` gave, with each decimal as it was written. The document is of no use afterwards."""
    for part in parts_of(document):
        for key, entry in part.items() if isinstance(part, dict) else enumerate(part) if isinstance(part, list) else ():
            if isinstance(entry, Decimal):
                part[key] = {"": "".join(entry)}  # type: ignore[index]
    return re.sub(r'\{"": "([-+.0-9eE]+)"\}', r"\1", json.dumps(document, ensure_ascii=False))


def new_rewards(document: Json, names: list[str]) -> list[str]:
    """Add rewards that are 0 unless an edge sets them. Returns their names, with primes where those were taken."""
    taken = set(texts_in(document))
    names = [unused_name(name, taken) for name in names]
    added = ({"name": name, "type": "real", "transient": True, "initial-value": 0} for name in names)
    document["variables"] = [*document.get("variables", ()), *added]
    return names
