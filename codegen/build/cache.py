"""`opmint.load`: builds a registry into a cache that many processes share, and imports it."""

import os
import shutil
import sys
import threading
from collections.abc import Iterable
from dataclasses import replace
from itertools import count
from pathlib import Path
from types import ModuleType

from ..diagnostics import OpmintError, SourceFile
from ..generation import Job, prepare
from ..registry.namespace import namespace_problem
from ..registry.project import ABIS, CUDA_CHOICES
from ..resources import generator_files
from .layout import import_package, install
from .ninja import locked
from .sources import check_sources, digest_of, inputs_of
from .toolchain import Toolchain, find_toolchain

_loaded: dict[str, ModuleType] = {}
_loading = threading.Lock()


def load(
    registry: str | os.PathLike[str],
    namespace: str | None = None,
    *,
    only: Iterable[str] = (),
    sources: Iterable[str | os.PathLike[str]] = (),
    cuda: str | None = None,
    abi: str | None = None,
) -> ModuleType:
    """Returns the package of a registry, which is built unless the cache has it.

    `registry` is a path, or the YAML itself. The other arguments are those of `opmint build`.
    Raises `OpmintError` for a mistake in the registry or a build that fails.
    """
    if namespace and (problem := namespace_problem(namespace)):
        raise OpmintError(f"error: {problem}")
    for name, value, choices in (("cuda", cuda, CUDA_CHOICES), ("abi", abi, ABIS)):
        if value not in (None, *choices):
            raise ValueError(f"{name} must be one of {choices}, not {value!r}")
    is_text = isinstance(registry, str) and ("func:" in registry or "\n" in registry)
    given = SourceFile(Path("registry"), str(registry)) if is_text else Path(registry)
    names = [only] if isinstance(only, str) else list(only)
    paths = [sources] if isinstance(sources, str | os.PathLike) else sources
    job = prepare(given, namespace or "", names, list(map(Path, paths)), cuda or "", abi or "")
    check_sources(job.project.sources)
    toolchain = find_toolchain(job.project.cuda)
    with _loading:
        key = _key(job, toolchain)
        if key not in _loaded:
            job = replace(job, namespace=_free_namespace(job))
            _loaded[key] = import_package(_built(job, toolchain))
        return _loaded[key]


def _key(job: Job, toolchain: Toolchain) -> str:
    project = job.project
    return digest_of(
        (job.namespace, job.file.text, sorted(project.only), project.abi, toolchain.fingerprint),
        (project.cxx_flags, project.nvcc_flags, project.link_flags),
        *inputs_of(project),
        *generator_files(),
    )


def _free_namespace(job: Job) -> str:
    """torch cannot replace an operator, so an edited registry becomes `NS_v2`, then `NS_v3`."""
    if job.namespace not in sys.modules:
        return job.namespace
    if job.project.sources or any(each.dispatch for each in job.registry.definitions):
        raise OpmintError(
            f"error: this process has imported another `{job.namespace}`\n"
            "  Restart it, or give this one and its hand-written kernels another namespace."
        )
    names = (f"{job.namespace}_v{number}" for number in count(2))
    return next(name for name in names if name not in sys.modules)


def _cache() -> Path:
    shared = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(os.environ.get("OPMINT_CACHE_DIR") or Path(shared, "opmint")).absolute()


def _built(job: Job, toolchain: Toolchain) -> Path:
    """A finished package appears by one rename, and never changes after it."""
    key = _key(job, toolchain)
    done = _cache() / f"{job.namespace}-{key}" / job.namespace
    if done.exists():
        return done
    # Imported here, so that a package that is in the cache does not wait for Jinja.
    from .compile import compile_in

    # Every version of the registry is compiled in one place, so that an edit compiles little.
    work = _cache() / f"work-{toolchain.fingerprint}" / job.namespace
    with locked(work) as lock:
        if not done.exists():
            compile_in(work, job.files, job.project, toolchain, lock)
            if _key(job, toolchain) != key:
                raise OpmintError("error: a source file changed during the build. Load it again.")
            staged = work.parent / f".{job.namespace}"
            shutil.rmtree(staged, ignore_errors=True)
            install(work, job.files, job.project.is_stable, staged)
            done.parent.mkdir(exist_ok=True)
            staged.rename(done)
    return done
