"""From what a user asks for to the files of a package. Every way into opmint goes through this."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from .diagnostics import InputError, OpmintError, SourceFile, read_source
from .registry.load import parse_registry
from .registry.model import Registry
from .registry.project import DEFAULT_REGISTRY, Project, load_project
from .registry.selection import select
from .resources import generator_files


@dataclass(frozen=True)
class Job:
    file: SourceFile
    # Only what is to be generated.
    registry: Registry
    project: Project
    namespace: str

    @cached_property
    def files(self) -> dict[str, str]:
        """The text of each, by its path in the package's folder."""
        # Imported here, so that what only reads a registry does not wait for Jinja.
        from .emit.outputs import outputs
        from .emit.package import Package

        return outputs(
            Package(self.registry, self.namespace, self.project.is_stable), self.file.path.name
        )

    @property
    def inputs(self) -> list[Path]:
        """All that the files are made from."""
        own = [each for each in (self.file.path, self.project.path) if each.is_file()]
        return [*own, *generator_files()]


def read(registry: Path | None, is_own: bool = False) -> tuple[SourceFile, Registry, Project]:
    """The registry and its project, or the errors of both. None is the current folder's."""
    errors = []
    try:
        project = load_project(registry, is_own)
        registry = project.registry
    except OpmintError as error:
        errors.append(error)
    try:
        file = read_source(registry or Path(DEFAULT_REGISTRY))
        parsed = parse_registry(file)
    except OpmintError as error:
        errors.append(error)
    except OSError:
        # The project's file may name another registry.
        if not errors:
            raise
    if errors:
        raise OpmintError("\n".join(map(str, errors)))
    return file, parsed, project


def prepare(
    registry: Path | SourceFile | None,
    namespace: str = "",
    only: Sequence[str] = (),
    sources: Sequence[Path] = (),
    cuda: str = "",
    abi: str = "",
    otherwise: str = "",
    is_own: bool = False,
) -> Job:
    """The arguments override the project's settings, but `sources` add to its own.

    `otherwise` is the namespace if nothing else gives one. `is_own` says that the registry
    belongs to the project in the current folder.
    """
    if isinstance(registry, SourceFile):
        file, parsed, project = registry, parse_registry(registry), Project(registry.path, Path())
    else:
        file, parsed, project = read(registry, is_own)
    project = replace(
        project,
        only=tuple(only) or project.only,
        sources=(*project.sources, *sources),
        cuda=cuda or project.cuda,
        abi=abi or project.abi,
    )
    selected = select(parsed, project.only)
    if project.is_stable:
        from .emit.stable_types import obstacles

        if errors := list(obstacles(selected)):
            raise InputError(errors)
    if not (namespace := namespace or parsed.namespace or project.namespace or otherwise):
        raise OpmintError(
            f"{file.path}: error: the package has no namespace\n"
            "  Pass one, write `func: NS::name(...)`, or set it in [tool.opmint]."
        )
    return Job(file, selected, project, namespace)
