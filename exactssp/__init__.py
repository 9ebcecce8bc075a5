"""Exact answers and checkable certificates for stochastic shortest path models."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from exactssp.analysis.certificate import save_certificate
from exactssp.analysis.certify import Certification, certify
from exactssp.analysis.margin import ExtendedSolution, Margin, margin
from exactssp.analysis.solve import Solution, solve
from exactssp.analysis.verify import Verification, save_coq, verify
from exactssp.analysis.witness import RecurrentClass
from exactssp.core.errors import BudgetError, ExactSSPError, InputError
from exactssp.examples import EXAMPLES, example
from exactssp.formats.arrays import from_arrays
from exactssp.formats.environments import from_gymnasium
from exactssp.formats.exploration import explore
from exactssp.formats.graphs import from_networkx, to_networkx
from exactssp.formats.policy import load_policy
from exactssp.formats.rows import from_rows
from exactssp.formats.storage import load, save
from exactssp.model import Model

if TYPE_CHECKING:
    from exactssp.learning.intervals import Interval
    from exactssp.learning.replay import Replay, replay
    from exactssp.learning.sampling import sample
    from exactssp.learning.stepsizes import stepsize_rule
    from exactssp.learning.trace import Trace
    from exactssp.learning.trace_file import from_updates, load_trace, save_trace
    from exactssp.learning.vsi import ValueSetIteration, vsi
    from exactssp.proofs.reproduction import Reproduction, reproduce
    from exactssp.symbolic.parametric import ParametricModel, load_parametric, parametric
    from exactssp.symbolic.policies import Policies, PolicyAnalysis, policies

_ON_DEMAND = {
    "learning.intervals": ("Interval",),
    "learning.replay": ("Replay", "replay"),
    "learning.sampling": ("sample",),
    "learning.stepsizes": ("stepsize_rule",),
    "learning.trace": ("Trace",),
    "learning.trace_file": ("from_updates", "load_trace", "save_trace"),
    "learning.vsi": ("ValueSetIteration", "vsi"),
    "proofs.reproduction": ("Reproduction", "reproduce"),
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
    "Interval",
    "Margin",
    "Model",
    "ParametricModel",
    "Policies",
    "PolicyAnalysis",
    "RecurrentClass",
    "Replay",
    "Reproduction",
    "Solution",
    "Trace",
    "ValueSetIteration",
    "Verification",
    "certify",
    "example",
    "explore",
    "from_arrays",
    "from_gymnasium",
    "from_networkx",
    "from_rows",
    "from_updates",
    "load",
    "load_parametric",
    "load_policy",
    "load_trace",
    "margin",
    "parametric",
    "policies",
    "replay",
    "reproduce",
    "sample",
    "save",
    "save_certificate",
    "save_coq",
    "save_trace",
    "solve",
    "stepsize_rule",
    "to_networkx",
    "verify",
    "vsi",
]


def __getattr__(name: str) -> Any:
    """Names that need sympy, mpmath or matplotlib are imported when they are first used."""
    if name == "plot":
        return import_module(f"{__name__}.plot")
    for module, names in _ON_DEMAND.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
