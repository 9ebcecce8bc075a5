"""The exact values of a policy that surely stops."""

from dataclasses import replace
from functools import cache
from operator import mul

import numpy as np
from gmpy2 import invert

from exactssp.core.arrays import Array, Column, Floats, Index, Indices, Integers, gather, starts
from exactssp.core.interning import distinct, paired
from exactssp.core.numbers import Exact
from exactssp.core.rationals import ExactVector, Rationals, as_words
from exactssp.graph.searches import STOP, Graph
from exactssp.linalg.arithmetic import PRIME_LIMIT
from exactssp.linalg.digits import prime_below
from exactssp.linalg.elimination import Factors, Sparsity
from exactssp.linalg.linear import solve_linear
from exactssp.solvers.problem import Problem, keep_pairs
from exactssp.solvers.screening import slack_signs

SMALLEST_SIZE_TO_MERGE = 1000
"""In states plus outcomes."""
LONG_TABLE = 10_000
_PRIME = prime_below(PRIME_LIMIT, 0)
_SHORT_PRIME, _ARBITRARY = 2**31 - 1, 950_706_376
_NOISY_BITS = 16
_LONG_ROW, _MOST_SPLITTINGS = 16, 12


def evaluate(
    problem: Problem, policy: Array, chain: Sparsity, estimates: Floats | None = None
) -> tuple[ExactVector, Integers]:
    """The policy's values, and the sign of every pair's slack under them. `chain` is `problem.chain(policy)`.

    A million states often share a few thousand values. So states whose values agree modulo a large
    prime are solved as one. That is only a guess: it stands if every pair of the policy has slack zero.
    `estimates` of the values can show that looking for such states is not worth it.
    """
    if len(problem.probability.table) >= LONG_TABLE and _uses_part_of_table(problem, chain):
        return _evaluate_alone(problem, policy, estimates)
    is_large = len(policy) + len(chain.column) >= SMALLEST_SIZE_TO_MERGE
    for may_merge in (is_large and not _look_distinct(chain, estimates), False):
        group = leaders = np.arange(len(policy), dtype=Index)
        if may_merge and len((merged := _probably_equal(problem, policy, chain))[1]) < len(policy):
            group, leaders = merged
        values = ExactVector(group, _solve_groups(problem, policy, chain, group, leaders))
        signs = slack_signs(problem, values)
        stops = policy == STOP
        if not signs[policy[~stops]].any() and not values.signs()[stops].any():
            return values, signs
    raise AssertionError("the exact solution of a policy's equations does not satisfy them")


def _uses_part_of_table(problem: Problem, chain: Sparsity) -> bool:
    """Whether the chain leaves out a good share of the distinct probabilities."""
    return 0 < 3 * _outcome_count(chain) < 2 * len(problem.probability.table)


def _evaluate_alone(problem: Problem, policy: Indices, estimates: Floats | None) -> tuple[ExactVector, Integers]:
    """`evaluate` on the policy's own pairs, so that the probabilities of others are made exact only for a near tie."""
    is_used = problem.graph.pairs_used_by(policy)
    alone = keep_pairs(problem, np.flatnonzero(is_used))
    alone = replace(alone, probability=alone.probability.used())
    own = np.where(policy == STOP, STOP, alone.graph.pair_start[:-1])
    values = evaluate(alone, own, alone.chain(own), estimates)[0]
    return values, np.where(is_used, 0, slack_signs(problem, values, ~is_used))


def _outcome_count(chain: Sparsity) -> int:
    return int((chain.end - chain.begin).sum())


def _is_mostly_coupled(chain: Sparsity) -> bool:
    return 2 * len(chain.components.coupled[1]) >= len(chain.begin)


def _look_distinct(chain: Sparsity, estimates: Floats | None) -> bool:
    """Whether most states are coupled, and nearly all have estimates that differ by more than rounding."""
    if estimates is None or not _is_mostly_coupled(chain):
        return False
    return 10 * len(distinct(estimates.astype(np.float64).view(np.int64) >> _NOISY_BITS)[1]) > 9 * len(estimates)


def _residues(numbers: Column[Exact], base: int) -> Array:
    inverse = cache(lambda denominator: invert(denominator, base) if denominator % base else 0)
    return as_words(x.numerator * inverse(x.denominator) % base for x in numbers.table)


def _value_residues(problem: Problem, policy: Array, chain: Sparsity) -> Array:
    """The policy's values modulo a large prime."""
    base, stops = _PRIME, policy == STOP
    if stops.all():
        return np.zeros(len(policy), np.int64)
    weights, costs = _residues(problem.probability, base), _residues(problem.cost, base)[problem.cost.index[policy]]
    factors = Factors(chain, problem.probability.index, weights, stops.astype(np.int64), base)
    return factors.solve(np.where(stops, 0, costs))


def may_have_zero_gain(cycle: Problem) -> bool:
    """Whether a return to the first state of a class on its own costs 0 modulo a prime. That is quick to find."""
    graph, base = cycle.graph, _PRIME
    policy = np.where(graph.owner == 0, STOP, graph.owner)
    first = np.arange(graph.outcome_start[1])
    ahead = _value_residues(cycle, policy, cycle.chain(policy))[graph.successor[first]].tolist()
    total = cycle.cost[0] + sum(map(mul, cycle.probability.take(first).tolist(), ahead))
    return bool(total.numerator % base == 0)


def _probably_equal(problem: Problem, policy: Array, chain: Sparsity) -> tuple[Array, Array]:
    """Each state's group, and each group's leader.

    The leader is the first member in `_outward_order`. It can therefore move to a group whose leader is earlier
    still, which keeps the merged equations solvable.
    """
    order, group = _outward_order(chain), np.empty(len(policy), Index)
    keys = _symmetry_classes(problem, policy, chain) if _is_costly_to_factor(chain) else None
    group[order], first = distinct((_value_residues(problem, policy, chain) if keys is None else keys).take(order))
    return group, order[first]


def _is_costly_to_factor(chain: Sparsity) -> bool:
    """Whether most states are coupled, and by long rows."""
    return _is_mostly_coupled(chain) and _outcome_count(chain) >= _LONG_ROW * len(chain.begin)


def _symmetry_classes(problem: Problem, policy: Indices, chain: Sparsity) -> Indices | None:
    """Classes whose members seem to have one cost, and one chance of moving to each class. None if that takes long.

    Each class gets an arbitrary number, and is split by the mean of those numbers after a step, modulo a prime.
    """
    classes, first = distinct(np.where(policy == STOP, -1, problem.cost.index[policy]))
    if len(first) == len(policy):
        return classes
    moving = np.flatnonzero(policy != STOP)
    start, outcomes = gather(chain.begin[moving], chain.end[moving])
    ahead, chances = chain.column[outcomes], problem.probability.take(outcomes).used()
    weights, means = _residues(chances, _SHORT_PRIME)[chances.index], np.zeros(len(policy), np.int64)
    for _ in range(_MOST_SPLITTINGS):
        count = len(first)
        numbers = np.array([pow(_ARBITRARY, number + 1, _SHORT_PRIME) for number in range(count)])[classes]
        means[moving] = np.add.reduceat(weights * numbers.take(ahead) % _SHORT_PRIME, start[:-1]) % _SHORT_PRIME
        classes, first = distinct(paired(classes, means))
        if len(first) in (count, len(policy)):
            return classes
    return None


def _outward_order(chain: Sparsity) -> Array:
    """An order in which every state stops or can move to an earlier one. Only coupled states need a search."""
    components = chain.components
    positions = components.coupled[1]
    order, states = components.order.copy(), components.order[positions]
    start, edges = gather(chain.begin[states], chain.end[states])
    label, ahead, outside = components.label[states], chain.column[edges], len(states)
    local = np.empty(len(order), Index)
    local[states] = numbers = np.arange(outside, dtype=Index)
    target = np.where(components.label[ahead] == np.repeat(label, np.diff(start)), local[ahead], Index(outside))
    graph = Graph(starts(np.arange(outside + 1) < outside), start, target, numbers)
    distance = graph.paths_to(graph.is_goal, graph.all_pairs)[0][:outside]
    order[positions] = states[np.argsort(paired(label, distance), kind="stable")]
    return order


def _solve_groups(problem: Problem, policy: Array, chain: Sparsity, group: Array, leaders: Array) -> Rationals:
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
    coefficients = problem.exact_probabilities.with_zero().take(weights)
    constants = problem.exact_costs.with_zero().take(np.where(moves, problem.cost.index[pairs], -1))
    return solve_linear(start, columns, coefficients, constants, chain if len(leaders) == len(policy) else None)
