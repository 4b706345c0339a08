"""A rule for Make and Ninja that says what the generated files are made from."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from ..diagnostics import OpmintError

_COLON = ": \\\n  "


def depfile(outputs: Iterable[Path], inputs: Iterable[Path]) -> bytes:
    targets, sources = (list(map(_escaped, each)) for each in (outputs, inputs))
    rule = _COLON.join(" \\\n  ".join(each) for each in (targets, sources))
    # With a rule of its own, an input that is gone does not stop Make.
    return os.fsencode(rule + "\n" + "".join(f"{each}:\n" for each in sources))


def check_replaceable(path: Path) -> None:
    is_free = not path.exists() or (
        path.is_file() and (not path.stat().st_size or _COLON.encode() in path.read_bytes())
    )
    if not is_free:
        raise OpmintError(f"{path}: error: this is no depfile\n  Choose another path for one.")


def _escaped(path: Path) -> str:
    """As compilers write them."""
    if "\n" in str(path) or "\r" in str(path):
        raise OpmintError("error: a depfile cannot name a path that holds a line break")
    text = re.sub(r"(\\*)([ \t])", r"\1\1\\\2", str(path))
    return re.sub("[#:]", r"\\\g<0>", text).replace("$", "$$")
