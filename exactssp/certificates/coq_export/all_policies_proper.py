"""The claim all_policies_proper, with either verdict."""

from exactssp.certificates.coq_export.script import Writer
from exactssp.certificates.document import Claims


def export(writer: Writer, claim: Claims) -> None:
    writer.use("AllProper")
    m = writer.model
    if claim["verdict"]:
        words = "every policy is proper, and Assumption 1.1 holds"
        statement = rf"all_policies_proper {m} /\ assumption_holds {m}"
        writer.prove(words, statement, "all_proper", m, writer.rank("rank", claim["rank"]))
    else:
        loop = claim["states"]
        evidence = writer.members("loop", loop), writer.some_member(loop), writer.choices(loop, claim["actions"])
        writer.prove("not every policy is proper", f"~ all_policies_proper {m}", "some_improper", m, *evidence)
