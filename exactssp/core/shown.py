"""The base of every object that displays itself.

Display sits above the code that makes these objects, so it is looked up by name, and only when a
person asks to see one. This is the only reference that points up the layers.
"""

from importlib import import_module


class Shown:
    """Gives `repr` in one line and a report in `print` and in notebooks."""

    def __repr__(self) -> str:
        return str(import_module("exactssp.display").one_line(self))

    def __str__(self) -> str:
        return str(import_module("exactssp.display").plain_text(self))

    def _repr_html_(self) -> str:
        return str(import_module("exactssp.display").html(self))
