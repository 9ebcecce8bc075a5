"""Claims about runs, in which a target takes the place of the goal."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from gmpy2 import mpq

from exactssp.certificates.document import Certificate, Claims, certificate_of, choices, stored_texts, with_infinities
from exactssp.certificates.values_claims import ending_evidence
from exactssp.core.arrays import Column, Index, Indices, Mask
from exactssp.core.numbers import to_text
from exactssp.core.rationals import ExactVector
from exactssp.model import Model
from exactssp.solvers.enclosing import Enclosed
from exactssp.solvers.horizon import Horizon
from exactssp.solvers.reachability import Reached
from exactssp.solvers.unfolding import Counter, Unfolded


class Sets(NamedTuple):
    """The states that a run must reach, those at which it has failed, and those whose values are asked for."""

    target: Mask
    avoid: Mask
    start: Mask

    def listed(self) -> Claims:
        return {name: np.flatnonzero(states).tolist() for name, states in self._asdict().items()}


def uses_costs(claims: Claims) -> bool:
    """Whether a claim about runs depends on the model's costs."""
    match claims:
        case {"reward": _} | {"horizon": {"target": None}} | {"reach": {"counter": {"unit": str()}}}:
            return True
    return False


def without_costs(model: Model) -> Model:
    """The model as a certificate has it if the costs play no part."""
    free = Column(np.zeros(model.outcome_count, Index), [mpq(0)])
    return replace(model, cost=free, maximize=False, origin=replace(model.origin, cost="0"))


def run_certificate(model: Model, claims: Claims, asked: Mapping[str, str]) -> Certificate:
    """`asked` has the texts of the property and its sets of states, for `source`."""
    certificate = certificate_of(model if uses_costs(claims) else without_costs(model), claims)
    certificate["source"] |= asked
    return certificate


def _bounds(lower: ExactVector, upper: ExactVector, ends: Mask | None = None, target: Mask | None = None) -> Claims:
    def texts(bound: ExactVector) -> list[str]:
        column = stored_texts(bound, 1)
        if ends is not None and target is not None:
            column = column.replace(np.flatnonzero(ends), Column(target[ends].astype(Index), ("0", "1")))
        return column.tolist()

    return {"lower": texts(lower), "upper": None if upper is lower else texts(upper)}


def reach_claims(
    sets: Sets, found: Reached, bound: tuple[Counter, Unfolded] | None = None, *, greatest: bool
) -> Claims:
    """The claim about the probability of reaching the target, ever or with the right amount spent."""
    counter, target, ends = None, sets.target, sets.target | sets.avoid
    if bound is not None:
        (unit, least, most), nodes = bound
        counter = {"unit": None if unit is None else to_text(unit), "least": least, "most": most}
        counter |= {"states": nodes.states.tolist(), "spent": nodes.spent.tolist()}
        target, ends = nodes.target, found.graph.is_goal
    claim = {
        "greatest": greatest,
        **sets.listed(),
        "counter": counter,
        **_bounds(found.lower, found.upper, ends, target),
    }
    return {"reach": claim | {"policy": choices(found.graph, found.policy), "rank": found.rank.tolist()}}


def reward_claims(stopped: Model, sets: Sets, found: Enclosed, worst_case_rank: Indices | None) -> Claims:
    """The claim about expected totals, for the model that stops at the target."""
    sign, solved, listed = stopped.sign, found.lower, sets.listed()
    sides = [solved] if solved.values is found.upper.values else [solved, found.upper][::sign]
    lower, *upper = (with_infinities(stored_texts(side.values, sign), side.infinite * sign) for side in sides)
    evidence = ending_evidence(stopped, solved) if worst_case_rank is None else {"rank": worst_case_rank.tolist()}
    claim = {"target": listed["target"], "start": listed["start"], "lower": lower, "upper": upper[0] if upper else None}
    return {"reward": claim | {"shared": {"policy": choices(solved.problem.graph, solved.policy)} | evidence}}


def horizon_claims(
    horizon: Horizon, sets: Sets, scale: int | None, lower: ExactVector, upper: ExactVector, *, is_total: bool
) -> Claims:
    """The claim about a fixed number of steps. It needs no evidence, since the checker repeats the induction."""
    claim = {
        "greatest": horizon.greatest,
        "steps": horizon.steps,
        **sets.listed(),
        "scale": scale,
        **_bounds(lower, upper),
    }
    return {"horizon": claim | ({"target": None} if is_total else {})}
