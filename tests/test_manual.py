"""The manual's examples run, and its links lead somewhere. Builds and migrations have their own."""

import json
import math
import re
import textwrap
import zipfile
from contextlib import chdir

import pytest
import torch

from opmint.cli import main
from opmint.registry.project import load_project
from tests.support.manual import PAGES, examples, page
from tests.support.packages import BUILT, build, program_output, shell

PROGRAM = """\
#include <ATen/ops/zeros.h>
#include <iostream>
#include "mint/ops.h"
#include "mint/tensor_meta.h"

int main() {{
  at::Tensor x = at::zeros({{2}}), out = at::zeros({{0}}), bytes = at::zeros({{24}}, at::kByte);
  const std::vector<int64_t> sizes = {{2, 3}};
  {}
  std::cout << out.sum().item<float>() << weight.sizes();
}}
"""


@pytest.mark.parametrize("name", PAGES)
def test_links(name):
    for target, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page(name)):
        path = PAGES[name].parent / target if target else PAGES[name]
        assert path.exists(), target
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", path.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w-]", "", x.lower().replace(" ", "-")) for x in titles]


def test_the_usage_has_every_option_and_no_other(capsys):
    shown = {}
    for command in ("check", "generate", "build", "verify", "migrate"):
        with pytest.raises(SystemExit):
            main([command, "--help"])
        shown[command] = set(re.findall(r"(?m)^  (--[\w-]+)", capsys.readouterr().out))
    assert shown.pop("migrate") == set(re.findall(r"(?m)^\| `(--[\w-]+)", page("migration")))
    assert set().union(*shown.values()) == set(re.findall(r"--[\w-]+", examples("building", "")[0]))


def test_the_entries_build_and_run():
    _, ramp, *_, sensor = examples("registry", "yaml")
    kernel = textwrap.indent(examples("kernel-language", "python")[0], "    ")
    alibi = f"- func: alibi(int heads, int n, *, ...) -> Tensor\n  kernel: |\n{kernel}"
    registry, source = BUILT / "manual.yaml", BUILT / "manual.cpp"
    BUILT.mkdir(parents=True, exist_ok=True)
    registry.write_text(ramp + sensor + alibi + examples("verifying", "yaml")[0])
    source.write_text(examples("registry", "cpp")[0])
    ops = build(registry, "my_ops", sources=(source,), cuda=False)
    assert ops.ramp([1, 3], 0.5, flip=True).tolist() == [[1, 0.5, 0]]
    assert ops.ramp(3, slope=0.5).tolist() == [0, 0.5, 1]
    assert ops.from_sensor(2).tolist() == [21.5, 21.5]
    assert ops.from_sensor(2, device="meta").shape == (2,)
    assert ops.alibi(8, 3)[0, 0].tolist() == [0, -0.5, -1]


def test_the_other_files_are_accepted(tmp_path):
    (tmp_path / "ops").mkdir()
    (tmp_path / "ops/native_functions.yaml").write_text(examples("other-operators", "yaml")[0])
    (tmp_path / "pyproject.toml").write_text(examples("building", "toml")[0])
    with chdir(tmp_path):
        assert main(["check"]) == 0
        assert load_project(None).namespace == "my_ops"


def test_the_error_is_what_the_command_prints(tmp_path):
    [error] = examples("registry", "")
    entry = error.splitlines()[1].strip() + "\n  dispatch: {CPU: f}\n"
    (tmp_path / "native_functions.yaml").write_text(entry)
    assert shell("opmint", "check", cwd=tmp_path, ok=False).startswith(error)


def test_the_calls_from_python(aten_mint, tmp_path):
    model = torch.nn.Sequential()
    model.add_module("linear", torch.nn.Linear(2, 3))
    torch.export.save(torch.export.export(model, (torch.ones(2),)), tmp_path / "model.pt2")
    names = {"mint": aten_mint, "buffer": torch.empty(0), "x": torch.ones(1)}
    names |= {"json": json, "zipfile": zipfile}
    with chdir(tmp_path):
        exec(examples("operators", "python")[0] + examples("saved-tensors", "python")[0], names)
    assert math.isclose(names["buffer"].sum(), 4.5, rel_tol=1e-6)
    assert torch.equal(names["weight"], model.linear.weight)


def test_the_calls_from_cpp(aten_mint, tmp_path):
    calls = examples("operators", "cpp")[0] + examples("saved-tensors", "cpp")[0]
    (tmp_path / "main.cpp").write_text(PROGRAM.format(calls))
    assert program_output([tmp_path / "main.cpp"], tmp_path, "mint", []) == "6[2, 3]"
