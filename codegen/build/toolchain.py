"""Finds torch and the compilers, without importing torch."""

import os
import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from ..diagnostics import OpmintError

# The oldest architecture that every supported toolkit knows. Its PTX runs on any later one.
_FALLBACK_ARCHITECTURES = "7.5+PTX"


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


@dataclass(frozen=True)
class Toolchain:
    torch: Torch
    cxx: tuple[str, ...]
    is_clang: bool
    cuda: Cuda | None


def find_toolchain(cuda: str) -> Toolchain:
    """`cuda` is `auto`, `on` or `off`."""
    torch = _find_torch()
    try:
        cxx = tuple(shlex.split(os.environ.get("CXX", ""))) or ("c++",)
    except ValueError as error:
        raise OpmintError(f"error: CXX is not a command: {error}") from None
    if not shutil.which(cxx[0]):
        raise OpmintError(f"error: no C++ compiler `{cxx[0]}`. Install g++, or set CXX.")
    is_clang = "clang" in _ask(*cxx, "--version").stdout
    wanted = cuda == "on" or (cuda == "auto" and torch.has_cuda)
    return Toolchain(torch, cxx, is_clang, _find_cuda() if wanted else None)


def _ask(*command: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)


def _find_torch() -> Torch:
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
        raise OpmintError("error: CUDA kernels need nvcc. Set CUDA_HOME, or pass --cuda off.")
    # nvcc may be a wrapper, so it is asked where its toolkit lies.
    plan = _ask(found, "--dryrun", "empty.cu").stderr
    places = [Path(each) for each in re.findall(r'"-L([^"]+)"', plan)]
    places += [
        Path(top, name) for top in re.findall(r"\$ TOP=(.+)", plan) for name in ("lib64", "lib")
    ]
    libraries = next((each for each in places if (each / "libcudart_static.a").exists()), None)
    return Cuda(Path(found), tuple(architecture_flags(_architectures())), libraries)


def _architectures() -> str:
    if listed := os.environ.get("TORCH_CUDA_ARCH_LIST"):
        return listed
    if shutil.which("nvidia-smi"):
        report = _ask("nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader").stdout
        if present := sorted(set(re.findall(r"^\d+\.\d$", report, re.MULTILINE)), key=float):
            return " ".join(present) + "+PTX"
    return _FALLBACK_ARCHITECTURES


def architecture_flags(listed: str) -> list[str]:
    flags = []
    for each in listed.replace(";", " ").split():
        match = re.fullmatch(r"(\d+)\.(\d[af]?)(\+PTX)?", each)
        if not match:
            raise OpmintError(
                f"error: TORCH_CUDA_ARCH_LIST holds `{each}`. Use numbers, as in `8.0;9.0+PTX`."
            )
        number = match[1] + match[2]
        codes = ("sm", "compute") if match[3] else ("sm",)
        flags += [f"-gencode=arch=compute_{number},code={code}_{number}" for code in codes]
    return flags
