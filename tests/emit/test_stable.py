"""What is particular to the stable ABI. The tests of the library run under both ABIs."""

import re
from pathlib import Path

import pytest
import torch

from opmint.cli import main
from tests.library.calls import FUNCTIONAL, function, has_values
from tests.support.exact import assert_same
from tests.support.packages import BUILT, LIBRARY, build, program_output, shell, unstable_imports

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def ops():
    return build(HERE / "stable.yaml", "own", (HERE / "stable.cpp",), abi="stable")


@pytest.fixture(scope="module")
def stable_mint():
    return build(LIBRARY, "mint", abi="stable")


def test_nothing_is_imported_from_torchs_cpp_or_from_one_python(ops, stable_mint):
    for package in (ops, stable_mint):
        folder = BUILT / package.__name__
        libraries = sorted(folder.glob("*.so"))
        assert [each.name for each in libraries] == ["_C.abi3.so", f"lib{folder.name}_ops.so"]
        assert [unstable_imports(each) for each in libraries] == [[], []]
        assert "libtorch_python" not in shell("ldd", libraries[0])


def test_the_check_of_imports_can_fail(aten_mint):
    assert unstable_imports(BUILT / "mint/libmint_ops.so")


def test_both_abis_give_the_same_values_and_stubs(stable_mint, aten_mint):
    calls = [(name, make()) for name, make in FUNCTIONAL.items() if has_values(name)]
    calls += [("rand", (99,)), ("randn", (99,)), ("randint", (7, (99,))), ("randperm", (999,))]
    for name, args in calls:
        results = []
        for package in (stable_mint, aten_mint):
            torch.manual_seed(0)
            results.append(function(package, name)(*args))
        assert_same(*results)
    ours, theirs = (
        (BUILT / name / "__init__.pyi").read_text().replace("_stable", "")
        for name in ("mint_stable", "mint")
    )
    assert ours == theirs


def test_a_hand_written_factory_and_its_derived_forms(ops):
    assert_same(ops.sensor((2,)), torch.tensor([3, 3], dtype=torch.int32))
    assert ops.sensor((1,), 5, "negated").item() == -5
    assert ops.sensor((2, 5), device="meta").shape == (2, 5)
    self = torch.empty(3, 2).t()
    assert ops.sensor_like(self).stride() == (1, 2)
    assert_same(ops.new_sensor(self, (1,)), torch.tensor([3.0]))
    assert ops.sensor((2, 3), 4, out=self) is self
    assert_same(self, torch.full((2, 3), 4.0))
    with pytest.raises(RuntimeError, match="the channel is no integer"):
        ops.sensor((1,), 0.5)
    with pytest.raises(NotImplementedError, match="use one of int32, float32"):
        ops.sensor((2,), dtype=torch.int8)


def test_ordinary_operators(ops):
    x = ops.ramp(4, 1.0)
    parts, total = ops.sizes([x[:1], x[2:]], x, name="four")
    assert ([each.tolist() for each in parts], total) == ([[2, 3]], 8)
    assert ops.bump_(x, 5) is x
    assert (ops.clear(x[1:], 2), x.tolist()) == (None, [5, 0, 0, 3])
    assert x._version == 2


def test_a_program_calls_the_cpp_functions(ops, tmp_path):
    source = HERE / "stable_caller.cpp"
    assert program_output([source], tmp_path, "own_stable", ["-Wall", "-Werror"]).splitlines() == [
        "Long 3 2",
        "Float 3 500",
        "Half 3 4",
        "Int 6 3",
        "Float 4 7",
        "1",
        "own_stable::ramp: Trying to create tensor with negative dimension -1: [-1]",
    ]
    assert unstable_imports(tmp_path / "program") == []


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("f(Tensor x, Scalar y) -> Tensor", "has no `Scalar` for an operator that is no factory"),
        ("f(Tensor x) -> Tensor\n  autogen: f.out\n  dispatch: {CPU: f}", "cannot be derived"),
    ],
)
def test_what_the_abi_cannot_express_is_refused_with_its_place(entry, message, tmp_path, capsys):
    (tmp_path / "r.yaml").write_text(f"- func: {entry}\n")
    command = ["generate", str(tmp_path / "r.yaml"), "--namespace=ops", "--list-outputs"]
    assert main(command) == 0
    assert main([*command, "--abi=stable"]) == 1
    assert re.search(rf"r.yaml:\d:\d+: error: .*{message}", capsys.readouterr().err)
