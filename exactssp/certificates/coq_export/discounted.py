"""The claim discounted, and its enclosure."""

from exactssp.certificates.coq_export.script import Writer, boolean, number
from exactssp.certificates.document import Claims


def _prove(writer: Writer, words: str, meaning: str, check: str, shared: Claims, *numbers: str) -> None:
    writer.use("Values")
    m, discount = writer.model, number(shared["discount"])
    stated = " ".join([boolean(shared["given"]), writer.naturals("policy", shared["policy"]), *numbers])
    writer.prove(words, f"{meaning} {m} {discount} {stated}", check, m, f"(by_discount {discount})", stated)


def export(writer: Writer, claim: Claims) -> None:
    words = "the policy attains the discounted values, and no strategy does better"
    if claim["given"]:
        words = "the policy has the discounted values"
    _prove(writer, words, "has_values", "values", claim, writer.costs("values", claim["values"]))


def export_enclosure(writer: Writer, claim: Claims) -> None:
    words = "the best discounted values, and the policy's, lie between the bounds"
    if claim["shared"]["given"]:
        words = "the policy's discounted values lie between the bounds"
    bounds = [writer.costs("bound", side["values"]) for side in writer.sides(claim)]
    _prove(writer, words, "has_bounds", "enclosure", claim["shared"], *bounds)
