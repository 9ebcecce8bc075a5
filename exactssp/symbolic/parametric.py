"""Models whose costs and probabilities are rational functions of parameters."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import sympy
from gmpy2 import mpq

from exactssp.analysis.tables import ListByPair
from exactssp.core import progress
from exactssp.core.arrays import Column, any_in_rows, concatenated, rows_of, starts
from exactssp.core.errors import DEFAULT_BUDGET, InputError, quote, quote_all
from exactssp.core.numbers import Exact, NumberLike
from exactssp.core.read_only import ReadOnly, ReadOnlyMapping
from exactssp.examples import PREFIX, example_draft
from exactssp.formats.files import PathLike
from exactssp.formats.posing import Posed, Question, finish, pose
from exactssp.formats.storage import read_draft
from exactssp.formats.tables import draft_from_rows
from exactssp.linalg.work import limited_work
from exactssp.model import Model, Name, Origin
from exactssp.model.costs import read_costs
from exactssp.model.draft import Draft, Reward
from exactssp.model.objective import DEFAULT_GOAL, Cost, Goal, Objective, StateName, cost_word
from exactssp.model.rounding import read_each
from exactssp.model.transitions import Transitions, arrays_of
from exactssp.solvers.noisy_model import without_noise
from exactssp.symbolic.aliases import Expression, RealSet, Symbol
from exactssp.symbolic.conditions import ParameterCondition, condition
from exactssp.symbolic.expressions import Range, range_text, rational, read_expression, read_ranges
from exactssp.symbolic.family import MOST_WORK_OF_A_SWEEP
from exactssp.symbolic.formulas import MarginFormula, extended_q_values, margin
from exactssp.symbolic.pieces import ParametricSolution, solve_family
from exactssp.symbolic.rational_functions import Field


class ParametricModel(ReadOnly):
    """A family of models, whose probabilities and costs are formulas in some parameters.

    Make one with `parametric` or `load_parametric`. Formulas about it hold where every listed probability is positive.

    Parameters
    ----------
    parameters, skeleton
        The attributes of these names.
    probability, cost
        A sympy expression for each outcome of `skeleton`.

    Attributes
    ----------
    parameters
        Each parameter's sympy `Symbol`, with its range as a sympy `Interval`.
    skeleton
        A model with the same names and graph, and numbers that mean nothing.

    Examples
    --------
    >>> import exactssp
    >>> rows = [("s", "wait", "s", 1, "a"), ("s", "leave", "goal", 1, 1)]
    >>> family = exactssp.parametric(rows, {"a": "[-1, 1]"})
    >>> family.parameters
    {a: Interval(-1, 1)}
    """

    def __init__(
        self,
        parameters: Mapping[Symbol, RealSet],
        skeleton: Model,
        probability: Column[Expression],
        cost: Column[Expression],
    ) -> None:
        self.parameters: Mapping[Symbol, RealSet] = ReadOnlyMapping(parameters)
        self.skeleton = skeleton
        self._probability, self._cost = probability, cost

    def rows(self) -> Iterator[tuple[Name, Name, Name, Expression, Expression]]:
        """Every outcome, in the form that `parametric` takes.

        Returns
        -------
        rows
            `(state, action, next, probability, cost)` for each outcome, with sympy expressions.
        """
        for k, row in enumerate(self.skeleton.rows()):
            yield *row[:3], self._probability[k], self._cost[k]

    def substitute(self, values: Mapping[Symbol | str, NumberLike] | None = None, /, **named: NumberLike) -> Model:
        """Give each parameter a value.

        Parameters
        ----------
        values
            The values, by the parameters' names or symbols.
        named
            The values as keyword arguments.

        Returns
        -------
        model
            The ordinary model at these values. Transitions that vanish there are dropped.

        Raises
        ------
        InputError
            If a value is missing or outside its range, or if the values give no valid model.
        """
        point = {sympy.Symbol(str(name)): value for name, value in {**(values or {}), **named}.items()}
        if point.keys() != self.parameters.keys():
            raise InputError(
                f"expected a value for each of {quote_all(map(str, self.parameters))}, "
                f"but got values for {quote_all(map(str, point))}"
            )
        for symbol, interval in self.parameters.items():
            point[symbol] = rational(point[symbol])
            if point[symbol] not in interval:
                raise InputError(f"{symbol} = {point[symbol]} is outside its range {range_text(interval)}")
        model, where = self.skeleton, ", ".join(f"{symbol} = {value}" for symbol, value in point.items())

        def at_point(expression: Expression) -> Exact | str:
            value = expression.xreplace(point)
            return mpq(value.p, value.q) if value.is_Rational else f"{expression}, with a division by zero,"

        rows = Transitions(**arrays_of(model, probability=self._probability.map(at_point)))
        origin = replace(model.origin, notes=(*model.origin.notes, f"set {where}"))
        place = f"{model.origin.name or 'the model'} at {where}"
        return _exact_model(rows, self._cost.map(at_point), model.maximize, origin, place)

    @progress.watched
    def solve(self) -> ParametricSolution:
        """Find the optimal values and policies for all values of the only parameter, as `exactssp.solve` does.

        Returns
        -------
        solution
            The breakpoints, and a policy and formulas for each piece between them.

        Raises
        ------
        InputError
            If there are several parameters.
        BudgetError
            If the formulas would take more than some minutes, or would not fit in memory.
        """
        return solve_family(self)

    @progress.watched
    def condition(self, *, budget: int = DEFAULT_BUDGET) -> ParameterCondition:
        """Find for which values of the parameters Assumption 1.1 holds.

        Parameters
        ----------
        budget
            With several parameters, the most policies to go through. With one, none are listed.

        Returns
        -------
        condition
            Inequalities in the parameters, and where they apply.

        Raises
        ------
        BudgetError
            If there are more than `budget`, or the formulas take too much work. A larger budget allows more.
        """
        return condition(self, budget)

    @progress.watched
    def margin(self, *, budget: int = DEFAULT_BUDGET) -> MarginFormula:
        """Find how far costs and probabilities may be perturbed before Assumption 1.1 fails (Lemma 3.5).

        Parameters
        ----------
        budget
            The most policies, or perturbations of one policy, to go through.

        Returns
        -------
        margin
            A formula in the parameters, for where the assumption holds.

        Raises
        ------
        BudgetError
            If there are more than `budget`, or the formulas take too much work. A larger budget allows more.
        """
        return margin(self, budget)

    @progress.watched
    def extended_q_values(self, *, budget: int = DEFAULT_BUDGET) -> ListByPair[Expression]:
        """Find the best Q-values when every cost and probability may also move by δ (section 3.3.4).

        Parameters
        ----------
        budget
            The most policies, or perturbations of one policy, to go through.

        Returns
        -------
        q_values
            For each `(state, action)`, a formula in the parameters and the symbol `delta`, for δ below the margin.

        Raises
        ------
        BudgetError
            If there are more than `budget`, or the formulas take too much work. A larger budget allows more.
        InputError
            If no policy is proper.
        """
        return ListByPair(self.skeleton, tuple(extended_q_values(self, budget)))


def parametric(
    rows: Iterable[Sequence[object]],
    parameters: Mapping[Symbol | str, Range],
    *,
    goal: Goal = DEFAULT_GOAL,
    maximize: bool = False,
) -> ParametricModel:
    """Build a family of models from rows whose numbers may be formulas.

    Parameters
    ----------
    rows
        As for `from_rows`, but a number may be text such as "1 - p", or a sympy expression.
    parameters
        A range for each name: text such as "(0, 1]", a sympy `Interval`, or a pair for an open interval.
    goal
        The goal state, or a list of them.
    maximize
        Whether the last column holds rewards.

    Returns
    -------
    family
        The models for all values in the ranges.

    Raises
    ------
    InputError
        If a formula is not plain arithmetic in the parameters, or a pair's probabilities do not always sum to 1.

    Examples
    --------
    >>> import exactssp
    >>> coin = exactssp.parametric([("s", "toss", "goal", "p", 1), ("s", "toss", "s", "1 - p", 1)], {"p": "[0, 1]"})
    >>> coin.condition().intervals
    Interval.Lopen(0, 1)
    """
    question = Question(draft_from_rows(rows, maximize), Objective.of(goal, None, maximize))
    return _finish(pose(question), read_ranges(parameters))


def load_parametric(
    path: PathLike, *, goal: Goal = None, cost: Cost | None = None, maximize: bool = False
) -> ParametricModel:
    r"""Read a CSV or JSON model that declares parameters.

    Parameters
    ----------
    path
        The file, or `example:NAME` for a key of `PARAMETRIC_EXAMPLES`.
    goal, cost, maximize
        As for `load`.

    Returns
    -------
    family
        The models for all values in the declared ranges.

    Raises
    ------
    InputError
        If the file cannot be read, is no valid model, or declares no parameters.

    Examples
    --------
    >>> import exactssp
    >>> import pathlib, tempfile
    >>> lines = ["state,action,next,probability,cost", 'a,parameter,"(0, 1)",,', "s,go,goal,1,2*a"]
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "family.csv")
    ...     _ = path.write_text("\n".join(lines))
    ...     list(exactssp.load_parametric(path).rows())
    [('s', 'go', 'goal', 1, 2*a)]
    """
    is_example = isinstance(path, str) and path.startswith(PREFIX)
    draft = example_draft(str(path).removeprefix(PREFIX)) if is_example else read_draft(path)
    if not draft.parameters:
        raise InputError(f"{path}: the file declares no parameters")
    try:
        ranges = read_ranges(draft.parameters)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return _finish(pose(Question(draft, Objective.of(goal, cost, maximize or None))), ranges)


@limited_work(MOST_WORK_OF_A_SWEEP / 10, "write the model's numbers as shorter formulas")
def _finish(posed: Posed, ranges: dict[Symbol, RealSet]) -> ParametricModel:
    draft, field = posed.rows, Field(ranges)
    chances, costs = (
        read_each(column, lambda raw: read_expression(raw, field), "", draft.refuse)
        for column in (draft.probability, posed.cost)
    )
    for begin, end in zip(draft.outcome_start[:-1].tolist(), draft.outcome_start[1:].tolist(), strict=True):
        if (total := sum((chances[k] for k in range(begin, end)), field.zero)) != field.one:
            draft.refuse(begin, f"the probabilities sum to {quote(str(field.to_sympy(total)))}, not 1")
    probability, cost = chances.map(field.to_sympy), costs.map(field.to_sympy)
    if (is_negative := probability.where(lambda p: bool(p.is_negative))).any():
        draft.refuse(int(is_negative.argmax()), "the probability is negative")
    kept = probability.where(lambda p: p != 0)
    start = starts(kept)[draft.outcome_start]
    uniform = Column.of(np.diff(start)[rows_of(start)].tolist()).map(lambda count: mpq(1, count))
    rows = Transitions(**arrays_of(draft, outcome_start=start, successor=draft.successor[kept], probability=uniform))
    skeleton = _exact_model(rows, uniform.map(lambda _: 0), posed.maximize, posed.origin, draft.title)
    probability, cost = probability.take(kept).used(), cost.take(kept).used()
    _refuse_noisy_cycles(skeleton, probability, cost, posed.cost.take(kept))
    return ParametricModel(ranges, skeleton, probability, cost)


def _exact_model(rows: Transitions, cost: Column[object], maximize: bool, origin: Origin, place: str) -> Model:
    """The model of exact numbers whose goals are the states without rows."""
    goals = tuple(map(StateName, rows.names(np.flatnonzero(np.diff(rows.pair_start) == 0))))
    draft = Draft(
        **arrays_of(rows),
        name=origin.name,
        rewards={cost_word(maximize): Reward(cost, maximize)},
        stated=Objective(goals),
        place=lambda _: place,
    )
    return finish(replace(pose(Question(draft, Objective(), strict=True)), origin=origin))


def _refuse_noisy_cycles(
    skeleton: Model, probability: Column[Expression], cost: Column[Expression], raw_cost: Column[object]
) -> None:
    """Formulas take floats at their word, so no cycle without parameters may owe its sign to their noise."""
    has_symbols = probability.where(lambda p: bool(p.free_symbols)) | cost.where(lambda g: bool(g.free_symbols))
    start = skeleton.outcome_start
    varying = np.flatnonzero(np.repeat(any_in_rows(start, has_symbols), np.diff(start)))
    is_float = raw_cost.where(lambda raw: isinstance(raw, float | np.floating))
    if not is_float.any():
        return
    numbers = cost.map(lambda g: mpq(g.p, g.q) if g.is_Rational else 0)
    raw = concatenated(numbers, raw_cost).take(np.arange(len(cost)) + len(cost) * is_float)
    costs = read_costs(raw, "", lambda *_: None, strict=False)[0]
    successor = skeleton.successor.copy()
    successor[varying] = skeleton.is_goal.argmax()
    chances = probability.map(lambda p: mpq(p.p, p.q) if p.is_Rational else mpq(0))
    chances = chances.replace(varying, skeleton.probability.take(varying))
    constant = replace(skeleton, successor=successor, probability=chances, cost=costs.values)
    if without_noise(constant, costs, None, strict=False).origin != skeleton.origin:
        raise InputError(
            f"{skeleton.origin.name or 'the rows'}: a cycle averages 0 but for the rounding in its floats; "
            "in a model with parameters, give its numbers as fractions"
        )
