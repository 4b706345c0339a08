"""Generates a package into a folder, and compiles it there."""

import os
import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import IO
from zlib import crc32

from ..diagnostics import OpmintError, read_source
from ..emit.render import render
from ..emit.writer import changes
from ..generation import Job
from ..registry.project import Project
from . import flags, stamp
from .layout import kinds_of, library_name, module_name
from .ninja import BUILD_FOLDER, locked, run_ninja
from .sources import check_sources, digest_of, inputs_of, linked_files, with_headers
from .toolchain import Toolchain, find_toolchain


@dataclass(frozen=True)
class _Unit:
    source: str
    compiler: str
    # Of a hand-written file and its headers, whose times may go backwards.
    digest: str = ""

    @property
    def variable(self) -> str:
        """Holds the path, since ninja cannot escape every character of one in a `build` line."""
        name = Path(self.source).name
        stem = "".join(char if char.isascii() and char.isalnum() else "_" for char in name)
        return f"{stem}_{crc32(os.fsencode(self.source)):08x}"

    @property
    def object(self) -> str:
        return f"{BUILD_FOLDER}/{self.variable}.o"


def build(job: Job, out: Path, request: object = None) -> Path:
    """Returns the package's folder. With `request`, the same one can then skip the generator."""
    folder, project = out / job.namespace, job.project
    # Whatever is missing is named before anything is written.
    check_sources(project.sources)
    toolchain = find_toolchain(project.cuda)
    # A pyproject.toml counts even if it is not there yet.
    projects = [Path("pyproject.toml"), job.file.path.with_name("pyproject.toml")]
    # A source is named as given too, since a link may be pointed elsewhere.
    sources = [*project.sources, *inputs_of(project)]
    states, files = stamp.state_of([*job.inputs, *projects, *sources]), job.files
    with locked(folder) as lock:
        compile_in(folder, files, project, toolchain, lock)
        if request and read_source(job.file.path).text == job.file.text:
            written = (folder / each for each in (*files, f"{BUILD_FOLDER}/build.ninja"))
            stamp.record(folder, request, states | stamp.state_of([*written, *toolchain.files]))
    return folder


def compile_in(
    folder: Path, files: dict[str, str], project: Project, toolchain: Toolchain, lock: IO[str]
) -> None:
    text = _ninja_file(folder.name, files, project, toolchain)
    changes(folder, files).apply()
    (folder / BUILD_FOLDER / "build.ninja").write_bytes(os.fsencode(text))
    # Python would import the other ABI's binding, which cannot use this library.
    (folder / module_name(not project.is_stable)).unlink(missing_ok=True)
    run_ninja(folder, lock)


def _ninja_file(
    namespace: str, generated: Iterable[str], project: Project, toolchain: Toolchain
) -> str:
    library = library_name(namespace)
    commands = {
        "cxx": list(toolchain.cxx),
        "binding": flags.binding(toolchain, project),
        "glue": flags.glue(toolchain, project),
        "loops": flags.loops(toolchain),
        "by_hand": flags.by_hand(toolchain, project, namespace),
        "library_flags": flags.library(toolchain, library, project),
        "module_flags": flags.module(toolchain, library, project),
    }
    if toolchain.cuda:
        commands["cuda_loops"] = flags.cuda_loops(toolchain, toolchain.cuda)
        commands["cuda_by_hand"] = flags.cuda_by_hand(toolchain, toolchain.cuda, project, namespace)
    units = [
        _Unit(
            path,
            kind,
            digest_of(*with_headers([Path(path)], project)) if "by_hand" in kind else "",
        )
        for path, kind in kinds_of(generated, project.sources).items()
        if kind in commands
    ]
    variables = {name: shlex.join(command) for name, command in commands.items()}
    variables |= {unit.variable: unit.source for unit in units}
    if any("\n" in value or "\r" in value for value in variables.values()):
        raise OpmintError("error: ninja cannot build with a path or a flag that holds a line break")
    return render(
        "build.ninja",
        folder=BUILD_FOLDER,
        variables={name: value.replace("$", "$$") for name, value in variables.items()},
        toolchain=toolchain.fingerprint,
        units=units,
        linked=digest_of(*linked_files(project)),
        library=library,
        module=module_name(project.is_stable),
    )
