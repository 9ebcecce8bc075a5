"""Integers of 128 bits for kernels, held as two signed words: the high one, and the bits of the low one."""

_WORD, _HALF = 2**64, 2**63


def multiply_add(high: int, low: int, left: int, right: int) -> tuple[int, int]:
    """The double word (`high`, `low`) plus the product of two signed words. The sum must fit.

    Compiled code has the processor's own instructions for this; see `machine_code`.
    """
    total = int(high) * _WORD + int(low) % _WORD + int(left) * int(right)
    return total >> 64, (total + _HALF) % _WORD - _HALF
