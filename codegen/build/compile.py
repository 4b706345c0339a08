"""Compiles a generated package in place, with ninja."""

import fcntl
import os
import shlex
import subprocess
import sysconfig
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from zlib import crc32

import ninja

from ..diagnostics import OpmintError
from ..emit.render import render
from . import flags
from .toolchain import Toolchain

BUILD_FOLDER = ".build"
SOURCE_SUFFIXES = (".cpp", ".cc", ".cxx", ".cu")


@dataclass(frozen=True)
class _Unit:
    source: str
    compiler: str

    @property
    def variable(self) -> str:
        """Holds the path, since ninja cannot escape every character of one in a `build` line."""
        stem = "".join(
            char if char.isascii() and char.isalnum() else "_" for char in Path(self.source).name
        )
        return f"{stem}_{crc32(os.fsencode(self.source)):08x}"

    @property
    def object(self) -> str:
        return f"{BUILD_FOLDER}/{self.variable}.o"


def check_sources(sources: Iterable[Path]) -> None:
    for source in sources:
        if not source.is_file():
            raise OpmintError(f"{source}: error: no such source file")
        if source.suffix not in SOURCE_SUFFIXES:
            raise OpmintError(f"{source}: error: a source ends in {', '.join(SOURCE_SUFFIXES)}")


def compile_package(
    folder: Path, generated: Iterable[str], sources: Sequence[Path], toolchain: Toolchain
) -> None:
    """`generated` has the paths of the files in `folder`, and `sources` the hand-written ones."""
    build = folder / BUILD_FOLDER
    build.mkdir(exist_ok=True)
    with (build / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        text = _ninja_file(folder.name, generated, sources, toolchain)
        (build / "build.ninja").write_bytes(os.fsencode(text))
        jobs = os.environ.get("MAX_JOBS", "")
        jobs = jobs if jobs.isdecimal() else str(len(os.sched_getaffinity(0)))
        command = [
            str(Path(ninja.BIN_DIR, "ninja")),
            "-f",
            f"{BUILD_FOLDER}/build.ninja",
            "-j",
            jobs,
        ]
        if subprocess.run(command, cwd=folder, check=False).returncode != 0:
            raise OpmintError(
                f"error: building {folder} failed. The compiler's messages are above."
            )


def _ninja_file(
    namespace: str, generated: Iterable[str], sources: Sequence[Path], toolchain: Toolchain
) -> str:
    library = f"lib{namespace}_ops.so"
    commands = {
        "cxx": list(toolchain.cxx),
        "binding": flags.binding(toolchain),
        "glue": flags.glue(toolchain),
        "loops": flags.loops(toolchain),
        "by_hand": flags.by_hand(toolchain),
        "library_flags": flags.library(toolchain, library, bool(sources)),
        "module_flags": flags.module(toolchain, library),
    }
    if toolchain.cuda:
        commands["cuda_loops"] = flags.cuda_loops(toolchain, toolchain.cuda)
        commands["cuda_by_hand"] = flags.cuda_by_hand(toolchain, toolchain.cuda)
    # The binding is first, as the template expects, and the slowest files start soonest.
    units = {"csrc/binding.cpp": "binding", "csrc/ops.cpp": "glue"}
    for source in sources:
        units[str(source.resolve())] = "cuda_by_hand" if source.suffix == ".cu" else "by_hand"
    for path in generated:
        if path.endswith(SOURCE_SUFFIXES):
            units.setdefault(path, "cuda_loops" if path.endswith(".cu") else "loops")
    compiled = [_Unit(*unit) for unit in units.items() if unit[1] in commands]
    variables = {name: shlex.join(command) for name, command in commands.items()}
    variables |= {unit.variable: unit.source for unit in compiled}
    if any("\n" in value or "\r" in value for value in variables.values()):
        raise OpmintError("error: ninja cannot build with a path that holds a line break")
    return render(
        "build.ninja",
        folder=BUILD_FOLDER,
        variables={name: value.replace("$", "$$") for name, value in variables.items()},
        units=compiled,
        library=library,
        module="_C" + sysconfig.get_config_var("EXT_SUFFIX"),
    )
