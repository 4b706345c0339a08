"""`opmint.setup`: setuptools' `setup`, with one more step in the build."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import setuptools
from setuptools.discovery import FlatLayoutModuleFinder, FlatLayoutPackageFinder

from ..diagnostics import OpmintError, describe
from ..generation import Job, prepare
from ..registry.project import ABIS, namespace_for
from .flags import LIMITED_TAG
from .layout import install, installed_files
from .sources import check_sources, inputs_of

_STEP = "build_opmint"
# An editable install imports from where `opmint build` writes.
_EDITABLE = "generated"
_plain_setup = setuptools.setup


def setup(
    *, registry: str | os.PathLike[str] | None = None, abi: str = "", **arguments: Any
) -> Any:
    """`registry` and `abi` default to those of `[tool.opmint]`."""
    if abi not in ("", *ABIS):
        raise ValueError(f"abi must be one of {ABIS}, not {abi!r}")
    base: Any = arguments.pop("distclass", setuptools.Distribution)
    step = type(
        _STEP, (_BuildOperators,), {"registry": Path(registry) if registry else None, "abi": abi}
    )

    class Distribution(base):  # type: ignore[misc]
        def has_ext_modules(self) -> bool:
            return True

        def run_command(self, command: str) -> None:
            _discover(self)
            super().run_command(command)

        def get_command_class(self, command: str) -> Any:
            """Whichever `build` the project has chosen gets the step."""
            found: Any = step if command == _STEP else super().get_command_class(command)
            if command == "bdist_wheel":
                return type(command, (_Tagged, found), {})
            if command == "build_ext":
                return type(command, (_InPlace, found), {})
            if command != "build":
                return found
            return type("build", (found,), {"sub_commands": [*found.sub_commands, (_STEP, None)]})

    return _plain_setup(distclass=Distribution, **arguments)


class _Tagged:
    """A wheel for the stable ABI serves every later Python, if the project's own modules do."""

    def finalize_options(self: Any) -> None:
        extensions = self.distribution.ext_modules or ()
        is_stable = self.distribution.get_command_obj(_STEP).is_stable
        if is_stable and all(each.py_limited_api for each in extensions):
            self.py_limited_api = self.py_limited_api or LIMITED_TAG
        super().finalize_options()  # type: ignore[misc]


class _InPlace:
    """For `setup.py build_ext --inplace`."""

    def run(self: Any) -> None:
        super().run()  # type: ignore[misc]
        if self.inplace and not getattr(self, "editable_mode", False):
            folder = self.get_finalized_command(_STEP).build(Path(_EDITABLE))
            print(f"The operators are in {folder}. Put {_EDITABLE} on PYTHONPATH to import them.")


def _discover(distribution: setuptools.Distribution) -> None:
    """Left to itself, setuptools would take a folder of C++, or `generated`, for a package."""
    is_flat = not distribution.package_dir and not Path("src").is_dir()
    if is_flat and distribution.packages is None and distribution.py_modules is None:
        found = FlatLayoutPackageFinder.find(exclude=[_EDITABLE, f"{_EDITABLE}.*"])
        tops = {each.partition(".")[0] for each in found}
        tops = {each for each in tops if Path(each, "__init__.py").is_file()}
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
    abi: str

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
            project = self.distribution
            job = prepare(
                self.registry,
                abi=self.abi,
                otherwise=namespace_for(project.get_name()),
                is_own=True,
            )
            check_sources(job.project.sources)
            extensions = (each.name.removesuffix("._C") for each in project.ext_modules or ())
            if job.namespace in (
                *(project.packages or ()),
                *(project.py_modules or ()),
                *extensions,
            ):
                raise OpmintError(
                    f"error: `{job.namespace}` is both the namespace and a package of the project\n"
                    f'  Set `namespace = "{job.namespace}_ops"` in [tool.opmint], and import that.'
                )
        return job

    @property
    def is_stable(self) -> bool:
        return self._job.project.is_stable

    def build(self, out: Path) -> Path:
        from .compile import build

        with _reported():
            return build(self._job, out)

    def run(self) -> None:
        out = Path(_EDITABLE) if self.editable_mode else Path(self.build_temp, "opmint")
        folder = self.build(out)
        if self.editable_mode:
            wheel: Any = self.get_finalized_command("install")
            link = Path(wheel.install_lib, f"__editable__.opmint.{folder.name}.pth")
            link.write_bytes(os.fsencode(out.resolve()) + b"\n")
            return
        # An earlier build's files would be shipped too. The project's own may lie among them.
        listing = out / "installed.json"
        for path in json.loads(listing.read_bytes()) if listing.is_file() else ():
            Path(path).unlink(missing_ok=True)
        listing.write_text(json.dumps(self.get_outputs()))
        install(folder, self._job.files, self.is_stable, Path(self.build_lib, folder.name))

    def get_source_files(self) -> list[str]:
        """For a source archive. A link is named as the project names it."""
        project, top = self._job.project, Path.cwd()
        named = [project.registry, *project.sources, *[project.path] * project.path.is_file()]
        paths = [*(Path(os.path.normpath(top / each)) for each in named), *inputs_of(project)]
        generated = top / _EDITABLE / self._job.namespace
        inside = (
            each
            for each in dict.fromkeys(paths)
            if each.is_relative_to(top) and not each.is_relative_to(generated)
        )
        return [str(each.relative_to(top)) for each in inside]

    def get_outputs(self) -> list[str]:
        job = self._job
        names = (
            [] if self.editable_mode else installed_files(job.namespace, job.files, self.is_stable)
        )
        return [str(Path(self.build_lib, job.namespace, name)) for name in names]

    def get_output_mapping(self) -> dict[str, str]:
        return {}
