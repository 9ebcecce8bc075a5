"""How far a cost that was computed in floats, or printed from one, may be from the cost that was meant."""

from typing import NamedTuple

import numpy as np

from exactssp.core.arrays import Floats, Indices, Mask
from exactssp.model.rounding import DOUBLE_DIGITS, DOUBLE_SLOP, ROUNDED_DIGITS, ROUNDED_PROBABILITY_DIGITS

_TYPED_DIGITS = 12
"""A double that prints in this many significant digits was almost surely typed or rounded, not computed."""
_LIKELY_SHARE, POSSIBLE_SHARE = 2.0**-46, 2.0**-40
"""A computed double is likely to be off by at most the first share of itself, and may be off by the second."""
_GRAINS = 4
"""A difference errs by a few last places of its terms, and the lowest bit that it has set is such a place."""
_COARSEST_SURE_GRAIN, _COARSEST_GRAIN = 2.0**-44, 2.0**-19
"""A number with very few bits set, such as 1 + 2⁻³⁰, is noise below the first grain and meant above the second."""


class LongDecimals(NamedTuple):
    """Numbers of six digits or more. The fields from `digits` on are as in `Written`."""

    size: Floats
    """The absolute value of the nearest float, of the number's own type if it has one."""
    may_be_double: Mask
    """Whether that float prints as this decimal."""
    is_printed: Mask
    """Whether it is a `PrintedDouble`."""
    digits: Indices
    last_place: Floats
    slop: Floats


def noise_of(numbers: LongDecimals) -> Floats:
    """Two rows of sizes. A change up to the first is *likely* to be noise, and up to the second that is *possible*."""
    size, may_be_double, is_printed, digits, last_place, slop = numbers
    is_narrow, is_float, printing = slop > DOUBLE_SLOP, slop > 0, last_place / 2
    with np.errstate(divide="ignore"):
        significant = np.floor(np.log10(size) + np.where(is_narrow, slop, 1e-12)) + 1 - np.rint(np.log10(last_place))
    none, computed = np.zeros((2, len(size))), _noise_of_bits(size, np.where(is_narrow, slop, _LIKELY_SHARE))
    is_short = (significant <= _TYPED_DIGITS) | (~is_float & (significant < DOUBLE_DIGITS))
    first_that_applies = (
        (is_narrow, np.where(significant < ROUNDED_PROBABILITY_DIGITS, none, computed)),
        (
            is_printed & is_short & (significant >= ROUNDED_DIGITS - 1),
            np.where(digits >= ROUNDED_DIGITS - 1, printing, none),
        ),
        (is_short, np.stack([none[0], np.where(significant >= ROUNDED_DIGITS, printing, 0.0)])),
        (is_float & ~is_printed, computed),
        (may_be_double, np.maximum(computed, printing)),
    )
    noise: Floats = none  # no double prints like the rest, so they are meant
    for applies, own in reversed(first_that_applies):
        noise = np.where(applies, own, noise)
    return noise


def _noise_of_bits(size: Floats, share: Floats) -> Floats:
    """The noise of computed floats, from their size and their lowest bit."""
    mantissa = np.ldexp(np.frexp(size)[0], 53).astype(np.int64)
    grain = np.spacing(size) * (mantissa & -mantissa)
    has_few_bits = np.bitwise_count(3 * mantissa ^ mantissa) <= 3  # it is a sum or difference of three powers of 2
    likely = np.maximum(size * share, np.minimum(_GRAINS * grain, np.maximum(size / 2**10, _GRAINS * _COARSEST_GRAIN)))
    if_meant = np.stack([np.zeros(len(size)), np.where(grain <= _COARSEST_GRAIN, _GRAINS * grain, 0.0)])
    if_computed = np.stack([likely, np.maximum(likely, size * POSSIBLE_SHARE)])
    return np.where(has_few_bits & (grain > _COARSEST_SURE_GRAIN), if_meant, if_computed)
