"""Times opmint's commands as whole processes, beside torch's own way to build one function.

python benchmarks/commands.py
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

LIBRARY = Path(__file__).parents[1] / "native_functions.yaml"
ONE_OPERATOR = """\
- func: ramp(int n, *, ...) -> Tensor
  kernel: |
    for i in grid(n):
        out[i] = i * {factor}
"""
LOAD_INLINE = """\
from torch.utils.cpp_extension import load_inline
source = "at::Tensor ramp(int64_t n) { return at::arange(n); }"
load_inline("peer", source, functions="ramp", build_directory=".")
"""


def report(label: str, *arguments: object, runs: int = 1) -> None:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    print(f"| {label} | {statistics.median(times):.2f} |", flush=True)


def main() -> None:
    # load_inline looks for ninja on the path.
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    opmint = ("-m", "opmint")
    print("| Command | Seconds |\n| --- | --- |")
    report('`python -c "import jinja2, yaml"`', "-c", "import jinja2, yaml", runs=9)
    report("`check`, standard library", *opmint, "check", LIBRARY, runs=9)
    report("`generate`, standard library", *opmint, "generate", LIBRARY, runs=9)
    report("`build`, standard library, cold", *opmint, "build", LIBRARY, "--cuda=off")
    report("`build`, with nothing to do", *opmint, "build", LIBRARY, "--cuda=off", runs=9)
    for factor, label in ((2, "one operator, cold"), (3, "after an edit to its formula")):
        Path("one.yaml").write_text(ONE_OPERATOR.format(factor=factor))
        report(f"`build`, {label}", *opmint, "build", "one.yaml", "--namespace=one", "--cuda=off")
    report("torch's `load_inline` of one function", "-c", LOAD_INLINE)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main()
