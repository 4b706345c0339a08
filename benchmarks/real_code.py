"""Migrates a copy of each code base, counts its sites, and compiles every file that changed.

    python benchmarks/real_code.py [--to stable] FOLDER...

A changed header is compiled through the changed sources that include it. nvcc must be on the path,
and the headers of cuBLAS and its kin in the toolkit or on CPATH.
"""

import argparse
import ast
import filecmp
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from opmint.build.toolchain import find_toolchain

TORCH = find_toolchain("off").torch
CUDA = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
FLAGS = [
    f"-std=c++{TORCH.standard}",
    "-w",
    "-DTORCH_EXTENSION_NAME=extension",
    # A torch without CUDA lacks this one header.
    "-DC10_CUDA_NO_CMAKE_CONFIGURE_FILE",
    *(f"-D__CUDA_NO_{each}__" for each in ("HALF_OPERATORS", "HALF_CONVERSIONS")),
    *(f"-I{TORCH.root / each}" for each in ("include", "include/torch/csrc/api/include")),
    *(f"-I{each}" for each in (CUDA / "include", CUDA / "include/cccl")),
    f"-I{sysconfig.get_path('include')}",
]


def compiles(root: Path, name: Path) -> bool:
    path = root / name
    if path.suffix == ".py":
        return bool(ast.parse(path.read_bytes()))
    near = [each for each in path.parents if each.is_relative_to(root)]
    folders = [*near, *(each for top in near[:-1] for each in top.glob("include*"))]
    others = sorted({each.parent for each in root.rglob("*.h")} | set(root.rglob("glm")))
    command = ["g++", "-fsyntax-only", "-fopenmp"]
    if path.suffix == ".cu":
        command = ["nvcc", "-arch=sm_80", "--expt-relaxed-constexpr", "-c", "-o", os.devnull]
    command += [*FLAGS, *(f"-I{each}" for each in (*folders, *others)), str(path)]
    return subprocess.run(command, capture_output=True).returncode == 0


def migrate(folder: Path, *flags: str) -> subprocess.CompletedProcess[bytes]:
    command = [sys.executable, "-m", "opmint", "migrate", ".", "--format=json", *flags]
    return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=True)


def report(original: Path, copy: Path, target: str) -> None:
    shutil.copytree(original, copy, symlinks=True)
    sites = json.loads(migrate(copy, "--write", f"--to={target}").stdout)["sites"]
    migrate(copy, "--check", f"--to={target}")
    print(f"\n{original.name}")
    for (rule, safety), count in sorted(Counter((s["rule"], s["safety"]) for s in sites).items()):
        print(f"  {rule:20} {safety:8} {count}")
    names = sorted({Path(each["path"]) for each in sites})
    changed = [each for each in names if not filecmp.cmp(original / each, copy / each, False)]
    changed = [each for each in changed if each.suffix not in (".h", ".cuh", ".hpp")]

    def outcome(name: Path) -> str:
        if compiles(copy, name):
            return "compiles"
        return "BROKEN" if compiles(original, name) else "did not compile before"

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        outcomes = dict(zip(changed, pool.map(outcome, changed), strict=True))
    kinds = Counter(("Python" if k.suffix == ".py" else "C++", v) for k, v in outcomes.items())
    print(
        *(f"  {count} {language}: {result}" for (language, result), count in kinds.items()),
        sep="\n",
    )
    print(*(f"  {name}: {each}" for name, each in outcomes.items() if each != "compiles"), sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--to", default="split")
    arguments = parser.parse_args()
    for folder in arguments.folders:
        with tempfile.TemporaryDirectory() as directory:
            report(folder.resolve(), Path(directory, "copy"), arguments.to)
