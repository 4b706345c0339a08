"""PyTorch's own registry, as its wheel has it."""

import re
import subprocess
import sysconfig
from pathlib import Path

import pytest
import torch
import torchgen

from opmint.cli import main
from opmint.emit.signatures import native_signature
from opmint.registry.load import load_registry
from opmint.registry.selection import select
from tests.support.packages import BUILT, build, compiler

PYTORCH = Path(torchgen.__file__).parent / "packaged/ATen/native/native_functions.yaml"
# The wheel does not declare the kernels of these.
ELSEWHERE = re.compile("MPS|XPU|MTIA|HPU")
MOVED = ("arange", "zeros", "zeros_like", "tril_indices", "sparse_coo_tensor", "normal")


@pytest.fixture(scope="module")
def registry():
    return load_registry(PYTORCH)


def has_options(operator):
    return all(map(operator.schema.argument, ("dtype", "layout", "device", "pin_memory")))


def natives(operators):
    for operator in (each for each in operators if not each.source):
        for key, kernel in operator.definition.dispatch.items():
            yield key, operator.schema.name, native_signature(operator.schema, kernel)


def compiles(*arguments):
    return subprocess.Popen([*compiler(), "-fsyntax-only", "-Wall", "-Werror", *arguments])


def test_check_reads_every_entry(capsys):
    assert main(["check", str(PYTORCH)]) == 0
    entries = len(re.findall("^- func:", PYTORCH.read_text(), re.MULTILINE))
    assert f"from {entries} entries, no errors" in capsys.readouterr().out


def test_every_factory_compiles_and_every_kernel_has_the_types_of_pytorchs(registry, tmp_path):
    factories = [each for each in registry.operators if has_options(each) and not each.source]
    assert len(factories) == 101
    only = ",".join(each.schema.name for each in factories)
    assert (
        main(["generate", str(PYTORCH), "--only", only, "--namespace=own", f"--out={tmp_path}"])
        == 0
    )

    def exists(namespace, signature):
        types = ", ".join(each.type for each in signature.parameters)
        pointer = f"{signature.returns} (*)({types})"
        return f"static_cast<{pointer}>(&{namespace}::native::{signature.name});"

    # The other operators that can be generated are held to PyTorch's types too.
    lines = [
        exists("at", each)
        for key, _, each in natives(registry.operators)
        if not ELSEWHERE.search(key)
    ]
    lines += [exists("own", each) for _, _, each in natives(factories)]
    includes = '#include <ATen/NativeFunctions.h>\n#include "own/native.h"\n'
    (tmp_path / "same.cpp").write_text(
        includes + "void f() {\n(void)" + "\n(void)".join(lines) + "\n}"
    )
    sources = [tmp_path / "same.cpp", *tmp_path.glob("own/csrc/ops*.cpp")]
    binding = ["-isystem", sysconfig.get_path("include"), tmp_path / "own/csrc/binding.cpp"]
    jobs = [
        compiles("-DOPMINT_CUDA", *sources[::2]),
        compiles("-DOPMINT_CUDA", *sources[1::2], *binding),
    ]
    assert [job.wait() for job in jobs] == [0, 0]


@pytest.fixture(scope="module")
def moved(registry):
    """Some of PyTorch's operators, in another namespace, with PyTorch's own kernels."""
    lines = {'#include "moved/native.h"': None}
    for key, name, signature in natives(select(registry, MOVED).operators):
        passed = ", ".join(each.name for each in signature.parameters)
        body = f"return at::native::{signature.name}({passed});"
        if "CUDA" not in key and not ELSEWHERE.search(key):
            lines[f"#include <ATen/ops/{name}_native.h>"] = None
            lines[f"namespace moved::native {{ {signature.text()} {{ {body} }} }}"] = None
    source = BUILT / "moved.cpp"
    BUILT.mkdir(parents=True, exist_ok=True)
    source.write_text("\n".join(lines))
    return build(PYTORCH, "moved", (source,), only=MOVED, cuda=False)


def test_existing_kernels_behave_as_they_do_in_pytorch(moved):
    sparse, values = torch.eye(2).to_sparse(), torch.ones(1, requires_grad=True)
    calls = [
        lambda ops: ops.arange(3),
        lambda ops: ops.arange(0, 1, 0.25, dtype=torch.float64),
        lambda ops: ops.arange(0, 4, 2, out=torch.empty(0)),
        lambda ops: ops.zeros(2, 3, layout=torch.sparse_coo),
        lambda ops: ops.zeros(2, dtype=torch.float8_e5m2).float(),
        lambda ops: ops.zeros_like(sparse),
        lambda ops: ops.tril_indices(3, 3),
        lambda ops: ops.sparse_coo_tensor(torch.tensor([[1]]), values.double(), [3]).detach(),
        lambda ops: ops.normal(0.0, 1.0, [2]),
        lambda ops: ops.normal(torch.zeros(2), 2.0),
    ]
    for call in calls:
        results = []
        for ops in (moved, torch):
            torch.manual_seed(0)
            results.append(call(ops))
        torch.testing.assert_close(*results, rtol=0, atol=0)
    assert moved.zeros_like(torch.ones(2), out=torch.ones(5)).tolist() == [0, 0]
    assert torch.Tag.nondeterministic_seeded in torch.ops.moved.normal.float_float.tags


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("add", "`add.Tensor` uses `structured_delegate`"),
        ("sgn.out", "`sgn.out` uses `structured`"),
        ("is_complex", "`manual_cpp_binding`"),
        ("__and__", "is a method of Tensor"),
        ("normal.out", "only PyTorch itself can derive"),
        ("zerros", "Did you mean `zeros`?"),
    ],
)
def test_what_only_pytorch_can_generate_is_refused_by_name(name, reason, tmp_path, capsys):
    assert (
        main(["generate", str(PYTORCH), "--only", name, "--namespace=own", f"--out={tmp_path}"])
        == 1
    )
    assert reason in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []
