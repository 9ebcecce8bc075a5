"""Exact answers and checkable certificates for stochastic shortest path models."""

from exactssp.analysis.certificate import save_certificate
from exactssp.analysis.certify import Certification, certify
from exactssp.analysis.solve import Solution, solve
from exactssp.analysis.verify import Verification, verify
from exactssp.analysis.witness import RecurrentClass
from exactssp.core.errors import BudgetError, ExactSSPError, InputError
from exactssp.examples import EXAMPLES, example
from exactssp.formats.policy import load_policy
from exactssp.formats.rows import from_rows
from exactssp.formats.storage import load, save
from exactssp.model import Model

__version__ = "0.1.0"

__all__ = [
    "EXAMPLES",
    "BudgetError",
    "Certification",
    "ExactSSPError",
    "InputError",
    "Model",
    "RecurrentClass",
    "Solution",
    "Verification",
    "certify",
    "example",
    "from_rows",
    "load",
    "load_policy",
    "save",
    "save_certificate",
    "solve",
    "verify",
]
