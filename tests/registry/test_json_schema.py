import json

import pytest
import yaml
from jsonschema import Draft7Validator

from opmint.cli import main
from opmint.diagnostics import InputError
from opmint.registry.load import load_registry
from tests.registry.test_pytorch import PYTORCH
from tests.support.packages import LIBRARY, ROOT

TEXT = (ROOT / "generated/registry.schema.json").read_text()
VALIDATOR = Draft7Validator(json.loads(TEXT))
REGISTRIES = [LIBRARY, PYTORCH, *ROOT.glob("examples/*/*.yaml"), *ROOT.glob("tests/*/*.yaml")]


def test_the_file_is_a_schema_and_up_to_date(capsys):
    Draft7Validator.check_schema(json.loads(TEXT))
    assert (main(["schema"]), capsys.readouterr().out) == (0, TEXT)


@pytest.mark.parametrize("path", REGISTRIES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_every_registry_is_valid(path):
    entries = yaml.load(path.read_bytes(), yaml.CSafeLoader)
    assert [each.message for each in VALIDATOR.iter_errors(entries)] == []


@pytest.mark.parametrize(
    "lines",
    [
        "kernal: pass",
        "dtypes: floats",
        "dtypes: [int32, floatint32]",
        "dtypes: []",
        "dispatch: {GPU: f}",
        "dispatch: f",
        "device_guard: 2",
        "tags: core, kore",
        "forward: g()\n  dtypes: all",
    ],
)
def test_the_loader_and_the_schema_refuse_the_same(lines, tmp_path):
    def written(more):
        kernel = "" if "dispatch" in more or "forward" in more else "dispatch: {CPU: f}"
        other = "- func: g(*, ...) -> Tensor\n  dispatch: {CPU: g}\n"
        text = f"{other}- func: f(*, ...) -> Tensor\n  {kernel}\n  {more}\n"
        (tmp_path / "r.yaml").write_text(text)
        return yaml.safe_load(text)

    assert VALIDATOR.is_valid(written(""))
    load_registry(tmp_path / "r.yaml")
    assert not VALIDATOR.is_valid(written(lines))
    with pytest.raises(InputError):
        load_registry(tmp_path / "r.yaml")
