"""What `opmint_add_library` needs to know of a package when CMake configures."""

import os
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..generation import Job
from . import flags
from .layout import kinds_of, module_name
from .toolchain import architecture_flags

_KINDS = ("glue", "binding", "loops", "cuda_loops", "by_hand", "cuda_by_hand")


def plan(job: Job, out: Path) -> Iterator[str]:
    """The lines of a script that sets a variable for each fact."""
    folder, project = out / job.namespace, job.project
    kinds = kinds_of(job.files, project.sources)
    facts: dict[str, Iterable[object]] = {
        "namespace": [job.namespace],
        "cuda": [project.cuda],
        "inputs": (each.absolute() for each in job.inputs),
        "outputs": (folder / each for each in job.files),
        **{kind: [folder / path for path in kinds if kinds[path] == kind] for kind in _KINDS},
        "loop_options_GNU": flags.loop_options(is_clang=False),
        "loop_options_Clang": flags.loop_options(is_clang=True),
        "cuda_loop_options": flags.CUDA_LOOP_OPTIONS,
        "architectures": architecture_flags(os.environ.get("TORCH_CUDA_ARCH_LIST", "")),
        "include_dirs": (each.absolute() for each in project.include_dirs),
        "macros": flags.own_macros(job.namespace),
        "cxx_flags": project.cxx_flags,
        "nvcc_flags": project.nvcc_flags,
        "link_flags": project.link_flags,
        "module": [module_name(project.is_stable)],
        "stable_macros": (*flags.STABLE_MACROS, flags.LIMITED_API) * project.is_stable,
        "python_headers": [sysconfig.get_path("include")],
    }
    for name, values in facts.items():
        yield f"set(opmint_{name} {' '.join(_quoted(str(each)) for each in values)})"


def _quoted(text: str) -> str:
    return '"' + "".join("\\" * (char in '\\"$;') + char for char in text) + '"'
