"""The classes of a certificate, as Classes.v speaks of them."""

from collections.abc import Sequence

from exactssp.certificates.coq_export.script import Writer, natural, number
from exactssp.certificates.document import Claims


def _one(writer: Writer, section: Claims) -> str:
    if "potential" in section:
        evidence, numbers = "with_potential", list(map(writer.cost, section["potential"]))
    elif section["distribution"] is None:
        evidence, numbers = f"(with_uniform {writer.cost(section['gain'])})", ["0"] * len(section["states"])
    else:
        evidence, numbers = f"(with_shares {writer.cost(section['gain'])})", list(map(number, section["distribution"]))
    members = [
        f"Build_member {natural(state)} {natural(place)} {natural(action)} {term}"
        for place, (state, action, term) in enumerate(zip(section["states"], section["actions"], numbers, strict=True))
    ]
    return f"Build_class {writer.listed('members', 'member', members)} {evidence}"


def listed(writer: Writer, sections: Sequence[Claims]) -> str:
    return writer.listed("classes", "class", [_one(writer, section) for section in sections])
