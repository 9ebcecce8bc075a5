"""The draft of a PRISM or JANI source: what Storm builds, with the names and rewards that the source declares."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace

from exactssp.core import progress
from exactssp.core.errors import InputError
from exactssp.formats.jani_rewards import with_accumulation_of, without_lost_rewards
from exactssp.formats.jani_text import asking_for_formulas
from exactssp.formats.storm_models import Source, built_by_storm
from exactssp.logic.declarations import (
    declarations_in_model,
    idle_constants_in_model,
    reward_blocks_in,
)
from exactssp.logic.evaluation import Definitions
from exactssp.logic.jani import Json, constants_of, idle_constants_of, initial_values_of
from exactssp.logic.jani_properties import reward_formulas_of
from exactssp.model.draft import Draft


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class BuiltDraft(Draft):
    """It keeps its source, since a bound on a reward may need more than Storm's usual model has."""

    source: Source


def build(source: Source, helpers: Collection[str] = ()) -> Draft:
    """The model of a source. `helpers` are variables that we added, and that valuations leave out."""
    progress.report("building the model with Storm")
    if (document := source.document()) is None:
        draft = _in_order_of(source.text, built_by_storm(source, idle_constants_in_model(source.text), [], helpers))
        declared: Definitions = {x.name: x.text for x in declarations_in_model(source.text) if x.text}
    else:
        _refuse_label_init(source, document)
        draft = with_accumulation_of(document, without_lost_rewards(document, _build_jani(source, document, helpers)))
        variables = () if draft.annotations.valuations is None else draft.annotations.valuations.columns()
        # Storm leaves out a variable that no edge assigns.
        declared = constants_of(document) | {x: y for x, y in initial_values_of(document).items() if x not in variables}
    annotations = replace(draft.annotations, definitions={**declared, **source.constants})
    return replace(draft, annotations=annotations, is_explored=True)


def _refuse_label_init(source: Source, document: Json) -> None:
    variables = document.get("variables") if isinstance(document, dict) else None
    for variable in variables if isinstance(variables, list) else ():
        match variable:
            case {"name": "init", "type": "bool", "transient": True}:
                raise InputError(
                    f"{source.path}: Storm would take the variable 'init' for the initial states; rename it"
                )


def _build_jani(source: Source, document: Json, helpers: Collection[str]) -> Draft:
    """With a reward model for each formula that a property sums up, if Storm can work that out."""
    idle, copy = idle_constants_of(document), None
    if isinstance(document, dict) and any(reward_formulas_of(document)):
        copy = asking_for_formulas(source.document(), idle.keys() - source.constants.keys())
    if copy is not None:
        with suppress(InputError):  # a fault of the model itself shows again below
            draft = built_by_storm(source._replace(text=copy.text), idle, copy.formulas, [*helpers, copy.helper])
            rewards = {name: reward for name, reward in draft.rewards.items() if name != copy.helper}
            own = [name for name in rewards if name not in copy.formulas]
            return replace(draft, rewards=rewards, stated=replace(draft.stated, cost=own[0] if len(own) == 1 else None))
    return built_by_storm(source, idle, [], helpers)


def _in_order_of(text: str, draft: Draft) -> Draft:
    """With the reward models in the order of the source, since a property that names none means the first."""
    written = list(reward_blocks_in(text))
    place = {name: written.index(name if name in written else "") for name in draft.rewards if {name, ""} & {*written}}
    return replace(
        draft,
        are_rewards_ordered=True,
        rewards={name: draft.rewards[name] for name in sorted(draft.rewards, key=lambda x: place.get(x, 0))},
    )
