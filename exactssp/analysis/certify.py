"""Assumption 1.1 of Yu & Bertsekas (2013), decided in the graph wherever the graph suffices.

(i) Some stationary deterministic policy is proper. (ii) Every improper one has infinite cost from some
state. docs/mathematics.md proves the characterisations used here.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from exactssp.analysis.certificate import Certificate, certificate_of, choices, class_section, closed_set, stored_texts
from exactssp.analysis.views import Policy
from exactssp.analysis.witness import RecurrentClass
from exactssp.core import progress
from exactssp.core.arrays import Array, marks
from exactssp.core.shown import Shown
from exactssp.engine.end_components import EndComponents, end_components
from exactssp.engine.graph import UNREACHED
from exactssp.engine.guess import likeliest_policy
from exactssp.engine.positivity import Positivity, decide_positivity, staying_policy
from exactssp.engine.problem import Problem
from exactssp.model import Model, Name, checked


@dataclass(frozen=True, eq=False, repr=False)
class Certification(Shown):
    """Whether a model meets Assumption 1.1, with a witness for each part that fails."""

    model: Model
    _problem: Problem
    _parts: EndComponents
    _trapped: Array
    _positivity: Positivity | None = None  # absent if every policy is proper
    _costly_trap: Array | None = None  # where (i) fails, a closed set in which every class has positive gain

    @property
    def holds(self) -> bool:
        """Whether both parts hold."""
        return self.proper_policy_exists and self.improper_policies_diverge

    @property
    def proper_policy_exists(self) -> bool:
        """Part (i)."""
        return not self._trapped.any()

    @property
    def improper_policies_diverge(self) -> bool:
        """Part (ii)."""
        return not self.cycles

    @property
    def all_policies_proper(self) -> bool:
        """Whether every policy surely reaches a goal from every state."""
        return self._positivity is None

    @cached_property
    def proper_policy(self) -> Policy | None:
        """A proper policy, if (i) holds."""
        return Policy(self.model, self._proper_pairs) if self.proper_policy_exists else None

    @cached_property
    def trap(self) -> tuple[Name, ...]:
        """The states with no path to a goal, which no action leaves. Empty if (i) holds."""
        return self.model.names(np.flatnonzero(self._trapped))

    @cached_property
    def cycles(self) -> tuple[RecurrentClass, ...]:
        """The classes of an improper policy whose cost is nowhere infinite. Empty if (ii) holds."""
        if self._positivity is None or self._costly_trap is not None:
            return ()
        return tuple(RecurrentClass(self.model, cycle) for cycle in self._positivity.cycles)

    @cached_property
    def certificate(self) -> Certificate:
        """A proof of these verdicts, as JSON data for `verify`."""
        return certificate_of(self.model, self._claims())

    @cached_property
    def _proper_pairs(self) -> Array:
        return likeliest_policy(self._problem, self._problem.graph.all_pairs, self.model.is_goal)

    def _claims(self) -> dict[str, Any]:
        if self._positivity is None:
            return {"all_policies_proper": {"verdict": True, "rank": self._parts.level.tolist()}}
        policy = staying_policy(self._problem.graph, self._parts.inner)
        components = self._problem.chain(policy).components
        staying = policy[components.members(int(components.is_closed.argmax()))]
        return {
            "all_policies_proper": {"verdict": False} | closed_set(self.model, staying),
            "proper_policy_exists": self._first_claim(),
            "improper_policies_diverge": self._second_claim(self._positivity),
        }

    def _first_claim(self) -> dict[str, Any]:
        if not self.proper_policy_exists:
            return {"verdict": False, "trap": np.flatnonzero(self._trapped).tolist()}
        rank = self._problem.graph.policy_rank(self._proper_pairs)
        return {"verdict": True, "policy": choices(self.model, self._proper_pairs), "rank": rank.tolist()}

    def _second_claim(self, proof: Positivity) -> dict[str, Any]:
        graph = self._problem.graph
        if self.improper_policies_diverge:
            return {
                "verdict": True,
                "trap": None if self._costly_trap is None else np.flatnonzero(self._costly_trap).tolist(),
                "level": self._parts.level.tolist(),
                "potential": stored_texts(proof.potential, self.model.sign).tolist(),
                "rank": proof.rank.tolist(),
            }
        recurrent = marks(graph.state_count, graph.owner[np.concatenate([cycle.pairs for cycle in proof.cycles])])
        return {
            "verdict": False,
            "classes": [class_section(self.model, cycle) for cycle in proof.cycles],
            "rank": graph.paths_to(recurrent | graph.is_goal, graph.all_pairs)[0].tolist(),
        }


def certify(model: Model) -> Certification:
    """Decide parts (i) and (ii) of Assumption 1.1, each on its own. Costs may have either sign.

    >>> import exactssp
    >>> result = certify(exactssp.example("free-loop"))
    >>> result.proper_policy_exists, result.improper_policies_diverge, result.cycles[0].gain
    (True, False, Fraction(0, 1))
    """
    return certify_problem(model, Problem.of(checked(model)))


def certify_problem(model: Model, problem: Problem) -> Certification:
    """`certify`, for a caller that already has the engine's form of the model."""
    progress.report("deciding Assumption 1.1")
    graph = problem.graph
    parts = end_components(graph, graph.all_pairs)
    if not parts.inner.any():
        return Certification(model, problem, parts, np.zeros(graph.state_count, np.bool_))
    trapped = graph.paths_to(graph.is_goal, graph.all_pairs)[0] == UNREACHED
    if not trapped.any():
        return Certification(
            model, problem, parts, trapped, decide_positivity(problem, parts, parts.inner, one_cycle=True)
        )

    # Every policy is improper now, so (ii) holds just if some bottom component has only costly classes.
    has_exit = marks(graph.state_count, parts.level[graph.owner[~parts.inner]])
    is_bottom = ~has_exit[parts.level] & ~graph.is_goal
    positivity = decide_positivity(problem, parts, is_bottom[graph.owner], one_cycle=False)
    has_cheap_class = marks(
        graph.state_count, [parts.level[graph.owner[cycle.pairs[0]]] for cycle in positivity.cycles]
    )
    costly = is_bottom & ~has_cheap_class[parts.level]
    return Certification(model, problem, parts, trapped, positivity, costly if costly.any() else None)
