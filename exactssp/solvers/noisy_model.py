"""The treatment of float noise in `noise`, put in terms of a model: its outcomes, its notes and its errors."""

from dataclasses import replace

import numpy as np

from exactssp.core.arrays import Floats, Indices, Mask, mask_of, rows_of, select_rows
from exactssp.core.errors import InputError, counted, quote
from exactssp.core.interning import combined
from exactssp.core.lazy_numbers import Estimated
from exactssp.core.numbers import approximate
from exactssp.model import Model
from exactssp.model.cost_noise import POSSIBLE_SHARE
from exactssp.model.costs import Costs
from exactssp.model.objective import cost_word
from exactssp.solvers.noise import Settled, settle_free_cycles, undecided_cycle
from exactssp.solvers.structure import structure_of

_NOISE_OF_ONE = 2.0**-50
"""A long float this small may be all that is left of terms near 1, however many bits it has."""


def without_noise(model: Model, costs: Costs, law_noise: Floats | None, *, strict: bool) -> Model:
    """The model in which no verdict rests on noise. `costs` and `law_noise` tell how its numbers were read."""
    if law_noise is None and not costs.noise.any():
        return model
    likely, possible = _noise_of_pairs(model, costs, law_noise)
    settled = settle_free_cycles(structure_of(model).problem, likely, possible)
    possible[settled.pairs] = 0
    is_shifted = settled.shifts.where(bool)
    if is_shifted.any():
        if strict:
            raise InputError(
                f"{_cycle_at(model, int(settled.pairs[is_shifted][0]))} is 0 but for rounding, "
                "and strict reading refuses to make it 0"
            )
        model = _shifted(model, Settled(settled.pairs[is_shifted], settled.shifts.take(is_shifted).used()))
    model = replace(model, cost_noise=possible)
    _require_clear(model, structure_of(model).problem.graph.all_pairs, mask_of(model.pair_count, settled.pairs))
    return model


def require_clear_policy(model: Model, policy: Indices) -> None:
    """Raise `InputError` if noise decides whether a class of the policy costs anything, and so its total.

    Reading settles only each end component's cheapest class, and a policy may circle in another.
    """
    if model.cost_noise is not None:
        taken = structure_of(model).problem.graph.pairs_used_by(policy)
        _require_clear(model, taken, np.zeros_like(taken))


def _require_clear(model: Model, usable: Mask, settled: Mask) -> None:
    assert model.cost_noise is not None
    if (cycle := undecided_cycle(structure_of(model).problem, usable, model.cost_noise, settled)) is not None:
        noisiest = int(cycle[model.cost_noise[cycle].argmax()])
        raise InputError(
            f"{_cycle_at(model, noisiest)} is so near 0 that rounding in the numbers would decide its sign; "
            "give the numbers on that cycle as fractions, such as 1/3, or round them to the digits that are meant"
        )


def _cycle_at(model: Model, pair: int) -> str:
    state, action = model.pair_name(pair)
    return (
        f"{model.origin.name or 'the rows'}: state {quote(state)}, action {quote(action)}: "
        f"the average {cost_word(model.maximize)} of a cycle through here"
    )


def _noise_of_pairs(model: Model, costs: Costs, law_noise: Floats | None) -> tuple[Floats, Floats]:
    """The likely and the possible error of each pair's expected cost."""
    weights = structure_of(model).problem.float_probabilities.take(model.probability.index)
    index = costs.values.index.astype(np.intp)

    def expected(each: Floats) -> Floats:
        return np.add.reduceat(weights * each.take(index), model.outcome_start[:-1])

    table, (likely_each, possible_each) = costs.values.table, costs.noise
    if isinstance(table, Estimated):
        sizes = np.abs(table.estimates)
    else:
        sizes = np.array([float(min(abs(cost), 10**300)) for cost in table])
    floor = _NOISE_OF_ONE * min(1.0, sizes.take(index).max(initial=0.0))
    likely = expected(likely_each)
    possible = expected(np.where(possible_each > 0, np.maximum(possible_each, floor), 0.0))
    if law_noise is not None:  # it moves the shares of a cycle's states, and so the weight of each cost
        size = expected(sizes)
        likely += 4 * law_noise * size
        possible += np.minimum(2**10 * law_noise, 16 * law_noise + POSSIBLE_SHARE) * size
    return likely, possible


def _shifted(model: Model, settled: Settled) -> Model:
    """The model with a shift added to each outcome of some pairs, and a note on that."""
    start, outcomes = select_rows(model.outcome_start, settled.pairs)
    shifts = settled.shifts.take(rows_of(start))
    moved = combined(lambda cost, shift: cost + model.sign * shift, model.cost.take(outcomes), shifts)
    note = (
        f"moved the {cost_word(model.maximize)}s of {counted(len(settled.pairs), 'pair')} by at most "
        f"{approximate(max(map(abs, settled.shifts.table)), 2)}, so that cycles which average 0 but for rounding "
        "average exactly 0"
    )
    return replace(
        model,
        cost=model.cost.replace(outcomes, moved).compact(),
        origin=replace(model.origin, notes=(*model.origin.notes, note)),
    )
