"""An oracle that shares no code with the package: every policy, straight from the definitions."""

import itertools
import math
from fractions import Fraction


def solve_dense(matrix, constants):
    rows = [[*map(Fraction, row), Fraction(constant)] for row, constant in zip(matrix, constants, strict=True)]
    for k in range(len(rows)):
        pivot = next(i for i in range(k, len(rows)) if rows[i][k])
        rows[k], rows[pivot] = rows[pivot], rows[k]
        rows[k] = [entry / rows[k][k] for entry in rows[k]]
        for i, row in enumerate(rows):
            if i != k and row[k]:
                rows[i] = [entry - row[k] * other for entry, other in zip(row, rows[k], strict=True)]
    return [row[-1] for row in rows]


def tables(model):
    """Each pair's law over successors, and its expected cost in the minimizing sign."""
    laws, costs = {}, {}
    for state, action, successor, probability, cost in model.rows():
        law = laws.setdefault((state, action), {})
        law[successor] = law.get(successor, 0) + probability
        costs[state, action] = costs.get((state, action), 0) + model.sign * probability * cost
    return laws, costs


def policies(model):
    states = [state for state in model.states if model.actions(state)]
    return [dict(zip(states, actions, strict=True)) for actions in itertools.product(*map(model.actions, states))]


def reachable(start, successors):
    seen, stack = {start}, [start]
    while stack:
        fresh = set(successors(stack.pop())) - seen
        seen |= fresh
        stack += fresh
    return seen


def gain(members, rows, costs):
    members = list(members)
    balance = [[rows[i].get(j, 0) - (i == j) for i in members] for j in members[1:]]
    shares = solve_dense([[1] * len(members), *balance], [1] + [0] * len(balance))
    return sum(share * costs[state] for share, state in zip(shares, members, strict=True))


def analyse(model, policy):
    """The gain of each class, and the total cost from each state that surely ends."""
    laws, costs = tables(model)
    rows = {state: laws[state, action] for state, action in policy.items()}
    paid = {state: costs[state, action] for state, action in policy.items()}
    reach = {state: reachable(state, lambda i: rows.get(i, ())) for state in model.states}
    classes = {frozenset(reach[i]) for i in rows if all(i in reach[j] for j in reach[i])}
    ending = [i for i in rows if not any(members <= reach[i] for members in classes)]
    values = solve_dense([[(i == j) - rows[i].get(j, 0) for j in ending] for i in ending], [paid[i] for i in ending])
    return {members: gain(members, rows, paid) for members in classes}, dict(zip(ending, values, strict=True))


def policy_values(model, policy):
    values = analyse(model, policy)[1]
    return {state: model.sign * values.get(state, math.inf if state in policy else 0) for state in model.states}


def answers(model):
    """The verdicts and the optimal values."""
    analysed = [analyse(model, policy) for policy in policies(model)]
    best = {
        state: min(values.get(state, math.inf) for _, values in analysed) if model.actions(state) else 0
        for state in model.states
    }
    finite = {state for state, value in best.items() if value < math.inf}
    negative = {
        i for gains, _ in analysed for members, g in gains.items() if g < 0 and members <= finite for i in members
    }
    laws = tables(model)[0]

    def safe_successors(state):
        return [j for action in model.actions(state) if set(laws[state, action]) <= finite for j in laws[state, action]]

    for state in finite:
        if reachable(state, safe_successors) & negative:
            best[state] = -math.inf
    return {
        "proper_policy_exists": any(not gains for gains, _ in analysed),
        "improper_policies_diverge": all(max(gains.values()) > 0 for gains, _ in analysed if gains),
        "all_policies_proper": all(not gains for gains, _ in analysed),
        "values": {state: model.sign * value for state, value in best.items()},
    }
