"""Reading the properties of a JANI file."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import cast

from exactssp.core.errors import InputError, quote
from exactssp.logic.expressions import TRUE, Expression, Identifier, Literal, Operation, expression_text
from exactssp.logic.jani import COMPARISONS, Json, functions_of, jani_expression, parts_of
from exactssp.logic.parsing import UnsupportedError
from exactssp.logic.properties import (
    NUMBER_FILTERS,
    Bound,
    Direction,
    EachStep,
    Filter,
    Limit,
    Property,
    Query,
    Reward,
    RewardModel,
    Threshold,
    Total,
    Until,
    path_formula,
)

_MEASURES = ("Pmin", "Pmax", "Emin", "Emax")
_THRESHOLDS = COMPARISONS | {"=": "=", "≠": "!="}
_MALFORMED = (KeyError, TypeError, AttributeError, ValueError, RecursionError)
_MIRRORED = str.maketrans("<>", "><")
_FILTERS = {"values": None, "∀": "forall", "∃": "exists", "count": "count"} | {name: name for name in NUMBER_FILTERS}


def properties_of(document: Json, path: str) -> Iterator[Property]:
    """Each property of the file."""
    reader = _Reader(document)
    for number, entry in enumerate(document.get("properties", ()), 1):
        query: Query | str
        try:
            query = reader.query(entry["expression"])
        except InputError as error:
            query = str(error)
        except _MALFORMED:
            query = "it is not a property as JANI defines them"
        parts = entry if isinstance(entry, dict) else {}
        text = json.dumps(parts.get("expression"), ensure_ascii=False, default=str)
        yield Property(str(parts.get("name", number)), text, path, query)


def accumulations_in(document: Json) -> Iterator[Json]:
    """The parts of the properties that sum up a reward, `exp`, at the moments `accumulate`."""
    for part in parts_of(document.get("properties")):
        if isinstance(part, dict) and isinstance(part.get("accumulate"), list):
            yield part


def reward_formulas_of(document: Json) -> Iterator[tuple[str, Json]]:
    """Each of those parts whose reward is a formula that can be read, with the formula's name."""
    for part in accumulations_in(document):
        with suppress(InputError, *_MALFORMED):
            if (name := _Reader(document).formula_name(part)) is not None:
                yield name, part


def _operator(data: Json) -> Json:
    return data.get("op") if isinstance(data, dict) else None


class _Reader:
    def __init__(self, document: Json) -> None:
        self._functions = functions_of(document)
        self._transients = {x["name"] for x in document.get("variables", ()) if x.get("transient")}
        self._whole_constants = {x["name"] for x in document.get("constants", ()) if x["type"] == "int"}

    def _expression(self, data: Json) -> Expression:
        return jani_expression(data, self._functions)

    def query(self, data: Json) -> Query:
        operator = _operator(data)
        if operator == "filter":
            if data["fun"] not in _FILTERS or _operator(data["values"]) == "filter":
                raise UnsupportedError(f"the filter {quote(data['fun'])} is not supported here")
            states = Filter(_FILTERS[data["fun"]], self._expression(data["states"]))
            return replace(self.query(data["values"]), filter=states)
        if operator in _THRESHOLDS:
            comparison, measure, amount = _THRESHOLDS[operator], data["left"], data["right"]
            if _operator(measure) not in _MEASURES:
                comparison, measure, amount = comparison.translate(_MIRRORED), amount, measure
            threshold = Threshold(comparison, self._expression(amount))
            return replace(self._measure(measure), threshold=threshold)
        return self._measure(data)

    def _measure(self, data: Json) -> Query:
        if (operator := _operator(data)) not in _MEASURES:
            self._expression(data)
            raise UnsupportedError(f"a property without one of the operators {', '.join(_MEASURES)} is not supported")
        return Query(
            self._path(data["exp"]) if operator[0] == "P" else self._total(data), cast(Direction, operator[1:])
        )

    def _path(self, data: Json) -> Until:
        if (operator := _operator(data)) not in ("U", "W", "R", "F", "G"):
            raise UnsupportedError(f"the operator {quote(operator)} is not supported under P")
        if "time-bounds" in data:
            raise UnsupportedError("time-bounds are not supported")
        bounds = [self._bound(None, data["step-bounds"])] if "step-bounds" in data else []
        bounds += (self._bound(self._reward(x), x["bounds"]) for x in data.get("reward-bounds", ()))
        if len(bounds) > 1:
            raise UnsupportedError("several bounds on one operator are not supported")
        left = self._expression(data["left"]) if "left" in data else TRUE
        right = self._expression(data["exp" if operator in "FG" else "right"])
        return path_formula(operator, left, right, bounds[0] if bounds else None)

    def _bound(self, reward: Reward | None, interval: Json) -> Bound:
        least, most = (
            Limit(self._expression(interval[end]), bool(interval.get(f"{end}-exclusive"))) if end in interval else None
            for end in ("lower", "upper")
        )
        return Bound(reward, least, most)

    def _total(self, data: Json) -> Total:
        for key in ("time-instant", "reward-instants"):
            if key in data:
                raise UnsupportedError(f"{key} is not supported")
        if ("reach" in data) == ("step-instant" in data):
            raise UnsupportedError(f"{data['op']} is supported with just one of reach and step-instant")
        target, steps = (self._expression(data[key]) if key in data else None for key in ("reach", "step-instant"))
        return Total(self._reward(data), target, steps)

    def _reward(self, data: Json) -> Reward:
        moments = frozenset(data.get("accumulate", ())) & {"steps", "exit"}
        if not moments:
            raise UnsupportedError("a reward that accumulates on neither steps nor exit is not supported")
        amount, name = self._expression(data["exp"]), self.formula_name(data)
        if name is not None:
            return RewardModel(name, moments, is_formula=True)
        if isinstance(amount, Identifier) and amount.name not in self._whole_constants:
            return RewardModel(amount.name, moments)
        return EachStep(Operation("+", (amount, amount)) if len(moments) == 2 else amount)

    def formula_name(self, data: Json) -> str | None:
        """The name of a reward that is neither a transient variable nor the same whole number at each step."""
        amount = self._expression(data["exp"])
        if isinstance(amount, Identifier) and amount.name in self._transients:
            return None
        # A number of steps may go beyond a deadlock, where Storm knows that nothing more is earned.
        if self._is_whole(amount) and "step-instant" not in data:
            return None
        return f"({expression_text(amount)})"

    def _is_whole(self, amount: Expression) -> bool:
        match amount:
            case Literal(value):
                return type(value) is int
            case Identifier(name):
                return name in self._whole_constants
        return False
