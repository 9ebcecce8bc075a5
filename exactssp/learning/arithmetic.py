"""The few operations, beyond + − ×, in which rationals, intervals and formulas differ."""

from collections.abc import Sequence
from functools import lru_cache, reduce
from typing import Any

from gmpy2 import mpq

from exactssp.core.errors import InputError
from exactssp.core.numbers import to_fraction
from exactssp.learning.intervals import Interval
from exactssp.learning.ratio import reduced
from exactssp.learning.stepsizes import Power


class Arithmetic:
    """Exact rationals. Other kinds of number override what differs."""

    is_exact = True

    def __init__(self) -> None:
        self.zero, self.one = self.number(mpq(0)), self.number(mpq(1))

    def number(self, given: Any) -> Any:
        """A number of a model or trace, in this kind."""
        return given

    def shown(self, number: Any) -> Any:
        """The form that users get."""
        return to_fraction(reduced(number))

    def at_most(self, left: Any, right: Any) -> bool | None:
        """None means undecided."""
        return bool(left <= right)

    def equal(self, left: Any, right: Any) -> bool | None:
        return bool(left == right)

    def minimum(self, left: Any, right: Any) -> Any:
        return min(left, right)

    def maximum(self, left: Any, right: Any) -> Any:
        return max(left, right)

    def least(self, numbers: Sequence[Any]) -> tuple[Any, list[int]]:
        """The minimum, and every position that may be the first to attain it."""
        position = min(range(len(numbers)), key=numbers.__getitem__)
        return numbers[position], [position]

    def any_of(self, numbers: Sequence[Any]) -> Any:
        """What is known of a number that is one of `numbers`, which stem from the positions of `least`."""
        return numbers[0]


class Floats(Arithmetic):
    """For the agent that explores while a trace is sampled. No answer rests on it."""

    def number(self, given: Any) -> Any:
        try:
            return float(given)
        except OverflowError:
            raise InputError("the episodic schedule explores in floats, and a number is too large for them") from None


class Intervals(Arithmetic):
    """Rigorous enclosures of constant size."""

    is_exact = False

    def number(self, given: Any) -> Any:
        return _enclosure(given)

    def shown(self, number: Any) -> Any:
        return number

    def at_most(self, left: Interval, right: Interval) -> bool | None:
        return left.at_most(right)

    def equal(self, left: Interval, right: Interval) -> bool | None:
        sides = left.at_most(right), right.at_most(left)
        return False if False in sides else sides[0] and sides[1]

    def minimum(self, left: Interval, right: Interval) -> Any:
        return left.minimum(right)

    def maximum(self, left: Interval, right: Interval) -> Any:
        return -(-left).minimum(-right)

    def least(self, numbers: Sequence[Interval]) -> tuple[Any, list[int]]:
        least, positions = reduce(Interval.minimum, numbers), list[int]()
        for position, number in enumerate(numbers):
            if number.at_most(least) is not False and not any(numbers[k].at_most(number) for k in positions):
                positions.append(position)
        return least, positions

    def any_of(self, numbers: Sequence[Interval]) -> Any:
        return reduce(Interval.hull, numbers)


@lru_cache(maxsize=4096)
def _enclosure(given: Any) -> Interval:
    if isinstance(given, Power):
        return Interval.around(given.scale) * Interval.around(given.base) ** Interval.around(-given.exponent)
    return Interval.around(given)
