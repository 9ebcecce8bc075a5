"""The claim improper_policies_diverge, with either verdict."""

from exactssp.certificates.coq_export.script import Writer
from exactssp.certificates.document import Claims
from exactssp.core.errors import InputError


def export(writer: Writer, claim: Claims) -> None:
    if not claim["verdict"]:
        raise InputError("Coq does not cover the refutation of part (ii)")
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
