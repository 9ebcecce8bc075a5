"""The claim repair: its values, both step costs, and the merged model."""

from typing import NamedTuple

from exactssp.certificates.coq_export import evidence, values
from exactssp.certificates.coq_export.script import Writer, number
from exactssp.certificates.document import Claims


class _Optimum(NamedTuple):
    """The names of the tables of a claim about optimal values."""

    left_out: str
    policy: str
    rank: str
    values: str


def _optimum(writer: Writer, claim: Claims) -> _Optimum:
    return _Optimum(
        writer.infinite("left_out", claim["values"], 1),
        writer.naturals("policy", claim["policy"]),
        writer.rank("rank", claim["rank"]),
        writer.costs("values", claim["values"]),
    )


def _least(writer: Writer, best: _Optimum, section: Claims) -> None:
    writer.use("LeastStepCost")
    m, step_cost, tight = writer.model, section["step_cost"], "None"
    if step_cost != "-inf":
        potential, loop = writer.costs("potential", section["potential"]), evidence.loop(writer, section["loop"])
        tight = f"(Some (Build_tight_loop {number(step_cost)} {potential} {loop}))"
    writer.prove(
        "without the states that cannot be sure to end, Assumption 1.1 holds just for step costs above the least",
        f"is_least_step_cost (without {m} {best.left_out}) {evidence.limit(step_cost)}",
        "least_step_cost",
        *(m, best.left_out, best.policy, best.rank, writer.rank("level", section["level"]), tight),
    )


def _greatest(writer: Writer, best: _Optimum, section: Claims) -> None:
    writer.use("GreatestStepCost")
    m, step_cost = writer.model, evidence.limit(section["step_cost"])
    writer.prove(
        "optimal policies are optimal without the step cost if it is between 0 and the greatest, and not above",
        f"is_greatest_step_cost (without {m} {best.left_out}) {step_cost}",
        "greatest_step_cost",
        *(m, *best, step_cost, writer.costs("charged_values", section["values"])),
    )


def _merged(writer: Writer, best: _Optimum, section: Claims, stated_values: list[str]) -> None:
    inner = Writer(section["certificate"], writer.script)
    writer.use("Merged")
    m, solved = writer.model, _optimum(inner, inner.claims["values"])
    is_fit = inner.sign == writer.sign and not inner.claims["values"]["given"]
    assumption = evidence.assumption(inner) if is_fit else "not_proved"
    # A state that is left out need have no offset.
    pairs = zip(section["offsets"], stated_values, strict=True)
    offsets = writer.costs("offsets", ("0" if value.endswith("inf") else offset for offset, value in pairs))
    images = writer.naturals("images", section["states"])
    writer.prove(
        "the merged model meets Assumption 1.1, and has the finite values up to the offsets",
        f"has_merged {m} {best.left_out} {inner.model} {images} {offsets}",
        "merged",
        *(m, *best, inner.model, assumption, solved.policy, solved.rank, solved.values, images, offsets),
    )


def export(writer: Writer, claim: Claims) -> None:
    values.export(writer, claim["values"])
    best = _optimum(writer, claim["values"])
    _least(writer, best, claim["least"])
    if claim["greatest"] is not None:
        _greatest(writer, best, claim["greatest"])
    if claim["merged"] is not None:
        _merged(writer, best, claim["merged"], claim["values"]["values"])
