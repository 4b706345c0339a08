"""Builds registries for the tests. Builds are kept under build/tests, so a second run is quick."""

import dataclasses
import fnmatch
import functools
import importlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from unittest import mock

import torch

from opmint.build import flags
from opmint.build.compile import compile_in
from opmint.build.ninja import locked
from opmint.build.toolchain import Cuda, find_toolchain, find_torch
from opmint.emit.outputs import outputs
from opmint.emit.package import Package
from opmint.emit.writer import mark_of
from opmint.registry.load import load_registry
from opmint.registry.project import Project, load_project
from opmint.registry.selection import select

ROOT = Path(__file__).parents[2]
BUILT = ROOT / "build" / os.environ.get("OPMINT_BUILT", "tests")
LIBRARY = ROOT / "native_functions.yaml"
MOCK = Path(__file__).parent / "cuda_on_host"
# Set to test, under another torch or Python, the stable packages that an earlier run has built.
PREBUILT = bool(os.environ.get("OPMINT_PREBUILT"))
HAS_NVCC = bool(shutil.which("nvcc"))


def build(registry, namespace, sources=(), on_host=False, only=(), cuda=None, abi="aten"):
    """The imported package. With `on_host`, its CPU tensors are written by its CUDA code."""
    namespace += "_on_host" * on_host + "_stable" * (abi == "stable")
    cuda = torch.cuda.is_available() if cuda is None else cuda
    if not (abi == "stable" and PREBUILT):
        _compile(registry, namespace, sources, on_host, only, cuda, abi)
    if str(BUILT) not in sys.path:
        sys.path.insert(0, str(BUILT))
    importlib.invalidate_caches()
    return importlib.import_module(namespace)


@functools.cache
def _compile(registry, namespace, sources, on_host, only, cuda, abi):
    is_stable = abi == "stable"
    files = outputs(
        Package(select(load_registry(registry), only), namespace, is_stable), registry.name
    )
    toolchain = find_toolchain("on" if cuda and not on_host else "off")
    if on_host:
        files = _for_the_mock(files)
        BUILT.mkdir(parents=True, exist_ok=True)
        (BUILT / "libcudart_static.a").write_bytes(b"!<arch>\n")
        toolchain = dataclasses.replace(toolchain, cuda=Cuda(MOCK / "nvcc", (), BUILT))
    elif namespace != "mint":
        files["csrc/runtime/cpu.h"] = _for_this_processor(files["csrc/runtime/cpu.h"])
    own = load_project(registry).sources if registry == LIBRARY and not only else ()
    project = Project(registry, Path(), sources=(*own, *sources), abi=abi)
    # Glue takes a third less time to compile without the optimiser. The library's keeps it.
    glue = flags.glue if namespace in ("mint", "mint_stable") else _unoptimised_glue
    loops = _unoptimised_loops if on_host else flags.loops
    with locked(BUILT / namespace) as lock, mock.patch.multiple(flags, glue=glue, loops=loops):
        compile_in(BUILT / namespace, files, project, toolchain, lock)


def _unoptimised_glue(toolchain, project, usual=flags.glue):
    return [*usual(toolchain, project), "-O0"]


def _unoptimised_loops(toolchain, usual=flags.loops):
    """For the part of a CUDA build that the host runs, which is the same as in a CPU build."""
    return [*usual(toolchain), "-O0"]


def _for_this_processor(header):
    """With only the version of each loop that would be chosen, which compiles in half the time."""
    best = {"AVX2": "avx2", "AVX512": "avx512"}.get(torch.backends.cpu.get_cpu_capability())
    choice = "isa == Isa::Avx512 ? avx512 : isa == Isa::Avx2 ? avx2 : baseline"
    assert choice in header
    return header.replace(choice, f"(void)isa, {best or 'baseline'}")


def _for_the_mock(files):
    changed = {"csrc/runtime/cpu_loop.h": (MOCK / "cpu_loop.h").read_text()}
    files = {path: text for path, text in files.items() if "runtime/cpu" not in path}
    # Each file would cost more for its headers than for its kernel.
    for suffix in (".cpp", ".cu"):
        kernels = fnmatch.filter(files, f"csrc/kernels/*{suffix}")
        changed[f"csrc/kernels/all{suffix}"] = "".join(map(files.pop, kernels))
    return files | {path: f"// {mark_of(path)}\n{text}" for path, text in changed.items()}


@dataclasses.dataclass(frozen=True)
class Backend:
    device: str
    abi: str
    on_host: bool = False

    def build(self, registry, namespace, abi=None):
        return build(registry, namespace, on_host=self.on_host, abi=abi or self.abi)


def compiler():
    """The command for a file that includes torch."""
    toolchain = find_toolchain("off")
    return [*toolchain.cxx, *flags.for_torch(toolchain), *flags.torch_includes(toolchain)]


def program_output(sources, folder, namespace, options):
    """Runs a C++ program, linked with torch, and with a built package if one is named."""
    root, program = find_torch().root, folder / "program"
    command = [*compiler(), *sources, *options]
    for library in (root / "lib", *([BUILT / namespace] if namespace else [])):
        command += ["-L", library, f"-Wl,-rpath,{library}"]
    command += ["-I", BUILT, f"-l{namespace}_ops"] if namespace else []
    subprocess.run([*command, "-ltorch_cpu", "-lc10", "-o", program], check=True)
    return subprocess.run(program, check=True, stdout=subprocess.PIPE, text=True).stdout


def shell(*command, cwd=None, ok=True, **variables):
    """What a program prints on both streams. This Python's own programs come first on its path."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        [str(each) for each in command],
        cwd=cwd,
        env={**os.environ, "PATH": path, **{name: str(each) for name, each in variables.items()}},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert (done.returncode == 0) == ok, done.stdout
    return done.stdout


def copy_of_example(name, folder):
    return Path(shutil.copytree(ROOT / "examples" / name, folder / f"my {name}"))


def unstable_imports(binary):
    """The symbols of torch's C++ that it needs."""
    symbols = shell("nm", "--demangle", "--undefined-only", binary).splitlines()
    # The header-only types may stand among the parameters of another library's function.
    return [each for each in symbols if re.search(r"\b(at|c10|torch|caffe2)::", each.split("(")[0])]
