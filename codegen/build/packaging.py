"""`opmint.setup`: setuptools' `setup`, with one more step in the build."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import setuptools
from setuptools.discovery import FlatLayoutModuleFinder, FlatLayoutPackageFinder

from ..diagnostics import OpmintError, describe
from ..generation import Job, prepare
from ..registry.project import namespace_for
from .layout import install, installed_files
from .sources import check_sources, with_headers

_STEP = "build_opmint"
# An editable install imports from where `opmint build` writes.
_EDITABLE = "generated"
_plain_setup = setuptools.setup


def setup(*, registry: str | os.PathLike[str] | None = None, **arguments: Any) -> Any:
    """`registry` defaults to that of `[tool.opmint]`, else to `native_functions.yaml`."""
    base: Any = arguments.pop("distclass", setuptools.Distribution)
    step = type(_STEP, (_BuildOperators,), {"registry": Path(registry) if registry else None})

    class Distribution(base):  # type: ignore[misc]
        def has_ext_modules(self) -> bool:
            return True

        def run_command(self, command: str) -> None:
            _discover(self)
            super().run_command(command)

        def get_command_class(self, command: str) -> Any:
            """Whichever `build` the project has chosen gets the step."""
            found: Any = step if command == _STEP else super().get_command_class(command)
            if command != "build":
                return found
            return type("build", (found,), {"sub_commands": [*found.sub_commands, (_STEP, None)]})

    return _plain_setup(distclass=Distribution, **arguments)


def _discover(distribution: setuptools.Distribution) -> None:
    """Left to itself, setuptools would take a folder of C++, or `generated`, for a package."""
    is_flat = not distribution.package_dir and not Path("src").is_dir()
    if is_flat and distribution.packages is None and distribution.py_modules is None:
        found = FlatLayoutPackageFinder.find(exclude=[_EDITABLE, f"{_EDITABLE}.*"])
        tops = {each.partition(".")[0] for each in found}
        tops = {each for each in tops if any(Path(each).rglob("*.py"))}
        distribution.packages = [each for each in found if each.partition(".")[0] in tops]
        distribution.py_modules = [] if tops else FlatLayoutModuleFinder.find()


@contextmanager
def _reported() -> Iterator[None]:
    """setuptools shows its own errors without a traceback."""
    try:
        yield
    except (OpmintError, OSError) as error:
        text = describe(error) if isinstance(error, OSError) else error
        raise SystemExit(str(text)) from None


class _BuildOperators(setuptools.Command):
    description = "generate and compile the operators of the registry"
    user_options: ClassVar[list[Any]] = []
    registry: Path | None

    def initialize_options(self) -> None:
        self.build_lib: Any = None
        self.build_temp: Any = None
        self.editable_mode = False

    def finalize_options(self) -> None:
        self.set_undefined_options(
            "build", ("build_lib", "build_lib"), ("build_temp", "build_temp")
        )

    @cached_property
    def _job(self) -> Job:
        with _reported():
            job = prepare(self.registry, otherwise=namespace_for(self.distribution.get_name()))
            check_sources(job.project.sources)
            if job.namespace in (self.distribution.packages or ()):
                raise OpmintError(
                    f"error: `{job.namespace}` is both the namespace and a package of the project\n"
                    f'  Set `namespace = "{job.namespace}_ops"` in [tool.opmint], and import that.'
                )
        return job

    def run(self) -> None:
        from .compile import build

        out = Path(_EDITABLE) if self.editable_mode else Path(self.build_temp, "opmint")
        with _reported():
            folder = build(self._job, out)
        if self.editable_mode:
            wheel: Any = self.get_finalized_command("install")
            link = Path(wheel.install_lib, f"__editable__.opmint.{folder.name}.pth")
            link.write_bytes(os.fsencode(out.resolve()) + b"\n")
        else:
            shutil.rmtree(Path(self.build_lib, folder.name), ignore_errors=True)
            install(folder, self._job.files, Path(self.build_lib, folder.name))

    def get_source_files(self) -> list[str]:
        """For a source archive."""
        project, top = self._job.project, Path.cwd()
        paths = [project.registry.resolve(), *with_headers(project.sources, project.include_dirs)]
        paths += [project.path.resolve()] * project.path.is_file()
        generated = top / _EDITABLE / self._job.namespace
        inside = (
            each
            for each in paths
            if each.is_relative_to(top) and not each.is_relative_to(generated)
        )
        return [str(each.relative_to(top)) for each in inside]

    def get_outputs(self) -> list[str]:
        job = self._job
        names = [] if self.editable_mode else installed_files(job.namespace, job.files)
        return [str(Path(self.build_lib, job.namespace, name)) for name in names]

    def get_output_mapping(self) -> dict[str, str]:
        return {}
