"""The claim values, and its enclosure."""

from collections.abc import Sequence

from exactssp.certificates.coq_export import classes
from exactssp.certificates.coq_export.script import Writer, boolean
from exactssp.certificates.document import Claims

_RIVALS = "no strategy that ends in finite expected time"
_FINITE_WORDS = {
    (False, True): f"the policy ends in finite expected time and attains the values, and {_RIVALS} does better",
    (True, True): "the policy ends in finite expected time and has the values",
    (False, False): f"the policy ends with values between the bounds, and {_RIVALS} does better than both",
    (True, False): "the policy ends in finite expected time, with values between the bounds",
}
"""By whether the policy is given, and whether the values are exact."""
_DOOMED_WORDS = {
    (False, True): f"the policy attains the finite values, and {_RIVALS} does better or starts at an infinite one",
    (True, True): "the policy has the finite values, and ends in finite expected time from no other state",
    (False, False): f"finite bounds hold the best values and the policy's, and {_RIVALS} starts at others",
    (True, False): "finite bounds hold the policy's values, and elsewhere its expected time is infinite",
}
_UNBOUNDED_WORDS = {
    True: "the best values, finite or not, are as stated, and the policy attains the finite ones",
    False: "infinite values are as stated, and the other best values lie between the bounds",
}


def infinities(writer: Writer, texts: Sequence[str]) -> str:
    """For each state Gt if its cost is +∞, Lt if it is −∞, and otherwise Eq."""
    signs = {"inf": "Gt", "-inf": "Lt"} if writer.sign > 0 else {"inf": "Lt", "-inf": "Gt"}
    return writer.table("infinities", "comparison", [signs.get(text, "Eq") for text in texts], "Eq")


def evidence(writer: Writer, section: Claims) -> tuple[str, str, str]:
    """The ranks and classes that show where values are infinite."""
    rank, descent = writer.rank("rank", section["rank"]), writer.rank("descent", section["descent"] or [])
    return rank, descent, classes.listed(writer, section["classes"])


def _prove(writer: Writer, section: Claims, sides: Sequence[Sequence[str]]) -> None:
    """`sides` has the values, or the cheaper and the dearer bounds."""
    m, given, is_exact = writer.model, section["given"], len(sides) == 1
    is_finite = not section["classes"] and all({"inf", "-inf"}.isdisjoint(texts) for texts in sides)
    writer.use("Values" if is_finite else "Unbounded")
    whose = f"{boolean(given)} {writer.naturals('policy', section['policy'])}"
    costs = [writer.costs("values", texts) for texts in sides]
    if is_finite:
        meaning, check = ("has_values", "values") if is_exact else ("has_bounds", "enclosure")
        statement, horizon = (
            f"{meaning} {m} 1 {whose} {' '.join(costs)}",
            f"(by_rank {writer.rank('rank', section['rank'])})",
        )
        writer.prove(_FINITE_WORDS[given, is_exact], statement, check, m, horizon, whose, *costs)
        return
    words = _UNBOUNDED_WORDS[is_exact] if section["classes"] else _DOOMED_WORDS[given, is_exact]
    signs, bounds = [infinities(writer, texts) for texts in sides], f"{costs[0]} {costs[-1]}"
    statement = f"has_bounds_or_infinities {m} {whose} (where_is Gt {signs[0]}) (where_is Lt {signs[0]}) {bounds}"
    writer.prove(words, statement, "infinite_values", m, whose, signs[0], signs[-1], bounds, *evidence(writer, section))


def export(writer: Writer, claim: Claims) -> None:
    _prove(writer, claim, [claim["values"]])


def export_enclosure(writer: Writer, claim: Claims) -> None:
    _prove(writer, claim["shared"], [side["values"] for side in writer.sides(claim)])
