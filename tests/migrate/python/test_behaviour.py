"""Migrated code is run, beside the original."""

import random
import warnings
from itertools import product
from pathlib import Path

import pytest
import torch

from tests.support.fuzzing import seeds
from tests.support.migration import marked, migrated, reported

PROGRAM = Path(__file__).with_name("program.txt").read_text()

VALUES = "0 1 True 2 -1 127 300 2049 70000 16777217 0.5 -0.0 0.1 1.5 1e-7 1e6 float('inf')".split()
DTYPES = "bool uint8 int8 int32 int64 float16 bfloat16 float32 float64 complex64".split()
RARE_DTYPES = """
    uint16 uint64 complex32 float8_e4m3fn float8_e5m2 float8_e4m3fnuz float8_e5m2fnuz
    float8_e8m0fnu""".split()


@pytest.fixture(autouse=True)
def _default_dtype():
    yield
    torch.set_default_dtype(torch.float32)


def test_a_program_prints_the_same(tmp_path, capsys):
    new, sites = migrated(tmp_path, "program.py", PROGRAM)
    assert reported(sites) == marked({"program.py": PROGRAM.encode()})
    outputs = []
    for text in (PROGRAM, new):
        exec(text, {})
        outputs.append(capsys.readouterr().out.splitlines())
    assert outputs[1] == outputs[0]


def test_unsafe_rewrites_leave_only_manual_sites(tmp_path):
    migrated(tmp_path, "program.py", PROGRAM, "--unsafe")
    new, sites = migrated(tmp_path, "program.py", (tmp_path / "program.py").read_text())
    assert {site["safety"] for site in sites} == {"manual"}
    exec(new.replace("variables(None)", "variables(x)"), {})


def random_expression(random):
    value, other, dtype = random.choice(VALUES), random.choice(VALUES), random.choice(DTYPES)
    count = random.choice(["3", "130", "300", "2050", "-2, 3", "9, 0, -2", "2.5", "n"])
    legacy = random.choice(["Float", "Double", "Half", "Long", "Byte", "Bool", ""])
    text = random.choice(
        [
            f"torch.full((2,), {value})",
            f"torch.full((2,), {value}, dtype=torch.{dtype})",
            f"torch.full_like(like.{dtype}, {value})",
            f"torch.tensor([{value}, {other}])",
            f"torch.tensor([{value}], dtype=torch.{dtype})",
            f"torch.scalar_tensor({value})",
            f"like.{dtype}.new_tensor([{value}])",
            f"like.{dtype}.new(2).zero_().fill_({value})",
            f"torch.{legacy}Tensor([{value}, {other}])",
            f"torch.{legacy}Tensor(2).fill_({value})",
            f"torch.arange({count})",
            f"torch.arange({count}, dtype=torch.{dtype})",
            "torch.eye(2)",
            "torch.tril_indices(300, 1)",
            "torch.linspace(0, 1, 7)",
        ]
    )
    for _ in range(random.choice([1, 1, 2])):
        dtype = random.choice(DTYPES)
        text += random.choice([f".to(torch.{dtype})"] * 3 + [f".type_as(like.{dtype})", ".cpu()"])
    return text


def outcome(code, names):
    try:
        tensor = eval(code, names)
    except RuntimeError, OverflowError, ValueError, TypeError:
        return None
    return tensor.dtype, tensor.shape, repr(tensor.tolist())


@pytest.mark.parametrize("seed", seeds(1))
def test_safe_rewrites_of_random_expressions_give_the_same_values(seed, tmp_path):
    generator = random.Random(seed)
    assert_same_values(tmp_path, [random_expression(generator) for _ in range(1500)], 500)


def test_safe_casts_to_and_from_rare_dtypes_give_the_same_values(tmp_path):
    calls = "zeros(2 ones(2 eye(2 arange(3 full((1,),0 full((1,),100 tensor([1] tensor([0.75]"
    forms = ("torch.{}).to(torch.{})", "torch.{}, dtype=torch.{}).float()")
    triples = product(forms, calls.split(), RARE_DTYPES)
    assert_same_values(tmp_path, [form.format(*rest) for form, *rest in triples], 50)


def assert_same_values(tmp_path, old, least_changed):
    new = migrated(tmp_path, "a.py", "\n".join(["import torch", "n = 3", *old]))[0].splitlines()[2:]
    changed = [(a, b) for a, b in zip(old, new, strict=True) if a != b]
    assert len(changed) > least_changed
    like = type("Like", (), {name: torch.ones(2, dtype=getattr(torch, name)) for name in DTYPES})
    names = {"torch": torch, "like": like, "n": 3}
    for default in (torch.float32, torch.float64):
        torch.set_default_dtype(default)
        with warnings.catch_warnings(action="ignore"):
            outcomes = [(b, outcome(a, names), outcome(b, names)) for a, b in changed]
        assert [each for each in outcomes if each[1] and each[1] != each[2]] == []
