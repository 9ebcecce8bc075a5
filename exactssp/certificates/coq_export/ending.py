"""The claim ending, which changes the model for the other claims."""

from exactssp.certificates.coq_export.script import Writer, number
from exactssp.certificates.document import Claims


def export(writer: Writer, claim: Claims) -> None:
    writer.use("Ending")
    m, discount = writer.model, number(claim["discount"])
    writer.model = writer.define("ending", f"ending {m} {discount}")
    totals = f"forall mu i k, J {writer.model} mu i k == total {m} {discount} (always mu) [] i k"
    writer.prove(
        "the other claims are about a model that ends, whose totals are the discounted totals of this one",
        rf"is_ending {m} {discount} {writer.model} /\ {totals}",
        "ending",
        m,
        discount,
    )
