"""The exporter of each claim."""

from collections.abc import Callable

from exactssp import checker
from exactssp.certificates.coq_export import (
    all_policies_proper,
    discounted,
    ending,
    horizon,
    improper_policies_diverge,
    margin,
    policy_total,
    proper_policy_exists,
    reach,
    repair,
    reward,
    values,
)
from exactssp.certificates.coq_export.script import Script, Writer
from exactssp.certificates.document import Certificate, Claims
from exactssp.core.errors import InputError

EXPORTERS: dict[str, Callable[[Writer, Claims], None]] = {
    "ending": ending.export,
    "all_policies_proper": all_policies_proper.export,
    "proper_policy_exists": proper_policy_exists.export,
    "improper_policies_diverge": improper_policies_diverge.export,
    "values": values.export,
    "enclosure of values": values.export_enclosure,
    "policy_total": policy_total.export,
    "enclosure of policy_total": policy_total.export_enclosure,
    "discounted": discounted.export,
    "enclosure of discounted": discounted.export_enclosure,
    "reach": reach.export,
    "reward": reward.export,
    "horizon": horizon.export,
    "margin": margin.export,
    "repair": repair.export,
}


def script_of(certificate: Certificate) -> Script:
    """Theorems for all claims of a well-formed certificate."""
    writer = Writer(certificate, Script())
    for name in filter(writer.claims.__contains__, checker.CLAIMS):
        claim = writer.claims[name]
        kind = f"enclosure of {claim['of']}" if name == "enclosure" else name
        if kind not in EXPORTERS:
            raise InputError(f"the checker accepts the certificate, but Coq does not cover the claim {kind}")
        EXPORTERS[kind](writer, claim)
    return writer.script
