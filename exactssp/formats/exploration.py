"""A model found by following a successor function."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from typing import Any

from exactssp.core import progress
from exactssp.core.errors import BudgetError, InputError, quote
from exactssp.core.numbers import exact, whole_number
from exactssp.formats.rows import DEFAULT_GOAL, goal_list, is_hashable, model_of_source, plain_name
from exactssp.model import Model, Name

_OUTCOMES_PER_STATE = 1_000


def _is_zero(probability: Any) -> bool:
    """What is no number is refused later, with its state and action."""
    with suppress(InputError):
        return bool((exact(probability) if isinstance(probability, str) else probability) == 0)
    return False


def explore(
    initial: Name, successors: Callable[[Any], Iterable[Sequence[Any]]], *,
    goal: Name | list[Name] | Callable[[Any], bool] = DEFAULT_GOAL, maximize: bool = False, budget: int = 1_000_000,
    strict: bool = False,
) -> Model:  # fmt: skip
    """The states that `initial` can reach. `successors(state)` gives each `(action, next, probability, cost)`.

    `goal` is a state, a list of them or a test. More than `budget` states raise `BudgetError`.

    >>> explore(3, lambda n: [("flip", n - 1, "1/2", 1), ("flip", n, "1/2", 1)], goal=0)
    <Model: 4 states (1 goal), 3 pairs, 6 outcomes, and minimizes cost>
    """
    if not callable(successors):
        raise InputError(f"successors: expected a function but got {quote(successors)}")
    budget = whole_number(budget, "budget", 10**12)
    is_goal = goal if callable(goal) else goal_list(goal).__contains__
    states, known, goals, rows = list[Hashable](), set[Hashable](), [], []

    def reach(state: Any) -> None:
        if not is_hashable(state):
            raise InputError(f"the state {quote(state)} is not hashable; use a tuple or a frozenset")
        if state not in known:
            known.add(state)
            states.append(plain_name(state))

    reach(initial)
    for state in states:
        progress.report(f"exploring: {len(states):,} states")
        if is_goal(state):
            goals.append(state)
            continue
        outcomes = successors(state)
        for outcome in outcomes if isinstance(outcomes, Iterable) else [outcomes]:
            if not isinstance(outcome, tuple | list) or len(outcome) != 4:
                raise InputError(
                    f"state {quote(state)}: expected (action, next, probability, cost) but got {quote(outcome)}"
                )
            action, successor, probability, cost = outcome
            reach(successor := state if _is_zero(probability) else successor)  # what cannot happen is not explored
            rows.append((state, action, successor, probability, cost))
            if len(states) > budget or len(rows) > _OUTCOMES_PER_STATE * budget:
                raise BudgetError(f"the model outgrows the budget of {budget:,} states; bound it, or raise the budget")
    if not goals and not callable(goal) and goal_list(goal) != [DEFAULT_GOAL]:
        raise InputError(f"the goal {quote(goal)} is never reached; to name several goals, give a list")
    return model_of_source(rows, "the explored model", goals or DEFAULT_GOAL, maximize, strict=strict, states=states)
