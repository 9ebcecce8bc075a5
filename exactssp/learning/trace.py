"""What a learner did: everything that, with the model, determines its Q-factors."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from exactssp.core.errors import InputError, quote
from exactssp.core.numbers import Exact, NumberLike, named_exact
from exactssp.core.shown import Shown
from exactssp.model import Model, Name

MOST_PAIRS, MOST_UPDATES = 1_000_000, 100_000_000
Start = NumberLike | Mapping[tuple[Name, Name], NumberLike]


class Update(NamedTuple):
    """One pair's part of (2.4). Pairs and states are numbered, and costs are negated if the model maximizes."""

    pair: int
    stepsize: Any
    successor: int
    cost: Any
    delays: tuple[int, ...] = ()
    """How old the value read for each of the successor's actions is. Empty if all are current."""
    reported: Exact | None = None
    """The Q-factor that the user's learner had after this update."""


@dataclass(frozen=True, eq=False, repr=False)
class Trace(Shown):
    """Iterating gives the simultaneous updates of each step. `len` is the number of steps."""

    model: Model
    q0: Sequence[Exact]
    _steps: Iterable[Sequence[Update]]
    _length: int
    update_count: int
    longest_delay: int
    """No delay is longer."""
    is_rational: bool
    """Whether all stepsizes are."""
    stepsize_rule: str | None = None
    meets_2_8: bool | None = None
    """Whether the stepsize rule has Σγ = ∞ and Σγ² < ∞. None if it is not known: no finite trace shows it."""

    def __iter__(self) -> Iterator[Sequence[Update]]:
        return iter(self._steps)

    def __len__(self) -> int:
        return self._length


def initial_values(model: Model, q0: Start) -> list[Exact]:
    """Q₀ by pair number, as costs, from one number or a mapping in which missing pairs are 0."""
    if not 0 < model.pair_count <= MOST_PAIRS:
        raise InputError(f"a replay needs from 1 to {MOST_PAIRS:,} pairs, but the model has {model.pair_count:,}")
    if not isinstance(q0, Mapping):
        return [model.sign * named_exact(q0, "q0")] * model.pair_count
    values = initial_values(model, 0)
    for key, value in q0.items():
        values[pair_of(model, key)] = model.sign * named_exact(value, f"q0 of {quote(key)}")
    return values


def pair_of(model: Model, key: Any) -> int:
    """The number of a `(state, action)`."""
    if not (isinstance(key, tuple) and len(key) == 2):
        raise InputError(f"expected a (state, action) but got {quote(key)}")
    return model.pair_number(*key)
