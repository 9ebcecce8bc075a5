"""The claim reward."""

from exactssp.certificates.coq_export import values
from exactssp.certificates.coq_export.script import Writer
from exactssp.certificates.document import Claims


def export(writer: Writer, claim: Claims) -> None:
    writer.use("Reward")
    m, shared, sides = writer.model, claim["shared"], writer.sides(claim)
    target, policy = writer.members("target", claim["target"]), writer.naturals("policy", shared["policy"])
    signs = [values.infinities(writer, texts) for texts in sides]
    bounds = " ".join(writer.costs("values", texts) for texts in sides)
    stopped, plus, minus = f"(stopped {m} {target})", f"(where_is Gt {signs[0]})", f"(where_is Lt {signs[0]})"
    stated = m, target, policy, *signs, bounds
    if writer.sign < 0:
        words = (
            "the greatest totals lie between the bounds, and the policy may miss the target where those are infinite"
        )
        statement = rf"is_model {m} /\ has_sure_bounds {stopped} {policy} {minus} {bounds}"
        writer.prove(words, statement, "greatest_reward", *stated, writer.rank("rank", shared["rank"]))
    else:
        words = "the least totals of strategies that reach the target in finite expected time lie between the bounds"
        statement = rf"is_model {m} /\ has_bounds_or_infinities {stopped} false {policy} {plus} {minus} {bounds}"
        writer.prove(words, statement, "least_reward", *stated, *values.evidence(writer, shared))
