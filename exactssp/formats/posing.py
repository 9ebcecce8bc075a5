"""The door through which every model enters: a draft and an objective become a validated model."""

from collections.abc import Container
from dataclasses import dataclass, replace

import numpy as np

from exactssp.core.arrays import Column, Index, Mask, any_in_rows, mask_of, select_rows, starts
from exactssp.core.errors import InputError, counted, quote, quote_all
from exactssp.core.lazy_numbers import signs
from exactssp.core.numbers import Exact
from exactssp.graph.searches import Graph
from exactssp.model import Model, Name, Origin
from exactssp.model.conditions import is_expression, states_satisfying
from exactssp.model.costs import read_costs
from exactssp.model.draft import Draft, HasParametersError, Reward
from exactssp.model.laws import read_laws
from exactssp.model.objective import DEFAULT_GOAL, Objective, StateName, cost_word
from exactssp.model.stopping import with_loops
from exactssp.model.transitions import arrays_of, has_no_actions, is_hashable, match_names, without_rows_of
from exactssp.solvers.noisy_model import without_noise

_MOST_NUMBERS_TO_COMPARE = 5_000


@dataclass(frozen=True, eq=False)
class Question:
    """A draft with what is asked of it. A model keeps this as its `source`."""

    draft: Draft
    asked: Objective
    strict: bool = False
    """Whether to refuse any number that would be read otherwise than as written."""
    normalize: bool = False
    """Whether to divide each pair's probabilities by their sum, whatever that is."""

    @property
    def reward_models(self) -> tuple[str, ...]:
        return tuple(name for name, reward in self.draft.rewards.items() if reward.fault is None)

    @property
    def missing_cost(self) -> str | None:
        """The error for questions about costs, if there are none. Models with labels often come without."""
        draft = self.draft
        if draft.rewards or draft.annotations.labels is None or self.asked.completed_by(draft.stated).cost is not None:
            return None
        return draft.unchosen or _no_rewards(draft)

    @property
    def chosen_reward_model(self) -> str | None:
        """None if every step costs a given number."""
        names, wanted = tuple(self.draft.rewards), self.asked.completed_by(self.draft.stated).cost
        if isinstance(wanted, str) and wanted in names:
            return wanted
        if isinstance(wanted, str) and len(alike := [x for x in names if x.lower() == wanted.strip().lower()]) == 1:
            return alike[0]
        if isinstance(wanted, int) or (wanted is not None and wanted.isascii() and wanted.isdigit()):
            return None
        if self.missing_cost is not None:
            return None
        if wanted is None and self.draft.unchosen is not None:
            raise InputError(self.draft.unchosen)
        if wanted is None and len(names) == 1:
            return names[0]
        if not names:
            raise InputError(_no_rewards(self.draft))
        trouble = "there are several reward models" if wanted is None else f"there is no reward model {quote(wanted)}"
        raise InputError(f"{self.draft.title}: {trouble}; the cost option can choose among: {quote_all(names)}")

    @property
    def left_open(self) -> tuple[str, ...]:
        """Those of "goal", "cost" and "maximize" that the source does not settle."""
        draft, chosen = self.draft, self.chosen_reward_model
        is_open = {
            "goal": not draft.settles_goal,
            "cost": not draft.settles_cost,
            "maximize": chosen is None or draft.rewards[chosen].maximize is None,
        }
        return tuple(part for part, open_ in is_open.items() if open_)

    def falling_back_on(self, fallback: Objective) -> "Question":
        """This question, with `fallback` deciding only what neither it nor the source decides."""
        draft = self.draft
        goal = None if draft.settles_goal or fallback.goal == (DEFAULT_GOAL,) else fallback.goal
        question = replace(
            self, asked=self.asked.completed_by(Objective(goal, None if draft.settles_cost else fallback.cost))
        )
        maximize = fallback.maximize if "maximize" in question.left_open else None
        return replace(question, asked=question.asked.completed_by(Objective(maximize=maximize)))

    def pose(self, changes: Objective) -> Model:
        """The model for this question with some changes."""
        return finish(pose(replace(self, asked=changes.completed_by(self.asked))))

    def goal_rows(self, model: Model) -> "Question":
        """The question whose model has just the rows that `model` leaves out at its goals."""
        draft, present, goals = self.draft, set(model.states), set(model.goals)
        is_absent = np.array([name not in present for name in draft.states], np.bool_)
        is_left_out = np.array([name not in goals for name in draft.states], np.bool_) | has_no_actions(draft)
        is_left_out[draft.owner[any_in_rows(draft.outcome_start, is_absent[draft.successor])]] = True
        ends = draft.names(np.flatnonzero(is_left_out))
        rows = replace(draft, ends=ends, stated=replace(draft.stated, goal=None), is_explored=False)
        return Question(rows, replace(self.asked, goal=None), normalize=self.normalize)


@dataclass(frozen=True, eq=False)
class Posed:
    """The rows and the one reward model that count for a question, with their numbers still unread."""

    question: Question
    rows: Draft
    """Goals have no actions here."""
    cost: Column[object]
    maximize: bool
    origin: Origin


def pose(question: Question, *, adds_goal: bool = True) -> Posed:
    """Choose the goal, the reward model and the direction. Only questions about runs can do without any goal."""
    draft, asked = question.draft, question.asked
    chosen, objective = question.chosen_reward_model, asked.completed_by(draft.stated)
    if chosen is None:
        reward = Reward(Column(np.zeros(draft.outcome_count, Index), [str(objective.cost or 0)]))
    else:
        reward = draft.rewards[chosen]
    if reward.fault is not None:
        raise InputError(reward.fault)
    goals, is_goal = _find_goals(draft, objective.goal or ())
    rows = _counted_rows(replace(draft, rewards={"": reward}), is_goal)
    ignored = draft.outcome_count - rows.outcome_count if draft.annotations.labels is None else 0
    if draft.has_dead_ends:
        rows = _staying_at(rows, has_no_actions(rows) & ~is_goal)
    _require_rows(rows, is_goal, goals)
    if draft.is_explored:
        rows = _reachable_part(rows)
    origin = Origin(
        name=draft.name,
        goal=tuple(map(str, goals)) or (DEFAULT_GOAL,),
        cost=None if asked.cost is None else str(asked.cost),
        notes=(*rows.notes, *([f"ignored {counted(ignored, 'row')} of goal states"] if ignored else [])),
        left_open=question.left_open,
        missing_goal=_missing_goal(draft, goals) if draft.needs_goal and not is_goal.any() else None,
        missing_cost=question.missing_cost,
        files=draft.files,
    )
    if adds_goal and not has_no_actions(rows).any():
        rows = _with_unreached_goal(rows)
    maximize = bool(reward.maximize) if asked.maximize is None else asked.maximize
    return Posed(question, rows, rows.rewards[""].numbers, maximize, origin)


def finish(posed: Posed) -> Model:
    """Read and validate the numbers."""
    rows, question = posed.rows, posed.question
    if rows.parameters:
        raise HasParametersError(
            f"{rows.title}: the model has the parameters {quote_all(rows.parameters)}; "
            "give them values with --set NAME=VALUE, or read it with load_parametric"
        )
    if question.normalize and rows.doubt is not None:
        raise InputError(rows.doubt)
    laws = read_laws(
        rows.probability, rows.outcome_start, rows.refuse, strict=question.strict, normalize=question.normalize
    )
    costs, cost_note = read_costs(posed.cost, cost_word(posed.maximize), rows.refuse, strict=question.strict)
    arrays = arrays_of(rows, probability=laws.probability)
    if not (kept := signs(laws.probability) > 0).all():
        arrays["outcome_start"], arrays["successor"] = starts(kept)[rows.outcome_start], rows.successor[kept]
        arrays["probability"], costs = laws.probability.take(kept), costs._replace(values=costs.values.take(kept))
    arrays["probability"] = _tidied(arrays["probability"])
    model = Model(
        **arrays,
        cost=_tidied(costs.values),
        maximize=posed.maximize,
        origin=replace(posed.origin, notes=(*posed.origin.notes, *filter(None, (laws.note, cost_note)))),
        annotations=rows.annotations,
        # The places of errors would keep the whole file in memory.
        source=replace(question, draft=replace(question.draft, place=None)),
    )
    return without_noise(model, costs, laws.noise, strict=question.strict)


def _tidied(numbers: Column[Exact]) -> Column[Exact]:
    """Equal numbers share an entry, unless there are so many that finding them costs more than it can save."""
    numbers = numbers.used()
    return numbers.compact() if len(numbers.table) < _MOST_NUMBERS_TO_COMPARE else numbers


def model_of(draft: Draft, asked: Objective, *, strict: bool, normalize: bool = False) -> Model:
    """`pose` and `finish` in one."""
    return finish(pose(Question(draft, asked, strict, normalize)))


def _find_goals(draft: Draft, wanted: tuple[Name, ...]) -> tuple[list[Name], Mask]:
    """The labels and states that make the goal, and its states. A label wins over a state of the same name."""
    labels, is_goal = draft.annotations.label_names, np.zeros(len(draft.states), np.bool_)
    by_label = [goal for goal in wanted if isinstance(goal, str) and goal in labels]
    for label in by_label:
        is_goal[draft.annotations.labelled(label)] = True
    by_name = [x.name if isinstance(x, StateName) else x for x in wanted if not (isinstance(x, str) and x in labels)]
    states = [*draft.ends, *(match_names(by_name, draft.states) if by_name else [])]
    for state in list(states):
        try:
            is_goal[draft.state_number(state)] = True
        except InputError:
            if is_expression(state, draft.annotations):
                is_goal |= _goal_expression(draft, str(state))
                continue
            if draft.annotations.labels is not None:
                raise InputError(_no_label(draft, state)) from None
            if not (is_hashable(state) and states == [DEFAULT_GOAL]):
                raise InputError(
                    f"{draft.title}: the goal {quote(state)} is not a state; the states are {quote_all(draft.states)}"
                ) from None
            states.clear()
    return [*by_label, *states], is_goal


def _goal_expression(draft: Draft, text: str) -> Mask:
    try:
        is_goal = states_satisfying(text, draft, draft.annotations)
    except InputError as error:
        raise InputError(f"{draft.title}: the goal is no label or state, and {error}") from None
    if not is_goal.any():
        raise InputError(f"{draft.title}: no state satisfies the goal {quote(text)}")
    return is_goal


def _no_rewards(draft: Draft) -> str:
    return f"{draft.title}: the model has no rewards to use as costs; to count steps, give the cost option 1"


def _no_label(draft: Draft, label: Name) -> str:
    known = quote_all(draft.annotations.label_names)
    return f"{draft.title}: no state has the label {quote(label)}; the goal option can choose among: {known}"


def _missing_goal(draft: Draft, goals: list[Name]) -> str:
    if draft.annotations.labels is not None:
        return f"{_no_label(draft, goals[0] if goals else DEFAULT_GOAL)}. With a discount, no goal is needed"
    return f"{draft.title}: no state is a goal, so no run ends; name one with goal=, or solve with discount="


def _counted_rows(draft: Draft, is_goal: Mask) -> Draft:
    """The draft without the rows of goal states."""
    if not (is_goal & ~has_no_actions(draft)).any():
        return draft
    transitions, kept = without_rows_of(draft, is_goal)
    return replace(
        draft,
        **arrays_of(transitions),
        rewards={name: reward._replace(numbers=reward.numbers.take(kept)) for name, reward in draft.rewards.items()},
        place=lambda outcome: draft.where(int(np.flatnonzero(kept)[outcome])),
    )


def _staying_at(rows: Draft, dead_ends: Mask) -> Draft:
    """Each dead end gets one action, which stays there at no cost."""
    if not dead_ends.any():
        return rows
    [(name, reward)], note = rows.rewards.items(), f"runs stay for ever at {counted(int(dead_ends.sum()), 'dead end')}"
    looped, numbers = with_loops(rows, reward.numbers, dead_ends)
    rewards = {name: reward._replace(numbers=numbers)}
    return replace(rows, **arrays_of(looped), rewards=rewards, notes=(*rows.notes, note), place=None)


def _require_rows(rows: Draft, is_goal: Mask, goals: list[Name]) -> None:
    """A state without rows that is not a goal is usually a typo."""
    is_bare = has_no_actions(rows) & ~is_goal
    if is_bare.any():
        leads_there = is_bare[rows.successor]
        place, state = rows.title, int(is_bare.argmax())
        if leads_there.any():
            place, state = rows.where(int(leads_there.argmax())), int(rows.successor[leads_there.argmax()])
        raise InputError(
            f"{place}: state {quote(rows.states[state])} has no rows and is not the goal "
            f"({quote_all(goals or [DEFAULT_GOAL])}); correct its name, give it rows, or name it as the goal"
        )


def _reachable_part(rows: Draft) -> Draft:
    """The draft without the states that only lie behind a goal. The others keep their names."""
    graph = Graph(rows.pair_start, rows.outcome_start, rows.successor, rows.owner)
    is_reached = graph.reached_from(mask_of(len(rows.states), list(rows.annotations.initial)))
    if is_reached.all():
        return rows
    rows, states = _counted_rows(rows, ~is_reached), np.flatnonzero(is_reached)
    return replace(
        rows,
        states=rows.names(states),
        pair_start=select_rows(rows.pair_start, states)[0],
        successor=starts(is_reached)[rows.successor],
        annotations=rows.annotations.restricted_to(is_reached),
    )


def _with_unreached_goal(rows: Draft) -> Draft:
    """Every model has a goal, since a discount is solved as a chance to end at each step."""
    name = unused_name(DEFAULT_GOAL, set(map(str, rows.states)))
    return replace(rows, states=(*rows.states, name), pair_start=np.append(rows.pair_start, rows.pair_start[-1]))


def unused_name(name: str, taken: Container[object]) -> str:
    """`name`, with primes added until it is not taken."""
    while name in taken:
        name += "'"
    return name
