"""Policy iteration: floats propose a policy, and an exact test of every Bellman inequality decides.

Switching only on strict improvement keeps a policy stopping, unless it closes a class of negative gain.
Every state that can reach such a class is *unbounded* and is set aside.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np

from exactssp.core import progress
from exactssp.core.arrays import Array, Floats, Indices, Integers, mask_of
from exactssp.core.rationals import ExactVector
from exactssp.graph.searches import STOP, UNREACHED, Components
from exactssp.linalg.elimination import Sparsity
from exactssp.solvers import guess
from exactssp.solvers.bellman import slacks
from exactssp.solvers.evaluation import evaluate
from exactssp.solvers.problem import Problem, keep_pairs
from exactssp.solvers.recurrence import Cycle, smallest_classes
from exactssp.solvers.screening import screen, slack_estimates, slack_sizes

MOST_GUESSES = 30
"""Floats carry no guarantee of progress. After this many guesses, exact steps alone finish the work."""

_HUGE, _MAGNIFIED_ERROR = 1e150, 2.0**-60


@dataclass(frozen=True, eq=False)
class Optimum:
    """The least values of the bounded states, a policy that attains them, and the slacks that prove it.

    At unbounded states the policy is STOP and the value 0. Each of them can reach one of `cycles`.
    """

    policy: Array
    values: ExactVector
    signs: Integers
    """The sign of each pair's slack under the values."""
    unbounded: Array
    cycles: tuple[Cycle, ...]


def optimize(problem: Problem, usable: Array, policy: Array) -> Optimum:
    """Improve `policy`, which surely stops, until no usable pair of a bounded state has negative slack."""
    search = _Search(problem, usable, policy)
    costs = problem.float_costs
    for attempt in count(1):
        estimates = search.follow_floats(costs) if attempt <= MOST_GUESSES else None
        progress.report(f"evaluating policy {attempt} exactly")
        values, signs = evaluate(problem, search.policy, search.chain, estimates if attempt == 1 else None)
        improving = np.flatnonzero(search.usable & (signs < 0))
        if not len(improving):
            break
        # Slacks are costs with the same optimal policies, in which what floats missed is now the largest term.
        costs = _magnified(problem, values, improving)
        worst_first = improving[np.argsort(-costs[improving])]
        switched = search.policy.copy()
        switched[problem.graph.owner[worst_first]] = worst_first
        search.adopt(switched, problem.chain(switched))
    return Optimum(search.policy, values, signs, search.unbounded, tuple(search.cycles))


def _magnified(problem: Problem, values: ExactVector, improving: Indices) -> Floats:
    """The slacks, in units of about the most negative one."""
    screened = screen(problem, values)
    worst = int(improving[screened.slack[improving].argmin()])
    if not screened.is_clear[worst]:
        worst = int(improving[slack_sizes(problem, values, improving).argmax()])
    unit = -slacks(keep_pairs(problem, np.array([worst])), values)[0]
    return np.clip(slack_estimates(problem, values, unit, _MAGNIFIED_ERROR), -_HUGE, _HUGE)


class _Search:
    """A policy that surely stops, and the states found to be unbounded so far."""

    def __init__(self, problem: Problem, usable: Array, policy: Array) -> None:
        self.problem, self.usable = problem, usable
        self.policy, self.chain = policy, problem.chain(policy)
        self.unbounded = np.zeros(len(policy), np.bool_)
        self.cycles: list[Cycle] = []

    @cached_property
    def components(self) -> Components:
        return guess.components_to_sweep(self.problem.graph, self.usable)

    def follow_floats(self, costs: Array) -> Floats | None:
        """Adopt the best policy that floats can find for `costs`. Returns its estimates, if there was a choice."""
        while np.count_nonzero(self.usable) > np.count_nonzero(self.policy != STOP):
            known_cycles = len(self.cycles)
            proposal = guess.improve(self.problem, self.usable, self.components, costs, self.policy, self.chain)
            self.adopt(proposal.policy, proposal.chain)
            if len(self.cycles) == known_cycles:
                return proposal.values
        return None

    def adopt(self, policy: Array, chain: Sparsity) -> None:
        """Move to `policy`, except where it never stops. Set aside what can reach its negative classes."""
        if chain.components.is_closed.any():
            graph = self.problem.graph
            found = smallest_classes(self.problem, policy, chain.components, self.components.label)
            negative = [cycle for cycle in found if cycle.sign < 0]
            self.cycles += negative
            anchors = mask_of(len(policy), [graph.owner[cycle.pairs[0]] for cycle in negative])
            self.unbounded |= graph.can_reach(anchors, self.usable)
            self.usable = self.usable & ~self.unbounded[graph.owner]
            policy = np.where(graph.policy_rank(policy) == UNREACHED, self.policy, policy)
            policy[self.unbounded] = STOP
            chain = self.problem.chain(policy)
        self.policy, self.chain = policy, chain
