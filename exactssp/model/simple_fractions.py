"""`rounding.simple_fraction` for many decimals at once. Doubles suggest a fraction, and integers confirm it."""

from typing import NamedTuple

import numpy as np

from exactssp.core.arrays import Floats, Indices, Integers, Mask
from exactssp.core.kernel import kernel
from exactssp.core.lazy_numbers import ROUNDING
from exactssp.model.decimals import WRAPPED_POWERS, Decimals
from exactssp.model.rounding import COINCIDENCE

NONE, UNKNOWN = 0, -1
_MOST_TERMS = 20
_SQUARE_TIMES_RADIUS = COINCIDENCE / 2
"""A fraction is simple if its squared denominator times the radius is at most this."""
_ROOM = 1 + 2.0**-20
"""A case that is within this factor of a limit is left undecided."""


class Fractions(NamedTuple):
    """Where `is_sure`, a decimal rounds `numerators / denominators`, and where `is_same` it also equals that."""

    numerators: Integers
    denominators: Integers
    is_sure: Mask
    is_same: Mask


@kernel()
def suggest_denominators(sizes: Floats, radii: Floats) -> Integers:
    """For numbers of about these sizes, the one denominator that a simple fraction within the radius can have.

    It is NONE if there surely is no such fraction. This runs a continued fraction with the nearest integers.
    """
    found = np.full(len(sizes), UNKNOWN, np.int64)
    for entry in range(len(sizes)):
        size, radius = sizes[entry], radii[entry]
        rest, denominator, earlier = size - np.rint(size), 1.0, 0.0
        for _ in range(_MOST_TERMS):
            multiple = size * denominator
            if abs(multiple - np.rint(multiple)) <= (radius + 2 * ROUNDING * size) * abs(denominator):
                found[entry] = int(abs(denominator))
                break
            term = np.rint(1 / rest)
            rest, denominator, earlier = 1 / rest - term, term * denominator + earlier, denominator
            if not denominator**2 * radius < _SQUARE_TIMES_RADIUS * _ROOM:
                found[entry] = NONE
                break
    return found


def confirmed(decimals: Decimals, entries: Indices, sizes: Floats, radii: Floats, denominators: Integers) -> Fractions:
    """Test the suggested denominators of some `entries`, to which the other arguments belong.

    W / 10^p is off N / D by (W D - N 10^p) / (D 10^p). That numerator is found modulo 2⁶⁴, which settles a small one.
    """
    numerators, places = np.rint(sizes * denominators).astype(np.int64), decimals.places[entries]
    wrapped = (
        decimals.whole[entries] * denominators.view(np.uint64) - numerators.view(np.uint64) * WRAPPED_POWERS[places]
    )
    off, allowed = np.abs(wrapped.view(np.int64)), radii * denominators * 10.0 ** np.minimum(places, 100)
    is_simple = (denominators > 0) & (denominators.astype(np.float64) ** 2 * radii * _ROOM < _SQUARE_TIMES_RADIUS)
    is_sure = is_simple & (sizes > 2 * radii) & (allowed < 2.0**59) & (off * _ROOM < allowed)
    return Fractions(numerators, denominators, is_sure, off == 0)
