"""When a JANI variable counts as a reward: on `steps` (edges), on `exit` from locations, or both.

The model does not say; each property does. So a variable is counted as the file's own properties count it.
"""

from collections import defaultdict
from collections.abc import Container, Iterator
from dataclasses import replace

from exactssp.core.errors import quote, quote_all
from exactssp.logic.jani import Json, texts_in
from exactssp.logic.jani_properties import accumulations_in, reward_formulas_of
from exactssp.model.costs import Terms
from exactssp.model.draft import Draft, Reward
from exactssp.model.rounding import is_zero

_MOMENTS = ("exit", "steps")
"""In the order of a reward's terms. Without a clock, "time" adds nothing."""


def accumulated(reward: Reward, moments: frozenset[str]) -> Reward:
    """The reward that counts only at these moments."""

    def counted_terms(cost: Terms) -> Terms:
        return Terms(tuple(term if moment in moments else 0 for moment, term in zip(_MOMENTS, cost.terms, strict=True)))

    return reward._replace(numbers=reward.numbers.map(counted_terms))


def _way(reward: Reward, moments: Container[str]) -> frozenset[str]:
    """Those of `moments` at which the reward is ever paid."""
    terms = zip(_MOMENTS, zip(*(cost.terms for cost in reward.numbers.table), strict=True), strict=True)
    return frozenset(moment for moment, numbers in terms if moment in moments and not all(map(is_zero, numbers)))


def _variant(name: str, way: frozenset[str]) -> str:
    return f"{name}[{','.join(sorted(way))}]"


def name_as_accumulated(draft: Draft, name: str, moments: frozenset[str]) -> str:
    """The reward model that one of the file's own properties means."""
    variant = _variant(name, _way(draft.rewards[name], moments))
    return variant if variant in draft.rewards else name


def with_accumulation_of(document: Json, draft: Draft) -> Draft:
    """Follow the properties. Where they differ, each way is a reward model of its own, such as `r[steps]`."""
    ways: dict[str, set[frozenset[str]]] = defaultdict(set)
    variables = ((name, part) for part in accumulations_in(document) for name in texts_in(part.get("exp")))
    for name, part in (*variables, *reward_formulas_of(document)):
        if name in draft.rewards:
            ways[name].add(_way(draft.rewards[name], part["accumulate"]))
    rewards = dict(draft.rewards)
    for name, found in ways.items():
        variants = {_variant(name, way): accumulated(rewards[name], way) for way in sorted(found, key=sorted)}
        if len(variants) == 1:
            [rewards[name]] = variants.values()
        else:
            fault = (
                f"{draft.name}: its properties accumulate {quote(name)} in different ways; "
                f"the cost option can choose among: {quote_all(variants)}"
            )
            rewards |= {name: rewards[name]._replace(fault=fault), **variants}
    return replace(draft, rewards=rewards)


def without_lost_rewards(document: Json, draft: Draft) -> Draft:
    """Refuse the rewards that Storm gets wrong: where edges synchronise, it keeps only those with the lowest index."""
    lost = set(_assigned_late(document))
    spoilt = lost | {name for name, part in reward_formulas_of(document) if not lost.isdisjoint(texts_in(part))}
    reason = "an edge that synchronises assigns it with a higher index than another assignment has"
    faulty = {
        name: reward._replace(fault=f"{draft.name}: Storm loses the reward {quote(name)}, since {reason}")
        for name, reward in draft.rewards.items()
        if name in spoilt
    }
    return replace(draft, rewards={**draft.rewards, **faulty})


def _assigned_late(document: Json) -> Iterator[str]:
    """The variables that a joint step of several automata may assign after others."""
    labelled = defaultdict(list)
    for automaton in document["automata"]:
        for edge in (edge for edge in automaton["edges"] if "action" in edge):
            assignments = [x for destination in edge["destinations"] for x in destination.get("assignments", ())]
            labelled[automaton["name"], edge["action"]].append(assignments)
    automata = [element["automaton"] for element in document["system"]["elements"]]
    for vector in document["system"].get("syncs", ()):
        parts = [labelled[part] for part in zip(automata, vector["synchronise"], strict=False) if part[1] is not None]
        for part in parts if len(parts) > 1 else ():
            others = [x.get("index", 0) for other in parts if other is not part for edge in other for x in edge]
            for edge in filter(None, part):
                lowest = min(others + [x.get("index", 0) for x in edge])
                yield from (x["ref"] for x in edge if x.get("index", 0) > lowest and isinstance(x["ref"], str))
