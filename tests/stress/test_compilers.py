"""The generated code has no warnings, under each compiler that is installed."""

import shutil
import sysconfig
from concurrent.futures import ThreadPoolExecutor

import pytest

from opmint.build.flags import LIMITED_API, STABLE_MACROS
from opmint.build.toolchain import find_toolchain
from opmint.cli import main
from tests.support.packages import LIBRARY, shell

SOME = "arange,normal,smooth_one_hot,t5_buckets,dft_matrix"
WARNINGS = ("-fsyntax-only", "-Wall", "-Wextra", "-Werror")


@pytest.mark.parametrize("abi", ["aten", "stable"])
@pytest.mark.parametrize("compiler", ["g++", "clang++", "aarch64-linux-gnu-g++"])
def test_no_warnings(compiler, abi, tmp_path):
    if not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    assert main(["generate", str(LIBRARY), f"--out={tmp_path}", "--only", SOME, "--abi", abi]) == 0
    torch = find_toolchain("off").torch
    flags = [*WARNINGS, f"-std=c++{torch.standard}", "-fopenmp-simd", "-fvisibility=hidden"]
    flags += ["-isystem", torch.root / "include", "-isystem", sysconfig.get_path("include")]
    flags += [f"-D{each}" for each in (*STABLE_MACROS, LIMITED_API) if abi == "stable"]
    # The ABIs share their loops. Python's own headers are for this machine alone.
    sources = [
        each
        for each in tmp_path.glob("mint/csrc/*.cpp" if abi == "stable" else "mint/csrc/**/*.cpp")
        if "aarch64" not in compiler or each.name != "binding.cpp"
    ]
    with ThreadPoolExecutor(2) as pool:
        assert set(pool.map(lambda each: shell(compiler, *flags, each), sources)) == {""}
