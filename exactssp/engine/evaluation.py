"""The exact values of a policy that surely stops."""

import numpy as np
from gmpy2 import invert, mpq

from exactssp.core.arrays import Array, Column, Index, gather
from exactssp.core.interning import distinct
from exactssp.core.numbers import Exact
from exactssp.core.rationals import Rationals
from exactssp.engine.bellman import slacks
from exactssp.engine.elimination import Factors, Pattern
from exactssp.engine.graph import STOP
from exactssp.engine.lifting import prime
from exactssp.engine.linear import solve_linear
from exactssp.engine.problem import Problem, Vector

FEWEST_STATES_TO_MERGE = 200


def evaluate(problem: Problem, policy: Array, chain: Pattern) -> tuple[Vector, Vector]:
    """The policy's values, and every pair's slack under them. `chain` is `problem.chain(policy)`.

    A million states often share a few thousand values. So states whose values agree modulo a large
    prime are solved as one. That is only a guess: it stands if every pair of the policy has slack zero.
    """
    for may_merge in (len(policy) >= FEWEST_STATES_TO_MERGE, False):
        if may_merge:
            group, leaders = _probably_equal(problem, policy, chain)
        else:
            group = leaders = np.arange(len(policy), dtype=Index)
        values = Vector(group, _solve_groups(problem, policy, chain, group, leaders))
        slack = slacks(problem, values)
        stops = policy == STOP
        if not slack.signs()[policy[~stops]].any() and not values.signs()[stops].any():
            return values, slack
    raise AssertionError("the exact solution of a policy's equations does not satisfy them")


def _residues(numbers: Column[Exact], base: int) -> Array:
    return np.array(
        [x.numerator * invert(x.denominator, base) % base if x.denominator % base else 0 for x in numbers.table],
        np.int64,
    )


def _probably_equal(problem: Problem, policy: Array, chain: Pattern) -> tuple[Array, Array]:
    """Each state's group, and each group's leader.

    The leader is a member nearest to stopping. It can therefore move to a group whose leader is nearer
    still, which keeps the merged equations solvable.
    """
    base, stops = prime(0), policy == STOP
    costs = (
        np.where(stops, 0, _residues(problem.cost, base)[problem.cost.index[policy]]) if not stops.all() else policy * 0
    )
    factors = Factors(
        chain, problem.probability.index, _residues(problem.probability, base), stops.astype(np.int64), base
    )
    group, first = distinct(factors.solve(costs.astype(np.int64, copy=False)))
    rank = problem.graph.policy_rank(policy)
    nearest = rank[first]
    np.minimum.at(nearest, group, rank)
    candidates = np.flatnonzero(rank == nearest[group])
    first[group[candidates]] = candidates
    return group, first


def _solve_groups(problem: Problem, policy: Array, chain: Pattern, group: Array, leaders: Array) -> Rationals:
    """Solve the leaders' equations, with each successor replaced by its group."""
    pairs = policy[leaders]
    moves = pairs != STOP
    if not moves.any():
        return Rationals.of([0] * len(leaders))
    # A leader that stops gets the equation x = 0 + 0·x, so that no row is empty.
    begin = np.where(moves, chain.begin[leaders], 0)
    start, outcomes = gather(begin, np.where(moves, chain.end[leaders], 1))
    columns, weights = group[chain.column[outcomes]], problem.probability.index[outcomes]
    columns[start[:-1][~moves]], weights[start[:-1][~moves]] = np.flatnonzero(~moves), -1
    coefficients = Rationals.of([*problem.probability.table, mpq(0)]).take(weights)
    constants = Rationals.of([*problem.cost.table, mpq(0)]).take(np.where(moves, problem.cost.index[pairs], -1))
    return solve_linear(start, columns, coefficients, constants)
