import os
import re
import subprocess
import sys
from pathlib import Path

from opmint.cli import main
from tests.support.packages import LIBRARY, ROOT

TESTS = Path(__file__).parents[1]
USER = """
from typing import assert_type

import by_hand
import language
import mint
import ordinary
import torch

x = mint.ones(2, 3, dtype=torch.int8, device="cpu", requires_grad=False)
assert_type(x, torch.Tensor)
mint.ones((2, 3), dtype=float, out=x)
mint.ones(x.shape, dtype=bool, device=0)
mint.new_zeros(x, 2, 3)
mint.full_like(x, 1j, memory_format=torch.channels_last)
mint.arange(5)
mint.arange(0, 1, step=0.1, out=x)
mint.hann_window(4, periodic=False)
by_hand.only_cpu(3, [1.0], more=None)
by_hand.int(dtype=int)
language.modes(2, other="up")
assert_type(ordinary.halves([x]), tuple[list[torch.Tensor], int])
mint.ones("3")  # wrong
mint.ones(2, dtype="float32")  # wrong
mint.eye(2, 3, 4)  # wrong
mint.linspace(0, 1, 2.5)  # wrong
mint.alibi_bias(2, 3, torch.float32)  # wrong
mint.missing(1)  # wrong
"""


def test_mypy_accepts_right_calls_and_finds_wrong_ones_with_nothing_built(tmp_path):
    registries = {
        "mint": LIBRARY,
        "language": TESTS / "kernel/language.yaml",
        "by_hand": TESTS / "emit/by_hand.yaml",
        "ordinary": TESTS / "emit/ordinary.yaml",
    }
    for namespace, registry in registries.items():
        assert (
            main(["generate", str(registry), "--out", str(tmp_path), "--namespace", namespace]) == 0
        )
    (tmp_path / "user.py").write_text(USER)
    # Most of the work is reading torch, which the check of the source has done too.
    cache = ROOT / ".mypy_cache"
    command = [sys.executable, "-m", "mypy", "--strict", "--cache-dir", cache, "user.py"]
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    report = subprocess.run(
        command, cwd=tmp_path, env=environment, capture_output=True, text=True
    ).stdout
    wrong = {
        f"user.py:{number}" for number, line in enumerate(USER.split("\n"), 1) if "# wrong" in line
    }
    assert set(re.findall(r"(?m)^(\S+:\d+): error", report)) == wrong, report
