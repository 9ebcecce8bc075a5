"""The claim proper_policy_exists, with either verdict."""

from exactssp.certificates.coq_export.script import Writer
from exactssp.certificates.document import Claims


def export(writer: Writer, claim: Claims) -> None:
    writer.use("ProperExists")
    m = writer.model
    if claim["verdict"]:
        evidence = writer.naturals("policy", claim["policy"]), writer.rank("rank", claim["rank"])
        writer.prove("a proper policy exists", rf"is_model {m} /\ proper_policy_exists {m}", "proper", m, *evidence)
    else:
        evidence = writer.members("trap", claim["trap"]), writer.some_member(claim["trap"])
        writer.prove("no policy is proper", f"~ proper_policy_exists {m}", "trap", m, *evidence)
