"""Small models that ship with the package."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from exactssp.core.errors import InputError, quote, quote_all
from exactssp.formats.storage import load
from exactssp.model import Model

PREFIX = "example:"
EXAMPLES = {
    "paper": "section 4 of Yu & Bertsekas with a = -1/2: a cycle of mixed signs and positive gain",
    "machine": "run, repair or sell a machine: rewards, and Assumption 1.1 holds",
    "free-loop": "a van that can charge and sell power for ever at no net cost: (ii) fails",
    "trap": "a bridge over a river with no way out: (i) fails",
}


def example(name: str, **options: Any) -> Model:
    """One of the models in `EXAMPLES`, read with the options of `load`."""
    if name not in EXAMPLES:
        raise InputError(f"there is no example {quote(name)}; the examples are {quote_all(EXAMPLES)}")
    model = load(Path(__file__).with_name(f"{name}.csv"), **options)
    return replace(model, origin=replace(model.origin, name=PREFIX + name))
