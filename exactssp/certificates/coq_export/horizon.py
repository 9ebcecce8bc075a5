"""The claim horizon."""

from exactssp.certificates.coq_export.script import Writer, boolean, bounds, natural
from exactssp.certificates.document import Claims
from exactssp.core.errors import BudgetError

MOST_STEPS = 100_000
"""Coq counts them in unary."""


def export(writer: Writer, claim: Claims) -> None:
    if claim["steps"] > MOST_STEPS:
        raise BudgetError(f"Coq is given at most {MOST_STEPS:,} steps")
    writer.use("Horizon")
    rounding = "None" if claim["scale"] is None else f"(Some {1 << claim['scale']:#x}%positive)"
    if claim["target"] is None:
        what, check = "totals of", "total_of"
        asked = boolean(claim["greatest"] != (writer.sign < 0))  # the greatest reward is the least cost
        numbers = " ".join(writer.costs("bound", texts) for texts in writer.sides(claim))
    else:
        what, check = "probabilities within", "reach_within"
        sets = writer.members("target", claim["target"]), writer.members("avoid", claim["avoid"])
        asked = " ".join([boolean(claim["greatest"]), *sets])
        numbers = " ".join(writer.numbers("bound", texts) for texts in bounds(claim))
    question = f"{writer.model} {natural(claim['steps'])} {asked}"
    words = f"the best {what} that many steps, over all strategies, lie between the bounds"
    writer.prove(words, f"has_{check} {question} {numbers}", check, question, rounding, numbers)
