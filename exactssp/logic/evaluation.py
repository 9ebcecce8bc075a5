"""The value of an expression at every state at once, in exact arithmetic.

Variables take few values, so an operator is applied once to each combination that occurs.
"""

import math
import operator
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import partial, reduce
from typing import Any, TypeAlias

import numpy as np
from gmpy2 import mpq

from exactssp.core.arrays import Column, Index, Mask
from exactssp.core.errors import InputError, quote, quote_all
from exactssp.core.interning import combined
from exactssp.core.numbers import Exact, abridge, to_fraction
from exactssp.logic.expressions import Expression, Identifier, LabelName, Literal, expression_text
from exactssp.logic.parsing import parse_expression
from exactssp.logic.roots import Root, in_same_order, power

Entry: TypeAlias = Any
"""A truth value, any rational, a `Root`, a variable's text, or None where it is undefined, as after a division by 0."""
Definitions: TypeAlias = Mapping[str, Expression | str]
"""Constants and formulas. Text is parsed when it is first needed."""
_COMPARISONS = ("<", "<=", ">", ">=", "=", "!=")
_ON_NUMBERS: dict[tuple[str, int], Callable[..., Entry]] = {
    ("-", 1): operator.neg,
    ("abs", 1): abs,
    ("floor", 1): lambda number: math.floor(number),
    ("ceil", 1): lambda number: math.ceil(number),
    ("round", 1): lambda number: math.floor(number + mpq(1, 2)),
    ("+", 2): operator.add,
    ("-", 2): operator.sub,
    ("*", 2): operator.mul,
    ("/", 2): lambda top, bottom: mpq(top) / bottom if bottom else None,
    ("mod", 2): lambda top, bottom: top % bottom if bottom else None,
    ("pow", 2): power,
    ("min", 2): min,
    ("max", 2): max,
    ("<", 2): operator.lt,
    ("<=", 2): operator.le,
    (">", 2): operator.gt,
    (">=", 2): operator.ge,
    ("=", 2): operator.eq,
    ("!=", 2): operator.ne,
}
_ON_TRUTHS: dict[tuple[str, int], Callable[..., bool]] = {
    ("!", 1): operator.not_,
    ("&", 2): operator.and_,
    ("|", 2): operator.or_,
    ("=>", 2): operator.le,
    ("<=>", 2): operator.eq,
    ("=", 2): operator.eq,
    ("!=", 2): operator.ne,
}
_SETTLED_BY_THE_LEFT = {("&", False): False, ("|", True): True, ("=>", False): True}


def _apply(name: str, *operands: Entry) -> Entry:
    if None in operands:
        return _SETTLED_BY_THE_LEFT.get((name, operands[0]))
    kinds, key = {type(operand) for operand in operands}, (name, len(operands))
    if kinds == {bool} and key in _ON_TRUTHS:
        return _ON_TRUTHS[key](*operands)
    if kinds.isdisjoint((bool, str)) and key in _ON_NUMBERS:
        if Root not in kinds:
            return _ON_NUMBERS[key](*operands)
        return _ON_NUMBERS[key](*in_same_order(*operands)) if name in _COMPARISONS else None
    raise InputError(f"{name} cannot be applied to {' and '.join(map(_shown, operands))}")


def _shown(operand: Entry) -> str:
    if isinstance(operand, bool):
        return str(operand).lower()
    return quote(operand) if isinstance(operand, str | Root) else abridge(mpq(operand))


def _combined(name: str, left: Column[Entry], right: Column[Entry]) -> Column[Entry]:
    if len(right.table) == 1:
        return left.map(lambda entry: _apply(name, entry, right.table[0]))
    return combined(partial(_apply, name), left, right).compact()


class Evaluator:
    """Gives identifiers and labels their meaning on `size` states."""

    def __init__(
        self,
        size: int,
        variables: Mapping[str, Column[Entry]],
        definitions: Definitions,
        labelled: Callable[[str], Mask],
    ) -> None:
        self.size, self._variables, self._definitions, self._labelled = size, variables, definitions, labelled
        self._defined: dict[str, Column[Entry]] = {}

    def states_where(self, expression: Expression) -> Mask:
        """The states at which a condition holds."""
        column = self._defined_everywhere(expression)
        if any(not isinstance(entry, bool) for entry in column.table):
            raise InputError(f"{quote(expression_text(expression))} is not true or false")
        return column.where(bool)

    def number(self, expression: Expression) -> Fraction:
        """The value of an expression that is the same number at every state."""
        table = self._defined_everywhere(expression).table
        if len(table) > 1 or isinstance(table[0], bool | str | Root):
            raise InputError(f"{quote(expression_text(expression))} is not a constant rational number")
        return to_fraction(mpq(table[0]))

    def numbers(self, expression: Expression) -> Column[Exact]:
        """The value of an expression that is a number at every state."""
        column = self._defined_everywhere(expression)
        if any(isinstance(entry, bool | str | Root) for entry in column.table):
            raise InputError(f"{quote(expression_text(expression))} is not a rational number")
        return column.map(mpq)

    def _defined_everywhere(self, expression: Expression) -> Column[Entry]:
        try:
            column = self._column(expression).compact()
        except RecursionError:
            raise InputError("a formula refers to itself, or is nested too deeply") from None
        if None in column.table:
            raise InputError(f"{quote(expression_text(expression))} has no rational value at some state")
        return column

    def _column(self, expression: Expression) -> Column[Entry]:
        match expression:
            case Literal(value):
                return Column(np.zeros(self.size, Index), [mpq(value) if isinstance(value, Fraction) else value])
            case LabelName(name):
                return Column(self._labelled(name).astype(Index), [False, True])
            case Identifier(name):
                return self._named(name)
        name, operands = expression.operator, map(self._column, expression.operands)
        if name == "?":
            condition, chosen, other = operands
            condition = condition.map(lambda entry: _apply("&", entry, True))
            holds, is_undefined = condition.where(bool), np.flatnonzero(condition.where(lambda entry: entry is None))
            other = other.replace(np.flatnonzero(holds), chosen.take(holds))
            return other.replace(is_undefined, condition.take(is_undefined)).used()
        if len(expression.operands) == 1:
            return next(operands).map(lambda entry: _apply(name, entry))
        return reduce(lambda left, right: _combined(name, left, right), operands)

    def _named(self, name: str) -> Column[Entry]:
        if name in self._definitions:
            if name not in self._defined:
                meaning = self._definitions[name]
                self._defined[name] = self._column(parse_expression(meaning) if isinstance(meaning, str) else meaning)
            return self._defined[name]
        if name in self._variables:
            return self._variables[name]
        known = f"the variables are {quote_all(self._variables)}" if self._variables else "the model has no variables"
        raise InputError(
            f"{quote(name)} is not a variable, a formula or a constant with a value; {known}, "
            "and a label stands in double quotes"
        )
