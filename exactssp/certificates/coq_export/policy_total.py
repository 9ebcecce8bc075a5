"""The claim policy_total, and its enclosure."""

from exactssp.certificates.coq_export.oscillations import oscillations_term
from exactssp.certificates.coq_export.script import Writer, natural
from exactssp.certificates.document import Claims


def export(writer: Writer, claim: Claims) -> None:
    stated, evidence = _stated_and_evidence(writer, claim)
    values, potential = _numbers(writer, claim)
    words = "the values, finite or not, are the policy's expected totals, whether or not it ends"
    writer.prove(words, f"has_totals {stated} {values}", "policy_total", stated, evidence, values, potential)


def export_enclosure(writer: Writer, claim: Claims) -> None:
    cheaper, dearer = writer.sides(claim)
    stated, evidence = _stated_and_evidence(writer, claim["shared"] | cheaper)
    lower, upper = _numbers(writer, cheaper), _numbers(writer, dearer)
    words = "the policy's expected totals are infinite as stated, and elsewhere lie between the bounds"
    arguments = stated, _kinds(writer, dearer), evidence, *lower, *upper
    writer.prove(words, f"has_total_bounds {stated} {lower[0]} {upper[0]}", "total_enclosure", *arguments)


def _numbers(writer: Writer, bound: Claims) -> tuple[str, str]:
    return writer.costs("values", bound["values"]), writer.costs("potential", bound["potential"])


def _kinds(writer: Writer, bound: Claims) -> str:
    infinities = ("plus_infinity", "minus_infinity")[:: writer.sign]
    kind = dict(zip(("inf", "-inf"), infinities, strict=True))
    return writer.table("kind", "extent", [kind.get(text, "finite") for text in bound["values"]], "finite")


def _stated_and_evidence(writer: Writer, claim: Claims) -> tuple[str, str]:
    """The terms for the model, the policy and where its totals are infinite; and the term for the evidence."""
    writer.use("PolicyTotal")
    writer.use("TotalHints")
    chain = f"{writer.model} {writer.naturals('policy', claim['policy'])}"
    classes = [_class_term(writer, chain, section) for section in claim["classes"]]
    class_of = {state: number for number, section in enumerate(claim["classes"]) for state in section["states"]}
    fields = [
        writer.rank("rank", claim["rank"]),
        writer.truths("exact", (gain is not None for gain in claim["gains"])),
        writer.costs("gain", (gain or "0" for gain in claim["gains"])),
        writer.rank("descent", claim["descent"]),
        natural(len(classes)),
        writer.table("classes", "phased_class", classes, "no_class"),
        writer.naturals("class_of", (class_of.get(state, len(classes)) for state in range(writer.size))),
        oscillations_term(writer, chain, claim),
    ]
    return f"{chain} {_kinds(writer, claim)}", writer.define("evidence", f"Build_total_evidence {' '.join(fields)}")


def _class_term(writer: Writer, chain: str, section: Claims) -> str:
    states = writer.listed("states", "N", [f"{state}%N" for state in section["states"]])
    return f"listed_class {chain} {states} {writer.numbers('shares', section['distribution'])}"
