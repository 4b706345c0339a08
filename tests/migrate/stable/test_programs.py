"""Code that was migrated to the stable ABI is compiled and run, beside the original."""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from opmint.build.toolchain import find_toolchain
from tests.support.migration import migrate, write
from tests.support.packages import (
    HAS_NVCC,
    copy_of_example,
    program_output,
    shell,
    unstable_imports,
)


def test_a_program_prints_the_same(tmp_path):
    sides = [tmp_path / "before", tmp_path / "after"]
    for side in sides:
        write(side, {"main.cpp": Path(__file__).with_name("program.cpp").read_bytes()})
    sites = migrate(sides[1], "--to=stable", "--unsafe")
    assert [each for each in sites if each["safety"] == "manual"] == []
    with ThreadPoolExecutor() as pool:
        before, after = pool.map(
            lambda side: program_output([side / "main.cpp"], side, None, ["-w"]).splitlines(), sides
        )
    assert len(before) == 51
    assert after == before
    assert unstable_imports(sides[1] / "program") == []


@pytest.mark.parametrize("is_migrated", [False, True])
def test_the_example_passes_its_tests(is_migrated, tmp_path):
    project = copy_of_example("legacy", tmp_path)
    if is_migrated:
        assert {each["safety"] for each in migrate(project, "--to=stable")} == {"safe"}
    shell(sys.executable, "setup.py", "-q", "build_ext", "--inplace", cwd=project)
    assert " passed" in shell(sys.executable, "-m", "pytest", "tests", cwd=project)
    assert bool(unstable_imports(project / "row_ops/_C.abi3.so")) != is_migrated


@pytest.mark.skipif(not HAS_NVCC, reason="needs nvcc")
def test_the_examples_cuda_compiles_for_the_oldest_torch(tmp_path):
    project, torch = copy_of_example("legacy", tmp_path), find_toolchain("off").torch
    migrate(project, "--to=stable")
    flags = [f"-std=c++{torch.standard}", "-DTORCH_TARGET_VERSION=0x020b000000000000"]
    shell("nvcc", *flags, "-I", torch.root / "include", "-c", "csrc/rows_cuda.cu", cwd=project)
    assert unstable_imports(project / "rows_cuda.o") == []
