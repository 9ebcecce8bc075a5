"""The claim values, and its enclosure."""

from exactssp.certificates.coq_export.script import Writer, boolean
from exactssp.certificates.document import Claims
from exactssp.core.errors import InputError


def export(writer: Writer, claim: Claims) -> None:
    if not {"inf", "-inf"}.isdisjoint(claim["values"]):
        raise InputError("Coq does not cover infinite values")
    writer.use("Values")
    m, horizon = writer.model, f"(by_rank {writer.rank('rank', claim['rank'])})"
    policy, values = writer.naturals("policy", claim["policy"]), writer.costs("values", claim["values"])
    stated = f"{boolean(claim['given'])} {policy} {values}"
    rivals = "no strategy that ends in finite expected time"
    words = f"the policy ends in finite expected time and attains the values, and {rivals} does better"
    if claim["given"]:
        words = "the policy ends in finite expected time and has the values"
    writer.prove(words, f"has_values {m} 1 {stated}", "values", m, horizon, stated)
