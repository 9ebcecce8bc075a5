"""Proved bounds on the values, at a cost that does not grow with the digits of the exact ones."""

from collections.abc import Mapping
from fractions import Fraction
from functools import cached_property

import numpy as np
from gmpy2 import mpq

from exactssp.analysis.exports import Columns, Tabular, columns_by_state
from exactssp.analysis.policy import Policy
from exactssp.analysis.q_values import QValues, q_values_of
from exactssp.analysis.solve import read_question
from exactssp.analysis.state_values import StateValues, values_of_costs
from exactssp.analysis.tables import ListByState
from exactssp.analysis.witness import RecurrentClass
from exactssp.certificates.document import Certificate, certificate_of
from exactssp.certificates.values_claims import enclosure_claims
from exactssp.core import limits, progress
from exactssp.core.errors import InputError
from exactssp.core.numbers import Exact, NumberLike, abridge, named_exact, to_fraction
from exactssp.core.rationals import largest_size
from exactssp.core.read_only import ReadOnly
from exactssp.model import Model, Name
from exactssp.solvers.enclosing import Enclosed, enclose_problem

DEFAULT_TOLERANCE = "1e-9"


class Enclosure(ReadOnly, Tabular):
    """Rational bounds on the values in the user's sign, with a policy and a certificate. `enclose` makes it.

    Parameters
    ----------
    model
        The model that was solved.
    enclosed
        What the solvers found.

    Attributes
    ----------
    model
        The model that was solved.
    lower
        For every state, a number that is at most its value. An infinite value is its own bound.
    upper
        Likewise, a number that is at least its value.
    policy
        An action for every state that is not a goal. Wherever the bounds are finite, its own values lie between them.
    is_policy_given
        Whether these are bounds on the values of the user's policy and not on the optimal ones.
    discount
        The discount, or None.

    Examples
    --------
    >>> import exactssp
    >>> bounds = exactssp.enclose(exactssp.example("machine"), discount="9/10")
    >>> bounds.lower["new"] <= exactssp.solve(bounds.model, discount="9/10").values["new"] <= bounds.upper["new"]
    True
    >>> bounds.width < 1e-7, bounds.is_policy_optimal
    (True, True)
    """

    def __init__(self, model: Model, enclosed: Enclosed) -> None:
        self.model, self._enclosed = model, enclosed
        self._sides = (enclosed.upper, enclosed.lower) if model.maximize else (enclosed.lower, enclosed.upper)
        lower, upper = (values_of_costs(model, side.values, side.infinite) for side in self._sides)
        self.lower: StateValues = lower
        self.upper: StateValues = upper
        solved = enclosed.lower
        self.policy, self.is_policy_given = Policy(model, solved.policy), solved.is_policy_given
        self.discount: Fraction | None = None if solved.discount is None else to_fraction(solved.discount)

    def _columns(self) -> Columns:
        bounds = {"lower": self.lower.to_numpy(exact=True), "upper": self.upper.to_numpy(exact=True)}
        return columns_by_state(self.model, bounds, self.policy)

    @cached_property
    def width(self) -> Fraction:
        """The largest distance between two finite bounds. A policy that was not given loses no more than this."""
        gaps = self.upper.finite + -self.lower.finite
        return to_fraction(largest_size(gaps.zero_outside(self.lower.infinite == 0)))

    @cached_property
    def q_lower(self) -> QValues:
        """For each `(state, action)`, a number that is at most its Q-value."""
        return q_values_of(self._sides[0], self.lower)

    @cached_property
    def q_upper(self) -> QValues:
        """For each `(state, action)`, a number that is at least its Q-value."""
        return q_values_of(self._sides[1], self.upper)

    @cached_property
    def is_action_optimal(self) -> ListByState[bool]:
        """For each state, whether the bounds prove the policy's action optimal. Bounds cannot prove a tie."""
        is_proved = np.zeros_like(self.model.is_goal) if self.is_policy_given else self._enclosed.surely_optimal()
        return ListByState(self.model, is_proved.tolist())

    @property
    def is_policy_optimal(self) -> bool:
        """Whether every action at a state of finite value is proved optimal, so that the policy loses nothing."""
        needed = (self.lower.infinite == 0) & ~self.model.is_goal
        return not self.is_policy_given and bool(np.array(self.is_action_optimal, bool)[needed].all())

    @cached_property
    def cycles(self) -> tuple[RecurrentClass, ...]:
        """The classes that make optimal values unbounded: every such state can reach one. Empty for a given policy."""
        return tuple(RecurrentClass(self.model, cycle) for cycle in self._enclosed.lower.cycles)

    @cached_property
    @progress.watched
    def certificate(self) -> Certificate:
        """A proof of both bounds, and that the policy's values lie between them: JSON data for `verify`."""
        return certificate_of(self.model, enclosure_claims(self.model, self._enclosed))


def read_tolerance(tolerance: NumberLike) -> Exact:
    """A user's tolerance, which must be positive."""
    if (share := named_exact(tolerance, "tolerance")) <= 0:
        raise InputError(f"tolerance: {abridge(share)} is not positive; for exact values, use solve")
    return min(share, mpq(1, 4))


@progress.watched
def enclose(
    model: Model,
    tolerance: NumberLike = DEFAULT_TOLERANCE,
    discount: NumberLike | None = None,
    policy: Mapping[Name, Name] | None = None,
) -> Enclosure:
    """Proved lower and upper bounds on all that `solve` gives. Use it where exact values would be too long.

    Parameters
    ----------
    model
        The model to solve. Its costs may have either sign, and it need not meet Assumption 1.1.
    tolerance
        No two bounds are further apart than this times the largest size of a finite value.
    discount
        A number from 0 to 1, as for `solve`.
    policy
        Enclose the values of this policy instead of the optimal ones, as for `solve`.

    Returns
    -------
    Enclosure
        Bounds on the values and Q-values, a policy and a certificate.

    Raises
    ------
    InputError
        If the tolerance is not positive, and as for `solve`.
    BudgetError
        If floats are of no use on this model, and its exact values do not fit in memory.

    Examples
    --------
    >>> import exactssp
    >>> from fractions import Fraction
    >>> bounds = exactssp.enclose(exactssp.example("free-loop"), tolerance="1e-40")
    >>> bounds.lower["depot"] <= Fraction(52, 9) <= bounds.upper["depot"] < bounds.lower["depot"] + Fraction("1e-39")
    True
    """
    share = read_tolerance(tolerance)
    problem, pairs, factor = read_question(model, policy, discount)
    with limits.advising(None):
        return Enclosure(model, enclose_problem(problem, share, pairs, factor))
