"""The choices that `load` passes to every reader."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from exactssp.model import Name


@dataclass(frozen=True)
class Options:
    """An empty `goals`, and a `cost` of None, leave the choice to the file."""

    goals: list[Name]
    cost: str | None
    maximize: bool
    strict: bool
    constants: Mapping[str, Any]
