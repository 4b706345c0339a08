"""Generate PyTorch factory operators from a YAML registry."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .build.cache import load
    from .build.packaging import setup
    from .diagnostics import OpmintError

__all__ = ["OpmintError", "load", "setup"]

_HOMES = {"OpmintError": ".diagnostics", "load": ".build.cache", "setup": ".build.packaging"}


def __getattr__(name: str) -> object:
    """Imports on first use, so that the command does not wait for setuptools."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
