"""The claim improper_policies_diverge, with either verdict."""

from exactssp.certificates.coq_export import classes
from exactssp.certificates.coq_export.script import Writer
from exactssp.certificates.document import Claims


def _refute(writer: Writer, claim: Claims) -> None:
    writer.use("CheapPolicy")
    m, words = writer.model, "some improper policy is not infinitely bad from any state"
    evidence = classes.listed(writer, claim["classes"]), writer.rank("rank", claim["rank"])
    writer.prove(words, f"~ improper_policies_diverge {m}", "cheap_classes", m, *evidence)


def export(writer: Writer, claim: Claims) -> None:
    if not claim["verdict"]:
        _refute(writer, claim)
        return
    writer.use("Divergence")
    m, trap = writer.model, claim["trap"]
    scope = () if trap is None else (writer.members("trap", trap), writer.some_member(trap))
    writer.prove(
        "every improper policy is infinitely bad from some state",
        f"improper_policies_diverge {m}",
        "divergence" if trap is None else "costly_trap",
        m,
        *scope,
        writer.rank("level", claim["level"]),
        writer.costs("potential", claim["potential"]),
        writer.rank("rank", claim["rank"]),
    )
