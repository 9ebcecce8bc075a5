"""The reward of each outcome, where Storm keeps only the mean of a step.

It takes means over a JANI edge's destinations, and over the overlapping commands of a chain. It keeps the rewards of
choices apart, though. So it gets a copy of the source in which all of those are choices, and we join them again.
"""

import re
from dataclasses import replace
from operator import mul

import numpy as np
from gmpy2 import mpq

from exactssp.core.arrays import Column, Index, Indices, select_rows, starts
from exactssp.core.errors import InputError
from exactssp.core.interning import combined, distinct, paired
from exactssp.core.numbers import Exact, exact
from exactssp.formats.deadlock_rewards import with_deadlock_rewards
from exactssp.formats.jani_text import jani_text, new_rewards
from exactssp.formats.posing import Question
from exactssp.formats.rounded_rows import has_rounded_rows, with_rounded_rows
from exactssp.formats.source_drafts import BuiltDraft, build
from exactssp.formats.storm_models import MERGED_LABEL, Source
from exactssp.logic.declarations import with_model_type
from exactssp.logic.jani import Json, texts_in
from exactssp.model.costs import Terms
from exactssp.model.draft import Draft
from exactssp.model.objective import Cost
from exactssp.model.rounding import is_zero


def paid_step_by_step(question: Question, cost: Cost | None, *, is_bounded: bool) -> Question:
    """The question to ask of a bound on a reward, or of its total over some steps. Mostly that is `question` itself.

    Storm's model is only made for totals up to a target. The one that takes its place may number the states otherwise.
    """
    draft = question.draft
    if not isinstance(cost, str) or cost not in draft.rewards or draft.rewards[cost].fault is not None:
        return question
    if not isinstance(draft, BuiltDraft):
        if is_bounded and _is_averaged(draft, cost, None):
            raise InputError("this file has only the mean reward of commands that overlap; bound it in their source")
        return question
    if is_bounded and _is_averaged(draft, cost, draft.source.document()):
        question = replace(question, draft=replace(_with_outcome_rewards(draft.source), files=draft.files))
    return with_deadlock_rewards(question, draft.source, cost)


def without_rounded_means(draft: Draft, source: Source) -> Draft:
    """A mean by probabilities that have yet to be mended is wrong, so then each outcome gets its own reward."""
    if not has_rounded_rows(draft):
        return draft
    document = source.document()
    if any(_is_averaged(draft, name, document) for name in draft.rewards):
        return _with_outcome_rewards(source)
    return draft


def _is_averaged(draft: Draft, cost: str, document: Json) -> bool:
    """Whether Storm may have put a mean in place of the outcomes' own amounts of a reward. Only JANI has a document."""
    merged = select_rows(draft.outcome_start[draft.pair_start], draft.annotations.labelled(MERGED_LABEL))[1]
    amounts = draft.rewards[cost].numbers.take(merged).used().table
    if any(isinstance(amount, Terms) and not is_zero(amount.terms[-1]) for amount in amounts):
        return True
    return document is not None and _depends_on_destination(document, re.sub(r"\[[a-z,]*\]$", "", cost))


def _edges_of(document: Json) -> list[Json]:
    return [edge for automaton in document["automata"] for edge in automaton["edges"]]


def _assignments_of(document: Json) -> list[Json]:
    return [x for edge in _edges_of(document) for end in edge["destinations"] for x in end.get("assignments", ())]


def _first_index(document: Json) -> int:
    """Assignments with this index see the state before the step."""
    return min([0, *(assignment.get("index", 0) for assignment in _assignments_of(document))])


def _depends_on_destination(document: Json, reward: str) -> bool:
    """A formula may, and so may a value that is worked out after other assignments."""
    branching = [edge["destinations"] for edge in _edges_of(document) if len(edge["destinations"]) > 1]
    if reward not in (variable["name"] for variable in document.get("variables", ())):
        return bool(branching)
    first = _first_index(document)
    if any(
        x["ref"] == reward and x.get("index", 0) > first and any(texts_in(x["value"]))
        for x in _assignments_of(document)
    ):
        return bool(branching)
    for destinations in branching:
        amounts = [[x["value"] for x in end.get("assignments", ()) if x["ref"] == reward] for end in destinations]
        if amounts.count(amounts[0]) < len(amounts):
            return True
    return False


def _with_outcome_rewards(source: Source) -> Draft:
    if (document := source.document()) is not None:
        return with_rounded_rows(_of_jani(source, document))
    return with_rounded_rows(_as_chain(build(source._replace(text=with_model_type(source.text, "mdp")))))


def _of_jani(source: Source, document: Json) -> Draft:
    """Each destination becomes an edge. Two new rewards of each automaton tell its old edge and its probability."""
    is_chain, index, count = document["type"] == "dtmc", _first_index(document), len(document["automata"])
    names = new_rewards(document, [f"{what}_{number}" for what in ("edge", "chance") for number in range(count)])
    edge_names, chance_names = names[:count], names[count:]
    for automaton, edge_name, chance_name in zip(document["automata"], edge_names, chance_names, strict=True):
        automaton["edges"] = [
            _edge_to(destination, edge, {edge_name: number}, chance_name, index)
            for number, edge in enumerate(automaton["edges"], 1)
            for destination in edge["destinations"]
        ]
    draft = build(source._replace(text=jani_text(document | {"type": "mdp"})), names)
    pair, chance = draft.owner, Column(np.zeros(draft.outcome_count, Index), [mpq(1)])
    for edge_name, chance_name in zip(edge_names, chance_names, strict=True):
        pair = distinct(paired(pair, _step_amounts(draft, edge_name).compact().index))[0]
        chance = _times(chance, _step_amounts(draft, chance_name).map(lambda amount: amount + 1))
    rewards = {name: reward for name, reward in draft.rewards.items() if name not in names}
    draft = _joined(replace(draft, probability=chance, rewards=rewards), pair)
    return _as_chain(draft) if is_chain else draft


def _edge_to(destination: Json, edge: Json, marks: dict[str, Json], chance_name: str, index: int) -> Json:
    """The edge that goes only to this destination. Its probability is kept less 1, since rewards are 0 by default."""
    chance = destination.get("probability", {"exp": 1})["exp"]
    is_possible = {"op": "≠", "left": chance, "right": 0}
    guard = {"op": "∧", "left": edge.get("guard", {"exp": True})["exp"], "right": is_possible}
    marks = marks | {chance_name: {"op": "-", "left": chance, "right": 1}}
    added = ({"ref": name, "value": value, "index": index} for name, value in marks.items())
    assignments = [*destination.get("assignments", ()), *added]
    return edge | {
        "guard": {"exp": guard},
        "destinations": [{"location": destination["location"], "assignments": assignments}],
    }


def _step_amounts(draft: Draft, name: str) -> Column[Exact]:
    return draft.rewards[name].numbers.map(lambda amount: exact(amount.terms[-1]))


def _times(left: Column[Exact], right: Column[Exact]) -> Column[Exact]:
    return combined(mul, left, right).compact()


def _as_chain(draft: Draft) -> Draft:
    """Each state's choices become one, in which they are equally likely."""
    counts = np.repeat(np.diff(draft.pair_start), np.diff(draft.outcome_start[draft.pair_start]))
    shares = Column(counts - 1, [mpq(1, count) for count in range(1, counts.max() + 1)])
    return _joined(replace(draft, probability=_times(draft.probability.map(exact), shares)), draft.owner)


def _joined(draft: Draft, new_pair: Indices) -> Draft:
    """Each pair's outcomes go to its `new_pair`. Those are numbered state by state, in order of appearance."""
    order, sizes = np.argsort(new_pair, kind="stable"), np.bincount(new_pair)
    outcome_start, outcomes = select_rows(draft.outcome_start, order)
    first = order[starts(sizes)[:-1]]
    return replace(
        draft,
        pair_start=starts(np.bincount(draft.owner[first], minlength=len(draft.states))),
        action=draft.action.take(first),
        outcome_start=outcome_start[starts(sizes)],
        successor=draft.successor[outcomes],
        probability=draft.probability.take(outcomes),
        rewards={name: x._replace(numbers=x.numbers.take(outcomes)) for name, x in draft.rewards.items()},
        place=None,
    )
