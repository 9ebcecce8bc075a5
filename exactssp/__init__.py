"""Exact answers and checkable certificates for stochastic shortest path models."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from exactssp.analysis.certificate import save_certificate
from exactssp.analysis.certify import Certification, certify
from exactssp.analysis.margin import ExtendedSolution, Margin, margin
from exactssp.analysis.solve import Solution, solve
from exactssp.analysis.verify import Verification, verify
from exactssp.analysis.witness import RecurrentClass
from exactssp.core.errors import BudgetError, ExactSSPError, InputError
from exactssp.examples import EXAMPLES, example
from exactssp.formats.policy import load_policy
from exactssp.formats.rows import from_rows
from exactssp.formats.storage import load, save
from exactssp.model import Model

if TYPE_CHECKING:
    from exactssp.symbolic.parametric import ParametricModel, load_parametric, parametric
    from exactssp.symbolic.policies import Policies, PolicyAnalysis, policies

_ON_DEMAND = {
    "symbolic.parametric": ("ParametricModel", "load_parametric", "parametric"),
    "symbolic.policies": ("Policies", "PolicyAnalysis", "policies"),
}

__version__ = "0.1.0"

__all__ = [
    "EXAMPLES",
    "BudgetError",
    "Certification",
    "ExactSSPError",
    "ExtendedSolution",
    "InputError",
    "Margin",
    "Model",
    "ParametricModel",
    "Policies",
    "PolicyAnalysis",
    "RecurrentClass",
    "Solution",
    "Verification",
    "certify",
    "example",
    "from_rows",
    "load",
    "load_parametric",
    "load_policy",
    "margin",
    "parametric",
    "policies",
    "save",
    "save_certificate",
    "solve",
    "verify",
]


def __getattr__(name: str) -> Any:
    """Names that need sympy are imported when they are first used."""
    for module, names in _ON_DEMAND.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
