"""The command line for each kind of file."""

import sysconfig
from itertools import takewhile

from ..registry.project import Project
from .toolchain import Cuda, Toolchain

CUDA_LOOP_OPTIONS = ("--fmad=false", "-Xcompiler=-ffp-contract=off")
# The oldest releases that a stable build runs with: torch 2.11, and Python 3.11.
STABLE_MACROS = ("OPMINT_STABLE", "TORCH_TARGET_VERSION=0x020b000000000000")
LIMITED_API, LIMITED_TAG = "Py_LIMITED_API=0x030b0000", "cp311"
# GCC would move a call back into the branch that uses it, turn selects on one condition back into
# branches, and copy a large body, without some arguments, where `flatten` does not inline it.
_KEEP_VECTORISABLE = ("-fno-tree-sink", "-fno-thread-jumps", "-fno-ipa-sra", "-fno-ipa-cp")
_COMMON = ("-fPIC", "-fvisibility=hidden", "-fvisibility-inlines-hidden")


def torch_includes(toolchain: Toolchain) -> list[str]:
    root = toolchain.torch.root / "include"
    return ["-isystem", str(root), "-isystem", str(root / "torch/csrc/api/include")]


def _cxx(toolchain: Toolchain, *flags: str) -> list[str]:
    cuda = ["-DOPMINT_CUDA"] if toolchain.cuda else []
    return [
        *toolchain.cxx,
        *_COMMON,
        "-fno-plt",
        "-DNDEBUG",
        *cuda,
        *flags,
        *torch_includes(toolchain),
    ]


def loop_options(is_clang: bool) -> list[str]:
    return [
        *("-O3", "-fopenmp-simd"),
        # Every operation rounds as in Python.
        "-ffp-contract=off",
        # Untaken branches are computed too, where they may overflow or be invalid.
        *("-fwrapv", "-fno-trapping-math", "-fno-math-errno"),
        # clang would warn of each loop that it leaves scalar.
        *(["-Wno-pass-failed"] if is_clang else _KEEP_VECTORISABLE),
    ]


def loops(toolchain: Toolchain) -> list[str]:
    return _cxx(toolchain, "-std=c++17", *loop_options(toolchain.is_clang))


def for_torch(toolchain: Toolchain) -> list[str]:
    """For a file that includes ATen. GCC's garbage collector would take a tenth of its time."""
    heap = [] if toolchain.is_clang else ["--param=ggc-min-heapsize=400000"]
    return [f"-std=c++{toolchain.torch.standard}", *heap]


def glue(toolchain: Toolchain, project: Project) -> list[str]:
    macros = (f"-D{each}" for each in (*STABLE_MACROS, LIMITED_API) if project.is_stable)
    return _cxx(toolchain, *for_torch(toolchain), "-O2", *macros)


def binding(toolchain: Toolchain, project: Project) -> list[str]:
    return [*glue(toolchain, project), "-isystem", sysconfig.get_path("include")]


def _threads(toolchain: Toolchain) -> list[str]:
    # Without it at::parallel_for is serial. clang's OpenMP would be a second pool beside torch's.
    return [] if toolchain.is_clang else ["-fopenmp"]


def own_macros(namespace: str) -> list[str]:
    """With these, a hand-written source serves any namespace."""
    return [f"OPMINT_NAMESPACE={namespace}", f'OPMINT_NATIVE_HEADER="{namespace}/native.h"']


def _own(project: Project, namespace: str) -> list[str]:
    includes = ["-I..", *(f"-I{each.resolve()}" for each in project.include_dirs)]
    return [*includes, *(f"-D{each}" for each in own_macros(namespace))]


def by_hand(toolchain: Toolchain, project: Project, namespace: str) -> list[str]:
    own = [*_own(project, namespace), *project.cxx_flags]
    return [*binding(toolchain, project), "-O3", *_threads(toolchain), *own]


def _nvcc(toolchain: Toolchain, cuda: Cuda, *flags: str) -> list[str]:
    # CXX may have a launcher before the compiler, and flags after it.
    *_, program = takewhile(lambda word: not word.startswith("-"), toolchain.cxx)
    host = [] if toolchain.cxx == ("c++",) else ["-ccbin", program]
    shared = [f"-Xcompiler={','.join(_COMMON)}", "-O3", "-DOPMINT_CUDA", *cuda.architectures]
    return [str(cuda.nvcc), *host, *shared, *flags, *torch_includes(toolchain)]


def cuda_loops(toolchain: Toolchain, cuda: Cuda) -> list[str]:
    return _nvcc(toolchain, cuda, "-std=c++17", *CUDA_LOOP_OPTIONS)


def cuda_by_hand(toolchain: Toolchain, cuda: Cuda, project: Project, namespace: str) -> list[str]:
    standard = f"-std=c++{toolchain.torch.standard}"
    own = [
        *_own(project, namespace),
        "-isystem",
        sysconfig.get_path("include"),
        *project.nvcc_flags,
    ]
    own += [f"-D{each}" for each in (*STABLE_MACROS, "USE_CUDA") if project.is_stable]
    return _nvcc(toolchain, cuda, standard, "--expt-relaxed-constexpr", *own)


def _torch_libraries(toolchain: Toolchain, *names: str) -> list[str]:
    folder = str(toolchain.torch.root / "lib")
    found = ["-L", folder, "-Xlinker", "-rpath", "-Xlinker", folder, "-Wl,--as-needed"]
    return [*found, *(f"-l{name}" for name in ("c10", "torch_cpu", *names))]


def library(toolchain: Toolchain, name: str, project: Project) -> list[str]:
    torch_cuda = ["c10_cuda", "torch_cuda"] if toolchain.torch.has_cuda else []
    # A hand-written kernel that is missing is an error now, and not at import.
    flags = [f"-Wl,-soname,{name}", "-Wl,--no-undefined", *_torch_libraries(toolchain, *torch_cuda)]
    if project.sources:
        flags += [*_threads(toolchain), *project.link_flags]
    if toolchain.cuda:
        # A runtime of its own, so that the toolkit need not be the one that torch was built with.
        folder = [f"-L{toolchain.cuda.libraries}"] if toolchain.cuda.libraries else []
        flags += [*folder, "-lcudart_static", "-lrt", "-Wl,--exclude-libs,ALL"]
    return [*flags, "-ldl", "-lm", "-pthread"]


def module(toolchain: Toolchain, library_name: str, project: Project) -> list[str]:
    of_torch = [] if project.is_stable else _torch_libraries(toolchain, "torch_python")
    return [library_name, "-Wl,-rpath,$ORIGIN", *of_torch]
