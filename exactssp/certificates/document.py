"""The parts that certificates share, written as docs/certificates.md specifies them."""

import json
from collections.abc import Iterable
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np

from exactssp import checker
from exactssp.core import progress
from exactssp.core.arrays import Column, Index, Indices, Integers
from exactssp.core.errors import InputError, quote
from exactssp.core.numbers import to_text
from exactssp.core.rationals import TEXT_COPIES, ExactVector
from exactssp.formats.files import PathLike, writing
from exactssp.graph.searches import STOP, Graph
from exactssp.model import Model, Name
from exactssp.solvers.recurrence import Cycle

Certificate: TypeAlias = dict[str, Any]
"""JSON data, as docs/certificates.md specifies it."""
Claims: TypeAlias = dict[str, Any]
"""The claims of a certificate by name, or the parts of one claim."""


def certificate_of(model: Model, claims: Claims) -> Certificate:
    """A self-contained certificate for `claims` about `model`, in the earliest version that has them all."""
    progress.report("building the certificate")
    origin = model.origin
    return {
        "format": checker.FORMAT,
        "version": max(_first_version(name, claim) for name, claim in claims.items()),
        "source": {"goal": list(origin.goal), "cost": origin.cost, "notes": list(origin.notes)},
        "model": model_section(model),
        "claims": claims,
    }


def ending_claim(discount: Fraction | None) -> Claims:
    """With a discount, this makes the other claims speak of the model in which every step may end."""
    return {} if discount is None else {"ending": {"discount": to_text(discount)}}


def _first_version(name: str, claim: Claims) -> int:
    has_potential = any("potential" in section for section in claim.get("classes", ()))
    return 2 if has_potential or claim.get("discount") == "0" else checker.CLAIMS[name].since


@progress.watched
def save_certificate(certificate: Certificate, path: PathLike) -> None:
    """Write a certificate as JSON, one array to a line. The file appears whole or not at all.

    Parameters
    ----------
    certificate
        The `certificate` of a result.
    path
        The file to write or replace. It is compressed if its name ends in .gz or .xz.

    Raises
    ------
    InputError
        If `certificate` is not a certificate, or the file cannot be written.

    Examples
    --------
    >>> import exactssp, pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "paper.cert.json")
    ...     exactssp.save_certificate(exactssp.solve(exactssp.example("paper")).certificate, path)
    ...     exactssp.verify(path).accepted
    True
    """
    if not isinstance(certificate, dict):
        raise InputError(f"expected the `certificate` of a result, but got {quote(certificate)}")
    progress.report("writing the certificate")
    with writing(path) as file:
        file.writelines(_layout(certificate, ""))
        file.write("\n")


def _layout(item: object, indent: str) -> Iterable[str]:
    if not isinstance(item, dict) or not item:
        yield json.dumps(item, separators=(",", ":"))
        return
    for number, (key, part) in enumerate(item.items()):
        yield f"{',' if number else '{'}\n{indent}  {json.dumps(key)}: "
        yield from _layout(part, indent + "  ")
    yield f"\n{indent}}}"


def _plain(name: Name) -> str | int:
    return name if type(name) is int else str(name)


def model_section(model: Model) -> dict[str, Any]:
    """The model, column by column."""
    return {
        "maximize": model.maximize,
        "states": list(model.states if isinstance(model.states, range) else map(_plain, model.states)),
        "action_counts": np.diff(model.pair_start).tolist(),
        "actions": model.action.map(_plain).tolist(),
        "outcome_counts": np.diff(model.outcome_start).tolist(),
        "successors": model.successor.tolist(),
        "probabilities": model.probability.map(to_text).tolist(),
        "costs": model.cost.map(to_text).tolist(),
    }


def action_positions(states: Model | Graph, policy: Indices) -> Indices:
    """Each state's action as a position in its own list of actions; 0 where the policy stops."""
    return np.where(policy == STOP, 0, policy - states.pair_start[:-1])


def choices(states: Model | Graph, policy: Indices) -> list[int]:
    """A policy as a certificate lists it."""
    positions: list[int] = action_positions(states, policy).tolist()
    return positions


def stored_texts(vector: ExactVector, sign: int) -> Column[str]:
    """A vector times `sign`. Long fractions, and many, keep their shared denominator, which the checker reads once."""
    table = vector.table
    table.require_room(TEXT_COPIES)
    if table.is_shared and (table.denominators.bit_length() > 256 or len(table) > 10_000) and table.denominators != 1:
        suffix = f"/{table.denominators}"
        return Column(vector.index, [to_text(top * sign) + suffix for top in table.numerators.tolist()])
    return Column(vector.index, [to_text(number * sign) for number in table.tolist()])


def with_infinities(finite: Column[str], infinite: Integers) -> list[str]:
    """The texts of `finite`, with "inf" where `infinite` is 1 and "-inf" where it is -1."""
    places = np.flatnonzero(infinite)
    return finite.replace(places, Column((infinite[places] < 0).astype(Index), ("inf", "-inf"))).tolist()


def closed_set(model: Model, pairs: Indices) -> Claims:
    """Some states, each with one action."""
    states = model.owner[pairs]
    return {"states": states.tolist(), "actions": (pairs - model.pair_start[states]).tolist()}


def class_section(model: Model, cycle: Cycle) -> Claims:
    """A class of gain 0 or less: with its invariant distribution and gain, or if it is large with a potential."""
    if cycle.is_large:
        order = cycle.from_state(int(cycle.proof.signs.argmin()))  # a negative slack must come first
        potential = stored_texts(cycle.proof.potential.take(order), model.sign)
        return closed_set(model, cycle.pairs[order]) | {"potential": potential.tolist()}
    shares = stored_texts(ExactVector(np.arange(len(cycle.pairs)), cycle.distribution), 1)
    return closed_set(model, cycle.pairs) | {"distribution": shares.tolist(), "gain": to_text(cycle.gain * model.sign)}
