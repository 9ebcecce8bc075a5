"""What all pictures share. They tell lines apart by dashes and weight, so that colour is only an aid."""

from importlib import import_module
from typing import Any

from exactssp.display.report import printable
from exactssp.formats.extras import require_package
from exactssp.model import Name

INK, ACCENT, MUTED = "#1a1a1a", "#b3400c", "#7a7a7a"
_LONGEST_NAME = 14


def axes(ax: Any, size: tuple[float, float] = (7, 3.8)) -> Any:
    require_package("matplotlib", "plotting")
    if ax is None:
        ax = import_module("matplotlib.pyplot").subplots(figsize=size, layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def short(name: Name) -> str:
    """A name for a picture. Draw it with `parse_math=False`, so that it stays text."""
    text = printable(str(name))
    return text if len(text) <= _LONGEST_NAME else f"{text[: _LONGEST_NAME - 1]}…"


def legend(ax: Any) -> None:
    """Beside the axes, where it covers no line."""
    ax.legend(loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False, fontsize="small")
