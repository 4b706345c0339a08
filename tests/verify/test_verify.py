import re
from pathlib import Path

import pytest
import torch

from opmint.diagnostics import SourceFile
from opmint.generation import prepare
from opmint.registry.load import parse_registry
from opmint.verify.command import verify
from tests.support.packages import BUILT, LIBRARY, shell

HERE = Path(__file__).parent


def test_the_standard_library_passes(lib, device, capsys):
    job = prepare(LIBRARY, lib.__name__)
    assert verify(job, [torch.device(device)]) == 0
    printed = capsys.readouterr().out
    assert f"{job.registry.entries} entries passed" in printed


@pytest.fixture(scope="module")
def report():
    command = ["opmint", "verify", HERE / "wrong.yaml", "--source", HERE / "wrong.cpp"]
    return shell(*command, "--namespace=wrong", "--out", BUILT, "--cuda=off", ok=False)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        (
            "wrong_value",
            r"element \[17\] is 1.603\d+, but Python's evaluation has 1.602\d+; 2 of 40",
        ),
        ("wrong_dtype", "the result is torch.float32"),
        ("wrong_meta", r"the shape is \[4\], but the result on cpu has \[3\]"),
        ("wrong_spread", r"is at most \S+ in \d+% of 1000 calls"),
        ("wrong_together", "of the elements is at most"),
        ("wrong_mask", r"element \[0\] is 1.0"),
        ("bad_example", "no dtype accepts this example: a size is negative"),
    ],
)
def test_a_wrong_kernel_is_caught(report, name, message):
    assert re.search(rf"FAILED  {name}\n.*wrong.yaml:\d+:9: error: .*{message}", report)


def test_the_others_pass_or_are_named_as_unchecked(report):
    assert re.findall(r"^ok +(\w+)", report, re.MULTILINE) == [
        "right",
        "right_noise",
        "right_quotient",
    ]
    assert "a kernel for the device: untried\n3 entries passed on cpu, 7 failed" in report


@pytest.mark.parametrize(
    ("written", "count"),
    [
        ("\n    - ([2, 3], 'a b', 1)", 1),
        ("\n    - (2, 3), 'a b', x=1.0", 1),
        ("\n    - [[2, 3], 'a b', 1]", 1),
        ("\n    - \"([2, 3], 'a b')\"\n    - size=[2, 3], s='a b'", 2),
        (" [[[2, 3], 'a b'], [(2, 3), 'a b', 1]]", 2),
        (" ([2, 3], 'a b'), ([2, 3], 'a b', 1)", 2),
        (" ([2, 3], 'a b')", 1),
        (" |\n    ([2, 3], 'a b')\n    [2, 3], 'a b'", 2),
    ],
)
def test_examples_are_read_as_people_write_them(written, count):
    func = "- func: f(int[] size, str s, float x=1, *, ...) -> Tensor\n  dispatch: {CPU: f}"
    [operator] = parse_registry(SourceFile(Path(), f"{func}\n  examples:{written}\n")).operators
    assert operator.examples == ({"size": (2, 3), "s": "a b", "x": 1.0},) * count
