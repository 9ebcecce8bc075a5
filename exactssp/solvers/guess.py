"""Policy iteration in floats. It only proposes policies: nothing here decides an answer."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from exactssp.core import progress
from exactssp.core.arrays import Floats, Indices, Mask, gather, rows_of
from exactssp.core.interning import paired
from exactssp.core.kernel import Unsigned, inner_helper, kernel, plain, signed
from exactssp.graph.searches import STOP, UNREACHED, Components, Graph, Groups
from exactssp.linalg.elimination import Sparsity
from exactssp.solvers.estimates import Estimator
from exactssp.solvers.problem import Problem

_NOISE = 2.0**-46
"""A change below this share of the terms that make it up may be rounding."""

_SWEEPS_PER_ROUND, _SWEEPS_PER_ITERATED_ROUND = 6, 3
_ROUGH = 2.0**-8
"""A policy that is still changing is evaluated to this share of the last change."""
_ROUNDS_BEFORE_LEAPING, _FEW_STATES, _FIRST_REACH = 6, 16, 32
_MOST_ROUNDS = 500
"""And more for a large model: along a chain, a round may carry an improvement only a few states further."""


@dataclass(frozen=True, eq=False)
class Guess:
    """A policy with its chain. Unless the chain has a closed component, `values` estimates its values."""

    policy: Indices
    chain: Sparsity
    values: Floats


class _FloatRows(NamedTuple):
    """A problem's transitions, laid out as in `Graph`. Outcome k has the chance `probabilities[kind[k]]`."""

    pair_start: Unsigned
    outcome_start: Unsigned
    successor: Unsigned
    kind: Unsigned
    probabilities: Floats


def _float_rows(problem: Problem) -> _FloatRows:
    graph = problem.graph
    return _FloatRows(
        graph.pair_start, graph.outcome_start, graph.successor, problem.probability.index, problem.float_probabilities
    )


def likeliest_policy(problem: Problem, usable: Mask, targets: Mask) -> Indices:
    """A policy that stops at `targets` and where none can be reached, and elsewhere is most likely to near one.

    A policy that is merely proper can take so long to end that its values overflow.
    """
    distance, policy = problem.graph.paths_to(targets, usable)
    _choose_likeliest_pairs(_float_rows(problem), usable, distance, policy)
    return policy


@kernel(writes=("policy",))
def _choose_likeliest_pairs(rows: _FloatRows, usable: Mask, distance: Indices, policy: Indices) -> None:
    """Wherever `policy` moves, make it take the usable pair that is most likely to lower `distance`."""
    pair_start, outcome_start, successor, kind, probabilities = rows
    for state in range(len(policy)):
        if policy[state] == STOP or pair_start[state + 1] - pair_start[state] == 1:
            continue
        best = 0.0
        for pair in range(pair_start[state], pair_start[state + 1]):
            chance = 0.0
            for outcome in range(outcome_start[pair], outcome_start[pair + 1]):
                if UNREACHED < distance[successor[outcome]] < distance[state]:
                    chance += probabilities[kind[outcome]]
            if usable[pair] and chance > best:
                best, policy[state] = chance, pair


def components_to_sweep(graph: Graph, usable: Mask, chain: Sparsity | None = None) -> Components:
    """The components along usable pairs, each in an order that takes most successors before their state.

    Tarjan's finishing order does that. Where edges, or those of a first policy's `chain`, tend to lead to higher
    numbers or to lower ones, the order of the numbers does it too, and is far kinder to the cache.
    """
    components = graph.components(usable)
    if len(positions := components.coupled[1]):
        if chain is None:
            source, target = rows_of(graph.outcome_start[graph.pair_start]), graph.successor
        else:
            start, outcomes = gather(chain.begin, chain.end)
            source, target = rows_of(start), graph.successor[outcomes]
        down, up = np.count_nonzero(target < source), np.count_nonzero(target > source)
        if chain is not None or 5 * min(down, up) < 4 * max(down, up):
            states = components.order[positions]
            key = paired(components.label[states], states if down > up else graph.state_count - states)
            components.order[positions] = states[np.argsort(key)]
    return components


def improve(
    problem: Problem,
    usable: Mask,
    components: Components,
    costs: Floats,
    policy: Indices,
    chain: Sparsity,
    tolerance: float = 0.0,
    estimator: Estimator | None = None,
    start: Floats | None = None,
) -> Guess:
    """Improve a policy that surely stops until no gain beyond `tolerance` shows in floats, or until it closes a class.

    `chain` is the policy's, `costs` has one entry for each pair, and `components` comes from `components_to_sweep`.
    `start` is any estimate of the values. With a tolerance, the early policies of a large model are evaluated roughly.
    """
    graph, rows, estimator = problem.graph, _float_rows(problem), estimator or Estimator(problem)
    costs, values = np.where(usable, costs, np.inf), start
    earlier_switches, reach, patience, next_leap = 0, _FIRST_REACH, 2, _ROUNDS_BEFORE_LEAPING
    roughness = 0.0 if not tolerance or start is not None else _ROUGH * float(np.abs(costs[usable]).max(initial=0))
    for round_number in range(1, _MOST_ROUNDS + graph.state_count // 8):
        progress.report(f"looking for a good policy: round {round_number}")
        values = estimator.totals(policy, chain, costs, max(tolerance / 2, roughness), values)
        is_rough, improved = estimator.error > tolerance / 2 and roughness > tolerance / 2, policy.copy()
        # More sweeps can save rounds, but only pay while they cost less than a round's evaluation.
        affordable = estimator.work // len(graph.successor)
        if estimator.error:
            sweeps = max(_SWEEPS_PER_ITERATED_ROUND, affordable // 12)
        else:
            sweeps = max(min(_SWEEPS_PER_ROUND * round_number, 2 * _SWEEPS_PER_ROUND + affordable), affordable // 4)
        negligible = max(tolerance, 2 * estimator.error)
        switches, change = _switch_to_better_pairs(rows, costs, components.groups, sweeps, negligible, values, improved)
        roughness = min(roughness * _ROUGH, change * _ROUGH) if not switches else min(roughness, change * _ROUGH)
        improved_chain = problem.chain(improved) if switches else chain
        if not estimator.surely_stops(improved_chain):
            if not is_rough:
                return Guess(improved, improved_chain, values)
            roughness = 0.0  # rough values can make a costly class look cheap
            continue
        if not is_rough and not (switches and change):
            return Guess(improved, improved_chain, values)
        now = Guess(improved, improved_chain, values)
        is_creeping = earlier_switches / 2 < switches < graph.state_count // _FEW_STATES
        if is_creeping and round_number >= next_leap:
            if leap := _leap(problem, usable, costs, now, improved != policy, reach, estimator, negligible):
                now, reach, patience = leap, 2 * reach, 1
            else:
                reach, patience = max(reach // 4, _FIRST_REACH), patience * (4 if reach == _FIRST_REACH else 1)
            next_leap = round_number + patience
        policy, chain, earlier_switches = now.policy, now.chain, switches
    assert values is not None
    return Guess(policy, chain, values)


def _leap(
    problem: Problem,
    usable: Mask,
    costs: Floats,
    now: Guess,
    switched: Mask,
    reach: int,
    estimator: Estimator,
    tolerance: float,
) -> Guess | None:
    """Carry an improvement `reach` states further at once, as far as that turns out to pay.

    Where to stop a walk is the usual case: each round moves that place by only a few states. So all states near those
    that just `switched` are tried with a pair that leads there, and each keeps the better of the two policies.
    """
    graph = problem.graph
    distance, towards = graph.paths_to(switched, usable)
    leads_there = graph.can_reach(switched, graph.pairs_used_by(now.policy))
    tried = np.where((distance > 0) & (distance <= reach) & ~leads_there, towards, now.policy)
    tried = np.where(graph.policy_rank(tried) == UNREACHED, now.policy, tried)
    if np.array_equal(tried, now.policy):
        return None
    values = estimator.totals(tried, problem.chain(tried), costs, tolerance / 2, now.values)
    is_better = values < now.values - _NOISE * np.abs(now.values) - tolerance
    policy = np.where(is_better, tried, now.policy)
    if np.array_equal(policy, now.policy) or (chain := problem.chain(policy)).components.is_closed.any():
        return None
    return Guess(policy, chain, np.minimum(values, now.values))


@kernel(writes=("values", "policy"))
def _switch_to_better_pairs(
    rows: _FloatRows,
    costs: Floats,
    components: Groups,
    most_sweeps: int,
    negligible: float,
    values: Floats,
    policy: Indices,
) -> tuple[int, float]:
    """Gauss-Seidel sweeps, one component at a time: the number of switches, and the largest fall in a last sweep.

    Values start at the policy's own and only fall, so a class that the switches close has negative gain.
    """
    rows, costs, components, values, policy = plain(rows), plain(costs), plain(components), plain(values), plain(policy)
    switches, change = 0, 0.0
    for component in range(len(components.start) - 1):
        low, high = signed(components.start[component]), signed(components.start[component + 1])
        fall = 0.0
        for sweep in range(most_sweeps):
            fall = 0.0
            for step in range(high - low):
                # The order suits most edges, and now and then its reverse serves the rest.
                state = components.members[high - 1 - step if sweep % 3 == 2 else low + step]
                best, best_size, choice = np.inf, 0.0, STOP
                for pair in range(rows.pair_start[state], rows.pair_start[state + 1]):
                    total, size = _value_of_pair(rows, state, pair, costs[pair], values)
                    is_best = total < best  # no branch, which would be mispredicted all the time
                    best, best_size = total if is_best else best, size if is_best else best_size
                    choice = signed(pair) if is_best else choice
                current, current_size, taken = best, best_size, policy[state]
                if taken == STOP:
                    current, current_size = 0.0, 0.0
                elif taken != choice:
                    current, current_size = _value_of_pair(rows, state, taken, costs[taken], values)
                if best < current - _NOISE * (current_size + best_size) - negligible:
                    current, policy[state] = best, choice
                    switches += 1
                if high - low > 1 and current < values[state] - _NOISE * current_size - negligible:
                    fall = max(fall, values[state] - current)
                if current > -np.inf:
                    values[state] = current
            if not fall:
                break
        change = max(change, fall)
    return switches, change


@inner_helper
def _value_of_pair(rows: _FloatRows, state: int, pair: int, cost: float, values: Floats) -> tuple[float, float]:
    """The value of taking `pair` until it leaves its `state`, and the sum of the magnitudes of that value's terms."""
    total, size, leaving, loops = cost, abs(cost), 0.0, False
    for outcome in range(rows.outcome_start[pair], rows.outcome_start[pair + 1]):
        if rows.successor[outcome] == state:
            loops = True
        else:
            chance = rows.probabilities[rows.kind[outcome]]
            term = chance * values[rows.successor[outcome]]
            total, size, leaving = total + term, size + abs(term), leaving + chance
    if loops:
        total, size = (total / leaving, size / leaving) if leaving else (total * np.inf, 0.0)
    return total, size
