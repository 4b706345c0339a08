"""Times opmint's commands as whole processes, each beside its peer.

python benchmarks/commands.py [--large]

`--large` also compiles a registry of 1,000 operators, which takes some minutes.
"""

import os
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from processes import measure, prepare

LIBRARY = Path(__file__).parents[1] / "native_functions.yaml"
PYTORCH = Path(find_spec("torchgen").origin).parent / "packaged/ATen/native/native_functions.yaml"
OPERATOR = """\
- func: ramp{index}(int n, float slope=1.0, *, ...) -> Tensor
  kernel: |
    for i in grid(n):
        out[i] = i * slope + {offset}
"""
LOAD_INLINE = """\
from torch.utils.cpp_extension import load_inline
source = "at::Tensor ramp(int64_t n) {{ return at::arange(n) + {offset}; }}"
load_inline("peer", source, functions="ramp", build_directory=".")
"""
TORCHGEN = f"""\
from torchgen.gen import parse_native_yaml
parse_native_yaml({str(PYTORCH)!r}, {str(PYTORCH.with_name("tags.yaml"))!r})
"""
LOAD = "import opmint; opmint.load('1.yaml', 'one', cuda='off')"
OPMINT = ("-m", "opmint")


def row(label: str, ours: tuple[float, float], peer: str = "", theirs: float = 0) -> None:
    beside = f"{peer} | {theirs:.2f} | {theirs / ours[0]:.1f}" if peer else " | | "
    print(f"| {label} | {ours[0]:.2f} | {ours[1]:.0f} | {beside} |", flush=True)


def registry(count: int, offset: int = 1) -> str:
    """The first operator's formula has the offset."""
    entries = (OPERATOR.format(index=each, offset=1 if each else offset) for each in range(count))
    Path(f"{count}.yaml").write_text("".join(entries))
    return f"{count}.yaml"


def build(count: int, offset: int = 1, once: bool = True) -> tuple[float, float]:
    arguments = ("build", registry(count, offset) if once else f"{count}.yaml", "--cuda=off")
    return measure(*OPMINT, *arguments, f"--namespace=ops{count}", once=once)


def main() -> None:
    print("| Command | Seconds | MiB | Peer | Seconds | Times faster |\n" + "| --- " * 6 + "|")
    ours, theirs = measure(*OPMINT, "check", PYTORCH), measure("-c", TORCHGEN)[0]
    row("`check`, PyTorch's registry", ours, "torchgen's parse", theirs)
    for offset, label in ((1, "cold"), (2, "after an edit to a formula")):
        theirs = measure("-c", LOAD_INLINE.format(offset=offset), once=True)[0]
        row(f"`build`, 1 operator, {label}", build(1, offset), "`load_inline`", theirs)
        row(f"`load`, 1 operator, {label}", measure("-c", LOAD, once=True), "`load_inline`", theirs)
    theirs = measure("-c", LOAD_INLINE.format(offset=2))[0]
    row("`load`, from the cache", measure("-c", LOAD), "`load_inline`", theirs)
    imports = ("`import jinja2, yaml`", measure("-c", "import jinja2, yaml")[0])
    row("`build`, with nothing to do", build(1, once=False), *imports)
    row("`build`, 5 operators, cold", build(5))
    row(
        "`build`, the standard library, cold",
        measure(*OPMINT, "build", LIBRARY, "--cuda=off", once=True),
    )
    for count in (10, 100, 1000):
        generate = ("generate", registry(count), f"--namespace=ops{count}")
        row(f"`generate`, {count:,} operators", measure(*OPMINT, *generate))
    if "--large" in sys.argv:
        row("`build`, 1,000 operators, cold", build(1000))
        row("`build`, 1,000 operators, after an edit", build(1000, 2))
        row("`build`, 1,000 operators, nothing to do", build(1000, once=False))


if __name__ == "__main__":
    prepare()
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        os.environ["OPMINT_CACHE_DIR"] = f"{directory}/cache"
        main()
