"""opmint's own files."""

import os
from functools import cache
from importlib import import_module
from pathlib import Path

TEMPLATES = Path(str(import_module("opmint.templates").__file__)).parent


@cache
def generator_files() -> list[Path]:
    """The code and the templates that decide what is generated."""
    found: set[Path] = set()
    for top in (Path(__file__).parent, TEMPLATES):
        for parent, folders, names in os.walk(top):
            folders[:] = set(folders) - {"__pycache__", "migrate", "starter"}
            found.update(Path(parent, name) for name in names)
    return sorted(found)
