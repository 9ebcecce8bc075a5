"""What a property asks, whether it came from PRISM's language or from JANI."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from exactssp.logic.expressions import TRUE, Expression, both, negation

Direction: TypeAlias = Literal["min", "max"]
NUMBER_FILTERS, TRUTH_FILTERS = ("min", "max", "avg", "sum"), ("forall", "exists", "count")


class EachStep(NamedTuple):
    """A reward of so much for every step."""

    amount: Expression


class RewardModel(NamedTuple):
    """One of the model's rewards: by name, by its number from 1, or the first. JANI also says when it counts."""

    name: str | int | None
    moments: frozenset[str] | None = None
    is_formula: bool = False
    """Whether it is a JANI expression, which Storm has to work out at every step."""


Reward: TypeAlias = EachStep | RewardModel


class Limit(NamedTuple):
    amount: Expression
    is_strict: bool = False


class Bound(NamedTuple):
    """How much a run must have spent when it gets to the target. Without a reward, steps count."""

    reward: Reward | None
    least: Limit | None
    most: Limit | None


class Until(NamedTuple):
    """The probability that `left` holds until `right` does or, if `is_negated`, that this fails."""

    left: Expression
    right: Expression
    bound: Bound | None
    is_negated: bool = False


class Total(NamedTuple):
    """The expected reward up to a `target`, or else of a number of `steps`."""

    reward: Reward
    target: Expression | None
    steps: Expression | None = None


class Threshold(NamedTuple):
    comparison: str
    amount: Expression


class Filter(NamedTuple):
    """How the values at some states become one. Without a function, they are treated like those at initial states."""

    function: str | None
    states: Expression


@dataclass(frozen=True)
class Query:
    measure: Until | Total
    direction: Direction | None
    threshold: Threshold | None = None
    filter: Filter | None = None


class Property(NamedTuple):
    """A query, or the reason that it cannot be answered. `place` is for errors."""

    name: str
    text: str
    place: str
    query: Query | str


def path_formula(operator: str, left: Expression, right: Expression, bound: Bound | None) -> Until:
    """One of U, F, G, W and R in terms of U. The operand of F and G is `right`."""
    if operator in ("U", "F"):
        return Until(left if operator == "U" else TRUE, right, bound)
    if operator == "W":
        return Until(negation(right), both(negation(left), negation(right)), bound, is_negated=True)
    return Until(negation(left) if operator == "R" else TRUE, negation(right), bound, is_negated=True)
