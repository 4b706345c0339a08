"""Prints what `opmint migrate` knows of torch's C++ API, read from the installed torch.

python scripts/torch_api.py > codegen/migrate/cpp/torch_api.json
"""

import json
import re
from importlib.util import find_spec
from pathlib import Path

import yaml

from opmint.schema.options import OPTION_NAMES
from opmint.schema.parser import parse_schema

SITE = Path(find_spec("torchgen").origin).parent.parent
INCLUDE = SITE / "torch" / "include"
# The headers with functions that take a TensorOptions and are not generated from a schema.
BY_HAND = (
    "ATen/ops/from_blob.h",
    "ATen/ops/tensor.h",
    "torch/csrc/api/include/torch/fft.h",
    "torch/csrc/api/include/torch/nested.h",
)


def functions_with(word, paths):
    text = "".join(path.read_text() for path in paths)
    declared = re.findall(r"\bTensor(?:Base)?\s+(\w+)\(((?:[^()]|\([^()]*\))*)\)", text)
    return {name for name, parameters in declared if word in parameters}


def constants(header):
    return re.findall(r"constexpr \w+ (k\w+) =", (INCLUDE / header).read_text())


def methods():
    text = "".join((INCLUDE / f"ATen/core/Tensor{each}.h").read_text() for each in ("Base", "Body"))
    declared = re.findall(
        r"^  [\w:][\w:<>,&* ]*[ &*]([a-z]\w*)\((?:[^;{]|\{[\d,]*\})*\) const", text, re.MULTILINE
    )
    declared += re.findall(r"^  void ([a-z]\w*)\(\) \{", text, re.MULTILINE)
    return " ".join(sorted(set(declared)))


def describe():
    registry = SITE / "torchgen/packaged/ATen/native/native_functions.yaml"
    entries = yaml.load(registry.read_text(), yaml.CSafeLoader)
    allocators = sorted(INCLUDE.glob("ATen/**/EmptyTensor.h"))
    helpers = functions_with("TensorOptions", allocators) & functions_with(
        "pin_memory_opt", allocators
    )
    factories = []
    for entry in entries:
        schema = parse_schema(entry["func"])
        if not all(each and each.keyword_only for each in map(schema.argument, OPTION_NAMES)):
            continue
        kernels = set(entry.get("dispatch", {}).values()) or {schema.name}
        kernels |= {kernel.removesuffix("_symint") for kernel in kernels}
        pattern = re.compile(rf"{schema.name}_[a-z]+")
        factories.append(
            {
                "name": schema.name,
                "func": entry["func"],
                "method": entry.get("variants") == "method",
                "required": entry.get("cpp_no_default_args", []),
                "native": sorted(kernels),
                "detail": sorted(filter(pattern.fullmatch, helpers)),
            }
        )
    split = {name for each in factories for name in each["detail"]}
    packed = functions_with("TensorOptions", [*allocators, *(INCLUDE / each for each in BY_HAND)])
    return {
        "factories": factories,
        "unsplit": sorted(packed - split),
        "methods": methods(),
        "devices": constants("torch/headeronly/core/DeviceType.h"),
        "layouts": constants("torch/headeronly/core/Layout.h"),
    }


if __name__ == "__main__":
    api = describe()
    rows = ",\n".join(f"  {json.dumps(each)}" for each in api.pop("factories"))
    rest = ",\n".join(f' "{key}": {json.dumps(value)}' for key, value in api.items())
    print(f'{{\n "factories": [\n{rows}\n ],\n{rest}\n}}')
