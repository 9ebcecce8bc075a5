"""Packages that only some readers need."""

from importlib.util import find_spec

from exactssp.core.errors import InputError


def require_package(name: str, purpose: str) -> None:
    """Say how to install `name` if it is missing."""
    if find_spec(name) is None:
        raise InputError(f"{purpose} needs the package {name}; install it with: pip install {name}")
