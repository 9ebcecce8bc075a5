"""The rows of a built model whose probabilities miss 1. Storm writes them as fractions, which hides their rounding."""

from dataclasses import replace

import numpy as np

from exactssp.core.arrays import select_rows
from exactssp.core.numbers import Exact, exact, to_text
from exactssp.core.rationals import Rationals
from exactssp.model.draft import Draft

_MOST_DECIMALS = 60


def with_rounded_rows(draft: Draft) -> Draft:
    """Those rows become decimals, to be mended like any other file's. A row that sums to 1 stays exact."""
    chances = draft.probability.map(exact)
    sums = Rationals.of(chances.table).take(chances.index).sum_rows(draft.outcome_start)
    outcomes = select_rows(draft.outcome_start, np.flatnonzero(sums.numerators != sums.denominators))[1]
    if not len(outcomes):
        return draft
    decimals = chances.take(outcomes).used().map(_as_decimal)
    return replace(draft, probability=draft.probability.replace(outcomes, decimals).used())


def has_rounded_rows(draft: Draft) -> bool:
    """Whether `with_rounded_rows` has left any decimal."""
    return any("." in text for text in draft.probability.table)


def _as_decimal(number: Exact) -> str:
    """The text of a number: a decimal if it is one of some length, and otherwise a fraction."""
    places = next((places for places in range(_MOST_DECIMALS) if 10**places % number.denominator == 0), 0)
    return f"0.{int(number * 10**places):0{places}}" if places and 0 < number < 1 else to_text(number)
