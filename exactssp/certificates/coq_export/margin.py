"""The claim margin."""

from exactssp import checker
from exactssp.certificates.coq_export import evidence
from exactssp.certificates.coq_export.script import Writer
from exactssp.certificates.document import Claims


def _numbers_among(potential: object) -> list[str]:
    """Without an inner pair the potential is never read, so it can be anything."""
    entries = potential if isinstance(potential, list) else []
    return [text if isinstance(text, str) and checker.NUMBER.fullmatch(text) else "0" for text in entries]


def export(writer: Writer, claim: Claims) -> None:
    writer.use("Margin")
    m, limit = writer.model, "None"
    bounds = " ".join(evidence.limit(claim[key]) for key in ("delta0", "lower", "upper"))
    if (section := claim["limit"]) is not None:
        loop, heights = evidence.loop(writer, section), writer.costs("potential", section["potential"])
        limit = f"(Some (Build_limiting_loop {loop} {heights}))"
    writer.prove(
        "delta0 is as stated, every delta below the lower bound is admissible, and none from the upper bound on",
        f"has_margin {m} {bounds}",
        "margin",
        m,
        bounds,
        writer.rank("level", claim["level"]),
        writer.costs("potential", _numbers_among(claim["potential"])),
        limit,
        evidence.assumption(writer),
    )
