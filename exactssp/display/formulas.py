"""sympy expressions as text."""

from typing import Any

from gmpy2 import mpz
from sympy.printing.str import StrPrinter

from exactssp.symbolic.expressions import range_text


class _Printer(StrPrinter):  # type: ignore[misc]
    def _print_Integer(self, number: Any) -> str:
        return str(mpz(number.p))

    def _print_Rational(self, number: Any) -> str:
        return f"{mpz(number.p)}/{mpz(number.q)}"

    def _print_Interval(self, interval: Any) -> str:
        return range_text(interval)

    def _print_Union(self, union: Any) -> str:
        return " ∪ ".join(map(self._print, union.args))

    def _print_Piecewise(self, cases: Any) -> str:
        texts = ((self._print(value), self._print(condition)) for value, condition in cases.args)
        return "(" + ", else ".join(value if case == "True" else f"{value} if {case}" for value, case in texts) + ")"

    def _print_Infinity(self, _: Any) -> str:
        return "inf"

    def _print_NegativeInfinity(self, _: Any) -> str:
        return "-inf"


def text(expression: Any) -> str:
    """The expression in one line."""
    return str(_Printer().doprint(expression))
