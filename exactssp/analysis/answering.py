"""From one query to its answer, with the meaning that PRISM gives it."""

import math
import operator
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from gmpy2 import mpq

from exactssp import checker
from exactssp.analysis.measuring import Measured, over_steps, probability, probability_within, start_of, total_until
from exactssp.certificates.run_claims import Sets
from exactssp.core.arrays import Mask
from exactssp.core.errors import InputError, counted, quote, quote_all
from exactssp.core.numbers import Exact, Value, abridge
from exactssp.formats.jani_rewards import name_as_accumulated
from exactssp.formats.outcome_rewards import paid_step_by_step
from exactssp.formats.posing import Question
from exactssp.formats.runs import whole_model, with_last_states
from exactssp.logic.expressions import Expression, negation
from exactssp.logic.properties import TRUTH_FILTERS, Bound, EachStep, Query, Reward, RewardModel, Total, Until
from exactssp.model import Model
from exactssp.model.conditions import Conditions
from exactssp.model.objective import Cost
from exactssp.solvers.unfolding import Counter, unit_of

_FIRST_TOLERANCE, _REFINEMENTS = mpq(1, 10**9), 5
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "!=": operator.ne,
}


class Share(NamedTuple):
    """Bounds that hold at some states, and the weight of those states."""

    lower: Value
    upper: Value
    weight: int | Fraction


class Answered(NamedTuple):
    """Bounds on a query's number. For a threshold they hold at all its states, and `outcome` is the result."""

    lower: Value
    upper: Value
    outcome: bool | int | None
    measured: Measured
    conditions: dict[str, Expression]
    """What the target and the states to avoid are."""


@dataclass(eq=False)
class Answerer:
    """Answers queries on one source. The model for each reward is made once."""

    question: Question
    tolerance: Exact | None
    _models: dict[tuple[Cost, bool], Model] = field(default_factory=dict)
    _variants: dict[tuple[Cost, bool], "Answerer | None"] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.model = self._model(0)
        self._conditions = Conditions(self.model, self.model.annotations)

    def _model(self, cost: Cost, maximize: bool = False) -> Model:
        if (cost, maximize) not in self._models:
            self._models[cost, maximize] = whole_model(self.question, cost, maximize)
        return self._models[cost, maximize]

    def answer(self, query: Query) -> Answered:
        """Thresholds are decided by bounds where those suffice. A tolerance is a share of the answer itself."""
        match query.measure:
            case Until(bound=Bound(reward=RewardModel() as reward)):
                return self._counting(self._cost(reward), is_bounded=True).answer_as_built(query)
            case Total(reward, target=None):
                return self._counting(self._cost(reward), is_bounded=False).answer_as_built(query)
        return self.answer_as_built(query)

    def _counting(self, cost: Cost, *, is_bounded: bool) -> "Answerer":
        """The answerer for a query on which it matters what each single step pays."""
        if (cost, is_bounded) not in self._variants:
            question = paid_step_by_step(self.question, cost, is_bounded=is_bounded)
            self._variants[cost, is_bounded] = None if question is self.question else Answerer(question, self.tolerance)
        return self._variants[cost, is_bounded] or self

    def answer_as_built(self, query: Query) -> Answered:
        """The answer on this very model."""
        function, start = query.filter.function if query.filter else None, self._start(query)
        if function not in (None, "state") and (function in TRUTH_FILTERS) != (query.threshold is not None):
            raise InputError(f"the filter {function} needs {'a threshold' if function in TRUTH_FILTERS else '=?'}")
        for tolerance in self._tolerances(query):
            measured, conditions = self._measure(query, start, tolerance)
            shares = self._shares(query, measured, start)
            if query.threshold is not None:
                if (outcome := self._decided(query, shares)) is not None:
                    least, most = min(share.lower for share in shares), max(share.upper for share in shares)
                    return Answered(least, most, outcome, measured, conditions)
            elif _is_narrow(*(bounds := self._combined(function, shares)), self.tolerance or mpq(0)):
                return Answered(*bounds, None, measured, conditions)
        raise AssertionError("exact values settle every query")

    def _tolerances(self, query: Query) -> Iterator[Exact | None]:
        if self.tolerance is not None:
            yield from (min(self.tolerance / 2, _FIRST_TOLERANCE) ** 2**k for k in range(_REFINEMENTS))
        elif query.threshold is not None:
            yield _FIRST_TOLERANCE
        yield None

    def _start(self, query: Query) -> Mask:
        if query.filter is None:
            if not (start := start_of(self.model)).any():
                raise InputError('the model has no initial state; name one, as in filter(state, PROPERTY, "NAME")')
            return start
        start = self._conditions.states_where(query.filter.states)
        if not start.any() or (query.filter.function == "state" and start.sum() > 1):
            raise InputError(f"the filter matches {counted(int(start.sum()), 'state')}")
        return start

    def _is_greatest(self, query: Query) -> bool:
        """Without min or max, a threshold must hold for every strategy."""
        if query.direction is not None:
            return query.direction == "max"
        if query.threshold is None and np.diff(self.model.pair_start).max() > 1:
            raise InputError("the model has choices, so the operator needs min or max, as in Pmax=?")
        return query.threshold is not None and "<" in query.threshold.comparison

    def _measure(self, query: Query, start: Mask, tolerance: Exact | None) -> tuple[Measured, dict[str, Expression]]:
        measure, greatest, nowhere = query.measure, self._is_greatest(query), np.zeros_like(start)
        if isinstance(measure, Until):
            conditions = {"target": measure.right, "avoid": negation(measure.left)}
            sets = Sets(**{name: self._conditions.states_where(x) for name, x in conditions.items()}, start=start)
            return self._probability(sets, measure.bound, tolerance, greatest != measure.is_negated), conditions
        model = self._model(self._cost(measure.reward), greatest)
        if measure.target is None:
            sets, steps = Sets(nowhere, nowhere, start), self._step_count(measure)
            return over_steps(model, sets, steps, tolerance, greatest=greatest, is_total=True), {}
        target = self._conditions.states_where(measure.target)
        measured = total_until(with_last_states(model, target), Sets(target, nowhere, start), tolerance)
        return measured, {"target": measure.target}

    def _probability(self, sets: Sets, bound: Bound | None, tolerance: Exact | None, greatest: bool) -> Measured:
        reward = None if bound is None else bound.reward
        model = with_last_states(
            self.model if reward is None else self._model(self._cost(reward)), sets.target | sets.avoid
        )
        counter = Counter(None, 0, None) if bound is None else self._counter(bound, model)
        if counter.least == 0 and counter.most is None:
            return probability(model, sets, tolerance, greatest=greatest)
        if counter.least == 0 and counter.unit is None and counter.most is not None:
            return over_steps(model, sets, counter.most, tolerance, greatest=greatest)
        return probability_within(model, sets, counter, tolerance, greatest=greatest)

    def _counter(self, bound: Bound, model: Model) -> Counter:
        """The bound in whole units."""
        unit = None if bound.reward is None else unit_of(model)
        size, least, most = Fraction(*map(int, mpq(unit or 1).as_integer_ratio())), 0, None
        if bound.least is not None:
            amount = self._conditions.number(bound.least.amount) / size
            least = max(math.floor(amount) + 1 if bound.least.is_strict else math.ceil(amount), 0)
        if bound.most is not None:
            amount = self._conditions.number(bound.most.amount) / size
            most = math.ceil(amount) - 1 if bound.most.is_strict else math.floor(amount)
        if max(least, most or 0) >= checker.MAX_NATURAL:
            raise InputError(f"the bound is over the limit of {checker.MAX_NATURAL - 1:,} steps or units")
        return Counter(unit, 1, 0) if most is not None and most < least else Counter(unit, least, most)

    def _step_count(self, total: Total) -> int:
        assert total.steps is not None
        steps = self._conditions.number(total.steps)
        if steps.denominator != 1 or not 0 <= steps <= checker.MAX_NATURAL:
            raise InputError(f"{abridge(steps)} is not a number of steps from 0 to {checker.MAX_NATURAL:,}")
        return int(steps)

    def _cost(self, reward: Reward) -> Cost:
        draft = self.question.draft
        if isinstance(reward, EachStep):
            return int(self._conditions.number(reward.amount))
        names = list(draft.rewards)
        if reward.is_formula and reward.name not in names:
            raise InputError(
                f"Storm cannot work out the reward {quote(reward.name)}; "
                "the file's reward formulas must be numbers, made of global variables and constants with a value"
            )
        if not names:
            raise InputError("the model has no rewards; T=? counts steps")
        if reward.name is None and not (draft.are_rewards_ordered or len(names) == 1):
            if (chosen := self.question.asked.completed_by(draft.stated).cost) is None:
                raise InputError(f'say which reward is meant, as in R{{"NAME"}}: the model has {quote_all(names)}')
            return chosen
        if reward.name is None or (isinstance(reward.name, int) and draft.are_rewards_ordered):
            number = 1 if reward.name is None else reward.name
            if 1 <= number <= len(names):
                return names[number - 1]
        if not isinstance(reward.name, str) or reward.name not in names:
            raise InputError(f"there is no reward {quote(reward.name)}; the model has {quote_all(names)}")
        return reward.name if reward.moments is None else name_as_accumulated(draft, reward.name, reward.moments)

    def _shares(self, query: Query, measured: Measured, start: Mask) -> list[Share]:
        lower, upper, chances = measured.lower, measured.upper, self.model.annotations.start
        if query.filter is None and query.threshold is None and chances is not None:
            weighted = [(state, Fraction(*map(int, chance.as_integer_ratio()))) for state, chance in chances.items()]
            shares = [Share(lower.at(state), upper.at(state), chance) for state, chance in weighted]
        else:
            states = np.flatnonzero(start)
            kinds = np.stack([lower.finite.index[states], upper.finite.index[states], lower.infinite[states]])
            _, first, counts = np.unique(kinds, axis=1, return_index=True, return_counts=True)
            shares = [
                Share(lower.at(s), upper.at(s), n) for s, n in zip(states[first].tolist(), counts.tolist(), strict=True)
            ]
        if isinstance(query.measure, Until) and query.measure.is_negated:
            return [Share(1 - share.upper, 1 - share.lower, share.weight) for share in shares]
        return shares

    def _decided(self, query: Query, shares: list[Share]) -> bool | int | None:
        """None if the bounds leave it open."""
        assert query.threshold is not None
        holds, amount = _COMPARISONS[query.threshold.comparison], self._conditions.number(query.threshold.amount)
        if isinstance(query.measure, Until) and not 0 <= amount <= 1:
            raise InputError(f"the threshold {abridge(amount)} is not a probability")
        count = 0
        for lower, upper, weight in shares:
            if len({holds(number, amount) for number in (lower, min(max(amount, lower), upper), upper)}) > 1:
                return None
            count += int(weight) if holds(lower, amount) else 0
        function = query.filter.function if query.filter else None
        if function == "count":
            return count
        return count > 0 if function == "exists" else count == sum(share.weight for share in shares)

    def _combined(self, function: str | None, shares: list[Share]) -> tuple[Value, Value]:
        lows, highs, weights = zip(*shares, strict=True)
        if function in ("min", "max"):
            pick = min if function == "min" else max
            return pick(lows), pick(highs)
        if function in ("avg", "sum") or isinstance(weights[0], Fraction):
            if math.inf in highs and -math.inf in lows:
                raise InputError("the value is inf at some of the states, and -inf at others")
            whole = 1 if function == "sum" else sum(weights)
            low, high = (sum(map(operator.mul, side, weights)) / whole for side in (lows, highs))
            return low, high
        if max(lows) > min(highs):
            raise InputError(
                f"the value ranges from {abridge(min(lows))} to {abridge(max(highs))} over "
                f'{counted(sum(weights), "state")}; choose one, as in filter(max, PROPERTY, "init")'
            )
        return min(lows), max(highs)


def _is_narrow(lower: Value, upper: Value, tolerance: Exact) -> bool:
    return lower == upper or mpq(upper - lower) <= tolerance * mpq(max(lower, -upper))
