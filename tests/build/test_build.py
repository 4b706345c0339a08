"""`opmint build`, as a user runs it."""

import shutil
import subprocess
import sys

import pytest
import torch

from opmint.build.toolchain import architecture_flags, find_toolchain
from opmint.cli import main
from tests.support.manual import examples
from tests.support.packages import HAS_NVCC, ROOT

BY_HAND = """
- func: answer(*, ...) -> Tensor
  dispatch:
    CPU: answer_cpu
"""
SOURCE = """
#include "my_ops/native.h"
#include <ATen/ops/full.h>

at::Tensor my_ops::native::answer_cpu(
    std::optional<at::ScalarType> dtype, std::optional<at::Layout> layout,
    std::optional<at::Device> device, std::optional<bool> pin_memory) {
  return at::full({}, 42, dtype, layout, device, pin_memory);
}
"""


def test_the_example_of_the_readme_builds_from_a_wheel_in_an_awkward_folder(tmp_path, python):
    checkout, site = tmp_path / "checkout", tmp_path / "site"
    shutil.copytree(
        ROOT,
        checkout,
        ignore=lambda at, names: [
            n
            for n in names
            if at == str(ROOT) and n not in ("codegen", "templates", "pyproject.toml", "README.md")
        ],
    )
    install = [
        "pip",
        "install",
        "--no-deps",
        "--no-build-isolation",
        "--no-index",
        "--target",
        site,
        checkout,
    ]
    subprocess.run([sys.executable, "-m", *install], check=True)
    shutil.rmtree(checkout)

    folder = tmp_path / "é $x; 'a b': #|"
    folder.mkdir()
    (folder / "my ops.yaml").write_text(examples("README", "yaml")[0] + BY_HAND)
    (folder / "by hand.cpp").write_text(SOURCE)
    arguments = [
        "build",
        f"{folder}/my ops.yaml",
        f"--out={folder}/out",
        "--namespace=my_ops",
        "--cuda=off",
    ]

    def build(*more):
        program = (
            "import sys, opmint.cli; sys.stderr = sys.stdout\n"
            f"print(opmint.cli.main({[*arguments, *more]!r}), opmint.__file__)"
        )
        return python(program, path=site)

    done = f"0 {site}/opmint/__init__.py\n"
    assert "failed: no source defines answer_cpu" in build()
    assert build(f"--source={folder}/by hand.cpp").endswith(done)

    # The package runs wherever it is put.
    (folder / "out").rename(tmp_path / "moved")
    [example] = examples("README", "pycon")
    check = "import doctest\n"
    check += f"test = doctest.DocTestParser().get_doctest({example!r}, {{}}, '', '', 0)\n"
    check += "print(doctest.DocTestRunner().run(test).failed, __import__('my_ops').answer().item())"
    assert python(check, path=tmp_path / "moved") == "0 42.0\n"


@pytest.mark.parametrize(
    ("variables", "arguments", "message"),
    [
        ({"CXX": "no-such-compiler"}, [], "no C++ compiler `no-such-compiler`"),
        ({"CUDA_HOME": "."}, ["--cuda", "on"], "need nvcc"),
        ({"CUDA_HOME": ".", "OPMINT_CUDA": "on"}, [], "need nvcc"),
        ({"OPMINT_CUDA": "1"}, [], "OPMINT_CUDA holds `1`"),
        ({}, ["--source", "missing.cpp"], "missing.cpp: error: no such source file"),
    ],
)
def test_what_is_missing_is_named_before_anything_is_written(
    tmp_path, monkeypatch, capsys, variables, arguments, message
):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert (
        main(["build", str(ROOT / "native_functions.yaml"), "--out", str(tmp_path), *arguments])
        == 1
    )
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(not HAS_NVCC, reason="needs nvcc")
@pytest.mark.parametrize(
    ("choice", "variable", "has_cuda"),
    [("auto", "", bool(torch.version.cuda)), ("auto", "off", False), ("on", "off", True)],
)
def test_the_environment_decides_only_what_auto_means(monkeypatch, choice, variable, has_cuda):
    monkeypatch.setenv("OPMINT_CUDA", variable)
    assert bool(find_toolchain(choice).cuda) == has_cuda


def test_architectures_are_read_as_torch_reads_them():
    assert architecture_flags("8.0;9.0a 12.0+PTX") == [
        "-gencode=arch=compute_80,code=sm_80",
        "-gencode=arch=compute_90a,code=sm_90a",
        "-gencode=arch=compute_120,code=sm_120",
        "-gencode=arch=compute_120,code=compute_120",
    ]
    assert architecture_flags("Ampere;8.0") == architecture_flags("8.0 8.6+PTX")


def test_without_torch_a_build_says_so(tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert main(["build", str(ROOT / "native_functions.yaml"), "--out", str(tmp_path)]) == 1
    assert capsys.readouterr().err == "error: building needs torch. Install it beside opmint.\n"
