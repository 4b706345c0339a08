"""Lets a build whose registry and settings are as they were go straight to ninja."""

import json
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from .ninja import BUILD_FOLDER, locked, run_ninja

_STAMP = f"{BUILD_FOLDER}/stamp.json"
_VARIABLES = ("CXX", "CUDA_HOME", "CUDA_PATH", "OPMINT_CUDA", "TORCH_CUDA_ARCH_LIST", "PATH")


def _circumstances(request: object) -> str:
    """Another machine may have other GPUs."""
    torch = find_spec("torch")
    places = [
        __file__,
        sys.executable,
        torch and torch.origin,
        str(Path.cwd()),
        os.uname().nodename,
    ]
    return repr([request, places, [os.environ.get(each) for each in _VARIABLES]])


def state_of(paths: Iterable[Path | str]) -> dict[str, list[int] | None]:
    states: dict[str, list[int] | None] = dict.fromkeys(map(str, paths))
    for path in states:
        with suppress(OSError):
            status = os.stat(path)  # noqa: PTH116
            states[path] = [status.st_ino, status.st_size, status.st_ctime_ns]
    return states


def record(folder: Path, request: object, states: dict[str, list[int] | None]) -> None:
    (folder / _STAMP).write_text(json.dumps([_circumstances(request), states]))


def _holds(stamp: Path, request: object) -> bool:
    try:
        circumstances, states = json.loads(stamp.read_bytes())
    except OSError, ValueError:
        return False
    return bool(circumstances == _circumstances(request) and states == state_of(states))


def build_if_unchanged(out: Path, request: object) -> bool:
    """False if the package must be generated first."""
    for stamp in out.glob(f"*/{_STAMP}"):
        if _holds(stamp, request):
            with locked(stamp.parents[1]) as lock:
                if _holds(stamp, request):
                    run_ninja(stamp.parents[1], lock)
                    return True
    return False
