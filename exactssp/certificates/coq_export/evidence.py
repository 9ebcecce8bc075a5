"""Evidence that the claims margin and repair share."""

from exactssp.certificates.coq_export.script import Writer, number
from exactssp.certificates.document import Claims


def limit(text: str) -> str:
    """A number, or no limit."""
    return "None" if text.endswith("inf") else f"(Some {number(text)})"


def loop(writer: Writer, section: Claims) -> str:
    """A closed set: the test of membership, a member, and a policy that takes its actions."""
    states = section["states"]
    return f"{writer.members('loop', states)} {writer.some_member(states)} {writer.choices(states, section['actions'])}"


def assumption(writer: Writer) -> str:
    """How the writer's claims prove Assumption 1.1."""
    every, exists, diverge = (
        writer.claims.get(name, {})
        for name in ("all_policies_proper", "proper_policy_exists", "improper_policies_diverge")
    )
    if every.get("verdict"):
        return f"(by_all_proper {writer.rank('rank', every['rank'])})"
    if not (exists.get("verdict") and diverge.get("verdict")):
        return "not_proved"
    tables = (
        writer.naturals("policy", exists["policy"]),
        writer.rank("rank", exists["rank"]),
        writer.rank("level", diverge["level"]),
        writer.costs("potential", diverge["potential"]),
        writer.rank("rank", diverge["rank"]),
    )
    return f"(by_both_parts {' '.join(tables)})"
