"""Runs ninja in a package's folder, and tells what it does."""

import fcntl
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import ninja

from ..diagnostics import OpmintError

BUILD_FOLDER = ".build"
_STATUS = "\x01[%f/%t] "


@contextmanager
def locked(folder: Path) -> Iterator[IO[str]]:
    """Keeps every other build out of the package's folder."""
    (folder / BUILD_FOLDER).mkdir(parents=True, exist_ok=True)
    with (folder / BUILD_FOLDER / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            yield lock
        finally:
            # A compiler cache may have left a server behind that has the file open.
            fcntl.flock(lock, fcntl.LOCK_UN)


def run_ninja(folder: Path, lock: IO[str]) -> None:
    """Progress and warnings go to standard error. A compiler's errors are in the exception."""
    jobs = os.environ.get("MAX_JOBS", "")
    jobs = jobs if jobs.isdecimal() else str(os.process_cpu_count() or 1)
    # The package does not find its program if it was installed outside this environment.
    program = shutil.which("ninja", path=ninja.BIN_DIR) or shutil.which("ninja")
    if not program:
        raise OpmintError("error: building needs ninja. Install it, or put it on the path.")
    command = [program, "-f", f"{BUILD_FOLDER}/build.ninja", "-j", jobs]
    with subprocess.Popen(
        command,
        cwd=folder,
        env={**os.environ, "NINJA_STATUS": _STATUS},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        # If this process is killed, the lock holds for as long as its compilers still write.
        pass_fds=[lock.fileno()],
    ) as process:
        failure = _follow(process.stdout or (), folder.name)
    if process.returncode != 0:
        raise OpmintError(f"{failure}error: building {folder} failed{_hint(failure, folder.name)}")


def _follow(lines: Iterable[str], name: str) -> str:
    """Returns what the commands that failed have printed, without the commands themselves."""
    failure, has_failed, is_command = [], False, False
    in_place = sys.stderr.isatty()
    for line in lines:
        if line.startswith(_STATUS[0]):
            has_failed, shown = False, f"{name}: {line[1:-1]}"
            print(
                f"\x1b[K{shown[:79]}\r" if in_place else shown + "\n",
                end="",
                file=sys.stderr,
                flush=True,
            )
        elif line.startswith("FAILED: "):
            has_failed = is_command = True
        elif is_command:
            is_command = False
        elif has_failed or line.startswith(("ninja: error", "ninja: fatal")):
            failure += [] if line.startswith("ninja: build stopped") else [line]
        elif not line.startswith("ninja: "):
            sys.stderr.write("\x1b[K" * in_place + line)
    sys.stderr.write("\x1b[K" * in_place)
    return "".join(failure)


def _hint(failure: str, namespace: str) -> str:
    missing = re.findall(
        rf"undefined (?:reference to|symbol:) .?{namespace}::native::(\w+)", failure
    )
    if not missing:
        return ""
    return (
        f": no source defines {', '.join(dict.fromkeys(missing))}\n"
        f"  Add the file with these kernels, which must have the types in {namespace}/native.h."
    )
