"""Reading Storm's DRN format. A step costs the state reward plus the action reward, and the goal is a label."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from exactssp.core.arrays import Column, Indices, rows_of
from exactssp.core.errors import InputError, counted
from exactssp.core.interning import distinct, paired
from exactssp.formats.drn_header import Header, read_header
from exactssp.formats.drn_lines import Lines
from exactssp.formats.drn_scan import Body, scan
from exactssp.formats.drn_valuations import comment_valuations
from exactssp.formats.explicit import with_usual_conventions
from exactssp.formats.files import PathLike, decode, read_bytes
from exactssp.formats.json_format import decode_name, decode_start
from exactssp.formats.rows import require_distinct_texts
from exactssp.model.annotations import INITIAL_LABEL, Annotations
from exactssp.model.costs import TermsTable
from exactssp.model.decimals import FEWEST_AT_ONCE, Texts
from exactssp.model.draft import Draft, Reward
from exactssp.model.objective import Objective
from exactssp.model.rounding import PrintedDouble

_BODY = re.compile(rb"^[ \t]*@model[ \t\r]*$", re.MULTILINE)


def read(path: PathLike) -> Draft:
    """Read a DRN file."""
    return read_data(read_bytes(path), path)


def read_data(data: bytes, path: PathLike) -> Draft:
    """Read DRN text, which errors call `path`. Each reward is the `Terms` of the state's and the action's."""
    data = data.removeprefix(BOM_UTF8)
    data = data if b"\n" in data else data.replace(b"\r", b"\n")
    data = data if data.endswith(b"\n") else data + b"\n"
    if (body_start := _BODY.search(data)) is None:
        decode(data, path)
        raise InputError(f"{path}: there is no line @model; is this a DRN file, and is it whole?")
    header = read_header(decode(data[: body_start.start()], path), path)

    def place(position: int) -> str:
        line = data.count(b"\n", 0, position) + 1
        return f"{path}, line {line}"

    body = scan(data, body_start.end(), header.count("nr_states"))
    if body.fault:
        raise InputError(f"{place(body.position)}: {body.fault}")
    _require_whole(header, body, lambda: place(len(data) - 1))
    states, actions = (
        Lines(data, body.states, place, are_actions=False),
        Lines(data, body.actions, place, are_actions=True),
    )
    numbers, probabilities = _NumberReader(header), body.probabilities
    rewards = _reward_models(header, numbers, states, actions, body)
    number_begin = body.probabilities.begin
    draft = Draft(
        name=str(path),
        states=range(len(states.kind)),
        pair_start=body.pair_start,
        action=actions.names(),
        outcome_start=body.outcome_start,
        successor=body.successor,
        probability=Column(probabilities.kind, numbers.table(data, probabilities.text_begin, probabilities.text_end)),
        rewards=rewards,
        annotations=Annotations(
            labels=states.labels(),
            valuations=comment_valuations(data, body.valuation_begin, body.valuation_end),
        ),
        place=lambda outcome: place(number_begin[outcome]),
    )
    return with_usual_conventions(_with_comment(draft, header.comment) if header.comment else draft)


def _require_whole(header: Header, body: Body, end: Callable[[], str]) -> None:
    counts = {"nr_states": (len(body.states.kind), "state"), "nr_choices": (len(body.actions.kind), "choice")}
    for section, (found, noun) in counts.items():
        if section in header.sections and found != header.count(section):
            raise InputError(
                f"{end()}: found {counted(found, noun)}, but @{section} declares {header.count(section):,}; "
                "is the file cut off?"
            )


class _NumberReader:
    """What a file's header says about its numbers."""

    def __init__(self, header: Header) -> None:
        self.is_exact = header.text("value_type").lower() == "rational"
        definitions = (line.partition(":") for line in header.lines("placeholders"))
        self.placeholders = {name.strip(): value.strip() for name, _, value in definitions if value}

    def number(self, text: str) -> object:
        text = text.partition("//")[0].strip()
        text = self.placeholders.get(text, text)
        return text if self.is_exact else PrintedDouble(text)

    def table(self, data: bytes, begin: Indices, end: Indices) -> Sequence[object]:
        """The numbers in these spans. Only a long table is worth keeping `data` for."""
        texts = Texts(data, begin, end, self.number, are_doubles=not self.is_exact)
        return tuple(texts) if self.placeholders or len(texts) < FEWEST_AT_ONCE else texts


def _reward_models(
    header: Header, numbers: _NumberReader, states: Lines, actions: Lines, body: Body
) -> dict[str, Reward]:
    """All reward models share one index, so that keeping those that are not used costs next to nothing."""
    names = header.reward_models(states.first_reward_count() or actions.first_reward_count())
    owner = rows_of(body.pair_start)
    kind, first = distinct(paired(states.kind.take(owner), actions.kind))
    index = np.repeat(kind, np.diff(body.outcome_start))

    def terms(lines: Lines, kinds: Indices) -> list[Column[object]]:
        return [Column(kinds, numbers.table(lines.text, *spans)) for spans in lines.rewards(len(names))]

    both = zip(terms(states, states.kind[owner[first]]), terms(actions, actions.kind[first]), strict=True)
    return {name: Reward(Column(index, TermsTable(*columns))) for name, columns in zip(names, both, strict=True)}


def _with_comment(draft: Draft, comment: dict[str, Any]) -> Draft:
    """Restore what our writer kept in its comment. Version 1 has one reward model, and a start that means nothing."""
    place, size = f"{draft.name}, the comment with names", len(draft.states)
    if "states" in comment:
        names = tuple(decode_name(entry, place) for entry in comment["states"])
        if len(set(names)) != size or len(names) != size:
            raise InputError(f"{place}: it does not hold one name for each of the {size:,} states")
        require_distinct_texts(names, f"{place}: two states")
        draft = replace(draft, states=names)
    directions = comment.get("reward_models", dict.fromkeys(draft.rewards, comment.get("maximize", False)))
    if len(directions) != len(draft.rewards) or not all(type(x) is bool for x in directions.values()):
        raise InputError(f"{place}: it does not hold a name and a direction for each reward model")

    def numbers(states: list[Any]) -> list[int]:
        if not all(type(state) is int and 0 <= state < size for state in states):
            raise InputError(f"{place}: an initial state is not the number of a state")
        return states

    annotations = replace(draft.annotations, start=decode_start(comment.get("initial", []), numbers, place))
    if not annotations.start and annotations.labels is not None:
        labels = annotations.labels.map(lambda own: tuple(label for label in own if label != INITIAL_LABEL))
        annotations = replace(annotations, labels=labels)
    action_names = {f"a{k}": decode_name(entry, place) for k, entry in enumerate(comment.get("actions", []))}
    rewards = zip(directions.items(), draft.rewards.values(), strict=True)
    return replace(
        draft,
        action=draft.action.map(lambda name: action_names.get(str(name), name)),
        rewards={name: reward._replace(maximize=maximize) for (name, maximize), reward in rewards},
        stated=Objective(
            (comment["goal"],) if "goal" in comment else None, next(iter(comment.get("reward_models", ())), None)
        ),
        annotations=annotations,
    )
