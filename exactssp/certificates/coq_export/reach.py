"""The claim reach, with or without a counter."""

from exactssp.certificates.coq_export.script import MOST_STATES, Writer, boolean, bounds, natural
from exactssp.certificates.document import Claims
from exactssp.core.errors import BudgetError

_WORDS = "the best probabilities over all strategies, and the policy's, lie between the bounds"


def export(writer: Writer, claim: Claims) -> None:
    writer.use("Reach" if claim["counter"] is None else "Counter")
    m, greatest = writer.model, boolean(claim["greatest"])
    sets = f"{writer.members('target', claim['target'])} {writer.members('avoid', claim['avoid'])}"
    policy, rank = writer.naturals("policy", claim["policy"]), writer.rank("rank", claim["rank"])
    lower, upper = (writer.numbers("bound", texts) for texts in bounds(claim))
    if claim["counter"] is None:
        statement = f"has_reach {m} {greatest} {sets} {policy} {lower} {upper}"
        writer.prove(_WORDS, statement, "reach", m, greatest, sets, policy, rank, lower, upper)
        return
    counter, nodes = _counter(writer, claim["counter"])
    start = writer.listed("start", "nat", list(map(natural, claim["start"])))
    own = f"(counting {m} {counter} {nodes} {policy})"
    at_start = " ".join(f"(fun i => {bound} (numbering {m} {counter} {nodes} i 0))" for bound in (lower, upper))
    statement = f"has_counted_reach {m} {counter} {greatest} {sets} {start} {own} {at_start}"
    arguments = m, counter, sets, nodes, greatest, start, policy, rank, lower, upper
    writer.prove(f"from the start, {_WORDS}", statement, "counted_reach", *arguments)


def _counter(writer: Writer, section: Claims) -> tuple[str, str]:
    """The counter; and the number of nodes, with the state and the amount of each."""
    states, unit, most = section["states"], section["unit"], section["most"]
    if len(states) > MOST_STATES:
        raise BudgetError(f"Coq is given at most {MOST_STATES:,} states, and the counter makes {len(states):,}")
    unit_cost = "None" if unit is None else f"(Some {writer.cost(unit)})"
    limit = "None" if most is None else f"(Some {most}%Z)"
    counter = writer.define("counter", f"Build_counter {unit_cost} {section['least']} {limit}")
    amounts = writer.table("spent", "Z", [f"{amount}%Z" for amount in section["spent"]], "0%Z")
    return counter, f"{natural(len(states))} {writer.naturals('states', states)} {amounts}"
