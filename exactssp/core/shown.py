"""The base of every object that displays itself.

Display sits above the code that makes these objects, so it is looked up by name, and only when a
person asks to see one. This is the only reference that points up the layers.
"""

from importlib import import_module


class Shown:
    """Gives `repr` in one line and `print` as a report."""

    def __repr__(self) -> str:
        return str(import_module("exactssp.display").one_line(self))

    def __str__(self) -> str:
        return str(import_module("exactssp.display").plain_text(self))
