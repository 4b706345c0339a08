"""Times an operator under the stable ABI, beside the default ABI and `torch.library.custom_op`.

python benchmarks/stable.py
"""

from pathlib import Path

import torch
from timing import compare, heading, row, timer

import opmint

LIBRARY = Path(__file__).parents[1] / "native_functions.yaml"
SIZES = (8, 4096, 1_000_003, 2**25)
CALLS = {"ones": "f((n,))", "arange": "f(n)", "hann_window": "f(n)", "rand": "f((n,))"}


OPTIONS = "ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None"


def custom_op(name: str) -> object:
    """With the same schema, and torch's own function for its body."""
    function, kind = getattr(torch, name), "SymInt[]" if "(n,)" in CALLS[name] else "SymInt"
    schema = f"({kind} n, *, {OPTIONS}) -> Tensor"
    define = torch.library.custom_op(f"peer::{name}", mutates_args=(), schema=schema)
    return define(lambda n, **options: function(n, **options))


def main() -> None:
    packages = [
        opmint.load(LIBRARY, f"with_{abi}", abi=abi, only=list(CALLS), cuda="off")
        for abi in ("stable", "aten")
    ]
    heading("Microseconds", "Elements", "Stable ABI", "Default ABI", "`custom_op`")
    for name, call in CALLS.items():
        functions = [*(getattr(each, name) for each in packages), custom_op(name)]
        for n in SIZES:
            times = compare(*(timer(call, {"f": each, "n": n}, "cpu") for each in functions))
            row(name, f"{n:,}", *(f"{each * 1e6:,.1f}" for each in times))


if __name__ == "__main__":
    main()
