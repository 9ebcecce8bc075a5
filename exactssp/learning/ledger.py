"""Checks of a run: for each, how often it held, was violated, was skipped and why, or was undecided."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

from exactssp.learning.arithmetic import Arithmetic

MOST_VIOLATIONS = 20
Relation: TypeAlias = Literal["≤", "="]
Claim: TypeAlias = tuple[str, Any, Relation, Any]
"""A statement in words, its left side, the relation and its right side."""
Finding: TypeAlias = Iterable[Claim] | str
"""What a check claims at one step, or the reason why it is skipped."""


class Comparison(NamedTuple):
    """Both sides of a statement at one step. `where` is a `(state, action)`, or None if it is about all states."""

    step: int
    where: Any
    statement: str
    left: Any
    relation: Relation
    right: Any


@dataclass
class Check:
    """The record of one check. `violations` keeps the first 20."""

    held: int = 0
    violated: int = 0
    undecided: int = 0
    reasons: Counter[str] = field(default_factory=Counter)
    violations: list[Comparison] = field(default_factory=list)

    @property
    def skipped(self) -> int:
        """How often a precondition failed. `reasons` says which."""
        return self.reasons.total()

    def record(self, finding: Finding, arithmetic: Arithmetic, step: int, where: Any = None) -> None:
        """Count one step: it holds if every claim does."""
        if isinstance(finding, str):
            self.reasons[finding] += 1
            return
        is_decided = True
        for statement, left, relation, right in finding:
            verdict = arithmetic.at_most(left, right) if relation == "≤" else arithmetic.equal(left, right)
            if verdict is False:
                self.violated += 1
                if len(self.violations) < MOST_VIOLATIONS:
                    sides = arithmetic.shown(left), relation, arithmetic.shown(right)
                    self.violations.append(Comparison(step, where, statement, *sides))
                return
            is_decided = is_decided and verdict is True
        self.held += is_decided
        self.undecided += not is_decided
