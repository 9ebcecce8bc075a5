"""Stepsizes, and the rules that give them."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from gmpy2 import iroot, mpq

from exactssp.core.errors import InputError, quote
from exactssp.core.numbers import Exact, NumberLike, exact, named_exact, to_text

_DECIMAL = r"[0-9.]+(?:e-?[0-9]+)?"
_NUMBER = rf"[0-9]+/[0-9]+|{_DECIMAL}"
_FACTOR = rf"-?(?:{_DECIMAL}|\(-?(?:{_NUMBER})\))"  # a fraction needs brackets, as n^2/3 could be a third of n²
_RULE = re.compile(
    rf"(?:(?P<scale>{_NUMBER})(?:\*|(?P<divides>/)))?(?:n|\(n\+(?P<offset>{_NUMBER})\)|\((?P<before>{_NUMBER})\+n\))"
    rf"(?:\^(?P<exponent>{_FACTOR}))?"
)
_POWER = re.compile(rf"(?:({_NUMBER})\*)?({_DECIMAL}|\((?:{_NUMBER})\))\^({_FACTOR})")
_LARGEST_EXPONENT, _HIGHEST_ROOT = 16, 10**6


class Power(NamedTuple):
    """The irrational number scale × base^−exponent."""

    scale: Exact
    base: Exact
    exponent: Exact

    def __float__(self) -> float:
        return float(float(self.scale) * float(self.base) ** -float(self.exponent))

    def __str__(self) -> str:
        return f"{to_text(self.scale)}*({to_text(self.base)})^(-{to_text(self.exponent)})"


def power(scale: Exact, base: Exact, exponent: Exact) -> Exact | Power:
    """scale × base^−exponent, as a rational if it is one."""
    if exponent.denominator == 1:
        return scale / base**exponent.numerator
    roots = [iroot(part, int(exponent.denominator)) for part in (base.numerator, base.denominator)]
    if scale and not all(is_exact for _, is_exact in roots):
        return Power(scale, base, exponent)
    return scale / mpq(roots[0][0], roots[1][0]) ** exponent.numerator


def _factor(text: str) -> Exact:
    return exact(re.sub("[()]", "", text).replace("--", ""))


def _exponent(number: Exact) -> Exact:
    if not 0 <= number <= _LARGEST_EXPONENT or number.denominator > _HIGHEST_ROOT:
        raise InputError(f"stepsize: the power must be from 0 to -{_LARGEST_EXPONENT}, with at most 6 decimals")
    return number


def read_stepsize(given: Any) -> Exact | Power:
    """One stepsize: a number that is not negative, or text such as "5^-0.6"."""
    if isinstance(given, str) and (match := _POWER.fullmatch(given.replace(" ", ""))) and _factor(match[2]):
        return power(exact(match[1] or 1), _factor(match[2]), _exponent(-_factor(match[3])))
    if (number := named_exact(given, "stepsize")) < 0:
        raise InputError(f"stepsize: {quote(given)} is negative")
    return number


@dataclass(frozen=True)
class StepsizeRule:
    """Gives the stepsize of a pair's n-th update, from n = 1."""

    text: str
    at: Callable[[int], Exact | Power]
    meets_2_8: bool | None
    """Whether Σγ = ∞ and Σγ² < ∞, for a pair that is updated for ever. None for a user's function."""


def stepsize_rule(rule: NumberLike | Callable[[int], NumberLike]) -> StepsizeRule:
    """A rule from a constant, from text such as "1/n", "10/(n+9)" or "n^-0.6", or from a function of n.

    >>> [stepsize_rule(rule).meets_2_8 for rule in ("1/n", "n^-0.6", "1/sqrt(n)", "1/n^2", "0.1")]
    [True, True, False, False, False]
    """
    if callable(rule):
        return StepsizeRule("given by a function", lambda n: read_stepsize(rule(n)), None)
    if not (isinstance(rule, str) and "n" in rule):
        constant = read_stepsize(rule)
        return StepsizeRule(str(constant), lambda _: constant, False)
    match = _RULE.fullmatch(rule.replace(" ", "").replace("**", "^").replace("sqrt(n)", "n^0.5"))
    if match is None:
        raise InputError(f"stepsize: {quote(rule)} is not a constant, or of a form like 1/n, 10/(n+9) or n^(-2/3)")
    scale, offset = exact(match["scale"] or 1), exact(match["offset"] or match["before"] or 0)
    exponent = _exponent(_factor(match["exponent"] or "1") * (1 if match["divides"] else -1))
    return StepsizeRule(rule, lambda n: power(scale, n + offset, exponent), scale > 0 and 1 < 2 * exponent <= 2)
