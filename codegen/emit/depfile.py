"""A rule for Make and Ninja that says what the generated files are made from."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from ..diagnostics import OpmintError


def depfile(outputs: Iterable[Path], inputs: Iterable[Path]) -> bytes:
    targets, sources = (" \\\n  ".join(map(_escaped, each)) for each in (outputs, inputs))
    return os.fsencode(f"{targets}: \\\n  {sources}\n")


def _escaped(path: Path) -> str:
    """As compilers write them."""
    if "\n" in str(path) or "\r" in str(path):
        raise OpmintError("error: a depfile cannot name a path that holds a line break")
    text = re.sub(r"(\\*)([ \t])", r"\1\1\\\2", str(path))
    return re.sub("[#:]", r"\\\g<0>", text).replace("$", "$$")
