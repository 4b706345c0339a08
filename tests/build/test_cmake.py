"""Projects that CMake builds."""

import re
import shutil

import pytest

from tests.support.packages import HAS_NVCC, copy_of_example, shell

ANOTHER = """
- func: sevens(int n, *, ...) -> Tensor
  kernel: |
    for i in grid(n):
        out[i] = 7
"""
WITH_PYTHON = """
cmake_minimum_required(VERSION 3.20)
project(mine LANGUAGES CXX {cuda})
find_package(opmint REQUIRED)
opmint_add_library(ops REGISTRY native_functions.yaml NAMESPACE attention_ops
  ONLY mask_scores causal_mask PYTHON)
"""


def configure(project, *arguments, ok=True):
    found = f"-Dopmint_DIR={shell('opmint', 'cmake').strip()}"
    return shell("cmake", "-B", "build dir", found, *arguments, cwd=project, ok=ok)


def build(project, ok=True):
    return shell("cmake", "--build", "build dir", "--parallel", "2", cwd=project, ok=ok)


def compiled(project):
    return re.findall(r"Building CXX object .*/(\S+)\.o", build(project))


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_a_program_without_python_follows_its_registry(generator, tmp_path):
    # In the same place for each generator, so that a compiler cache serves the second.
    project = copy_of_example("cmake", tmp_path.parent)
    registry, program = project / "native_functions.yaml", project / "build dir/positions"
    registry.write_text(registry.read_text() + ANOTHER)
    configure(project, "-G", generator, "-DCMAKE_INSTALL_LIBDIR=lib")
    assert "sevens.cpp" in compiled(project)
    assert (shell(program), compiled(project)) == ("Int 20\n", [])
    assert not re.search(r"lib\w*python", shell("ldd", program))

    registry.write_text(registry.read_text().replace("abs(i - j)", "2 * abs(i - j)"))
    assert (compiled(project), shell(program)) == (["distances.cpp"], "Int 40\n")

    good = registry.read_text().replace("sevens", "eights")
    registry.write_text(good + "- func: broken(")
    assert re.search(r"native_functions.yaml:\d+:\d+: error", build(project, ok=False))

    registry.write_text(good)
    assert sorted(compiled(project)) == ["eights.cpp", "main.cpp", "ops.cpp"]
    assert list(project.glob("build dir/generated/**/sevens.*")) == []
    shell("cmake", "--install", "build dir", "--prefix", tmp_path / "prefix", cwd=project)
    shutil.rmtree(project)
    assert shell(tmp_path / "prefix/bin/positions") == "Int 40\n"


def test_a_python_package_with_hand_written_and_cuda_kernels(tmp_path, python, monkeypatch):
    project = copy_of_example("setuptools", tmp_path)
    (project / "CMakeLists.txt").write_text(WITH_PYTHON.format(cuda="CUDA" * HAS_NVCC))
    monkeypatch.setenv("TORCH_CUDA_ARCH_LIST", "Turing")
    configure(project, "-G", "Ninja")
    assert ("causal_mask.cu" in build(project)) == HAS_NVCC
    program = "import torch, attention_ops; print(attention_ops.mask_scores(torch.ones(1, 1), 2))"
    assert python(program, path=project / "build dir/generated") == "tensor([[2.]])\n"
