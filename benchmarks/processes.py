"""Times whole Python processes."""

import compileall
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import opmint


def prepare() -> None:
    # As pip does when it installs a package.
    compileall.compile_dir(Path(opmint.__file__).parent, quiet=1)
    # load_inline looks for ninja on the path.
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


def measure(*arguments: object, once: bool = False) -> tuple[float, float]:
    """Seconds, and the peak MiB of its largest process. A short run is the median of five."""
    results: list[tuple[float, float]] = []
    while len(results) < (1 if once or (results and results[0][0] > 5) else 5):
        start, command = time.perf_counter(), [sys.executable, *map(str, arguments)]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise subprocess.CalledProcessError(status, command)
        results.append((time.perf_counter() - start, usage.ru_maxrss / 1024))
    return statistics.median_low(results)
