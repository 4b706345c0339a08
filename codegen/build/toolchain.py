"""Finds torch and the compilers, without importing torch."""

import os
import re
import shlex
import shutil
import subprocess
import sysconfig
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path

from ..diagnostics import OpmintError
from ..registry.project import CUDA_CHOICES
from .sources import digest_of

# The oldest architecture that every supported toolkit knows. Its PTX runs on any later one.
_FALLBACK_ARCHITECTURES = "7.5+PTX"
# What these stand for in torch.utils.cpp_extension.
_GENERATIONS = {
    "Kepler+Tesla": "3.7",
    "Kepler": "3.5+PTX",
    "Maxwell+Tegra": "5.3",
    "Maxwell": "5.0 5.2+PTX",
    "Pascal": "6.0 6.1+PTX",
    "Volta+Tegra": "7.2",
    "Volta": "7.0+PTX",
    "Turing": "7.5+PTX",
    "Ampere+Tegra": "8.7",
    "Ampere": "8.0 8.6+PTX",
    "Ada": "8.9+PTX",
    "Hopper": "9.0+PTX",
    "Blackwell+Tegra": "11.0",
    "Blackwell": "10.0 10.3 12.0 12.1+PTX",
}


@dataclass(frozen=True)
class Torch:
    root: Path
    standard: str
    has_cuda: bool


@dataclass(frozen=True)
class Cuda:
    nvcc: Path
    architectures: tuple[str, ...]
    libraries: Path | None
    version: str = ""


@dataclass(frozen=True)
class Toolchain:
    torch: Torch
    cxx: tuple[str, ...]
    # What the compiler says of itself.
    version: str
    cuda: Cuda | None

    @property
    def is_clang(self) -> bool:
        return "clang" in self.version

    @property
    def files(self) -> list[Path]:
        """Those that an upgrade replaces."""
        programs = filter(None, map(shutil.which, self.cxx))
        nvcc = [self.cuda.nvcc] if self.cuda else []
        return [self.torch.root / "version.py", *map(Path, programs), *nvcc]

    @cached_property
    def fingerprint(self) -> str:
        abi = sysconfig.get_config_var("EXT_SUFFIX")
        return digest_of(self, abi, self.torch.root / "version.py")


def find_toolchain(cuda: str) -> Toolchain:
    """`cuda` is `auto`, `on` or `off`."""
    torch = find_torch()
    try:
        cxx = tuple(shlex.split(os.environ.get("CXX", ""))) or ("c++",)
    except ValueError as error:
        raise OpmintError(f"error: CXX is not a command: {error}") from None
    if not shutil.which(cxx[0]):
        raise OpmintError(f"error: no C++ compiler `{cxx[0]}`. Install g++, or set CXX.")
    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        raise OpmintError(
            "error: building needs Python's headers. Install python3-dev, or its like."
        )
    if cuda == "auto":
        cuda = os.environ.get("OPMINT_CUDA") or cuda
    if cuda not in CUDA_CHOICES:
        raise OpmintError(f"error: OPMINT_CUDA holds `{cuda}`. Use `auto`, `on` or `off`.")
    wanted = cuda == "on" or (cuda == "auto" and torch.has_cuda)
    return Toolchain(torch, cxx, _ask(*cxx, "--version").stdout, _find_cuda() if wanted else None)


def _ask(*command: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)


def find_torch() -> Torch:
    spec = find_spec("torch")
    if not spec or not spec.origin:
        raise OpmintError("error: building needs torch. Install it beside opmint.")
    root = Path(spec.origin).parent
    config = (root / "share/cmake/Torch/TorchConfig.cmake").read_text(encoding="utf-8")
    standard = re.search(r"CXX_STANDARD (\d+)", config)
    return Torch(root, standard[1] if standard else "17", (root / "lib/libtorch_cuda.so").exists())


def _find_cuda() -> Cuda:
    home = os.environ.get("CUDA_HOME") or os.environ.get("CUDA_PATH")
    found = shutil.which("nvcc", path=f"{home}/bin") if home else shutil.which("nvcc")
    found = found or (None if home else shutil.which("/usr/local/cuda/bin/nvcc"))
    if not found:
        raise OpmintError(
            "error: CUDA kernels need nvcc. Set CUDA_HOME, or do without them: "
            "pass --cuda off, or set OPMINT_CUDA=off."
        )
    # nvcc may be a wrapper, so it is asked where its toolkit lies.
    plan = _ask(found, "--dryrun", "empty.cu").stderr
    places = [Path(each) for each in re.findall(r'"-L([^"]+)"', plan)]
    places += [
        Path(top, name) for top in re.findall(r"\$ TOP=(.+)", plan) for name in ("lib64", "lib")
    ]
    libraries = next((each for each in places if (each / "libcudart_static.a").exists()), None)
    listed = os.environ.get("TORCH_CUDA_ARCH_LIST") or "native"
    version = _ask(found, "--version").stdout
    return Cuda(Path(found), tuple(architecture_flags(listed)), libraries, version)


def _present_architectures() -> str:
    if shutil.which("nvidia-smi"):
        report = _ask("nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader").stdout
        if present := sorted(set(re.findall(r"^\d+\.\d$", report, re.MULTILINE)), key=float):
            return " ".join(present) + "+PTX"
    return _FALLBACK_ARCHITECTURES


def architecture_flags(listed: str) -> list[str]:
    flags = []
    words = (_present_architectures() if listed == "native" else listed).replace(";", " ").split()
    for each in " ".join(_GENERATIONS.get(word, word) for word in words).split():
        match = re.fullmatch(r"(\d+)\.(\d[af]?)(\+PTX)?", each)
        if not match:
            raise OpmintError(
                f"error: TORCH_CUDA_ARCH_LIST holds `{each}`. Use `8.0;9.0+PTX` or `Hopper`."
            )
        number = match[1] + match[2]
        codes = ("sm", "compute") if match[3] else ("sm",)
        flags += [f"-gencode=arch=compute_{number},code={code}_{number}" for code in codes]
    return list(dict.fromkeys(flags))
