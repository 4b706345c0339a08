"""Times the generated operators from Python, beside eager torch in the same process.

opmint build && PYTHONPATH=generated python benchmarks/operators.py
"""

import argparse
import math
import statistics
from collections.abc import Callable

import mint
import torch
from timing import compare, row, timer

SIZES = (8, 100, 4096, 2**15, 2**18, 1_000_003, 2**21, 2**25)
HEADLINE = ("ones", "arange", "linspace", "hann_window")

# Each is run with `lib` as mint and as torch, for a result of about `n` elements.
CASES = {
    "empty": "lib.empty(n{options})",
    "ones": "lib.ones(n{options})",
    "arange": "lib.arange(n{options})",
    "linspace": "lib.linspace(0, 1, n{options})",
    "hann_window": "lib.hann_window(n{options})",
    "zeros": "lib.zeros(n{options})",
    "full": "lib.full((n,), 2.5{options})",
    "ones_like": "lib.ones_like(x)",
    "ones, out=": "lib.ones(n, out=x)",
    "ones, torch.ops": "ops.ones.default((n,){options})",
    "arange, torch.ops": "ops.arange.default(n{options})",
    "arange, float32": "lib.arange(0, n / 2, 0.5{options})",
    "arange, int32": "lib.arange(n, dtype=torch.int32{options})",
    "linspace, float64": "lib.linspace(0, 1, n, dtype=torch.float64{options})",
    "linspace, bfloat16": "lib.linspace(0, 1, n, dtype=torch.bfloat16{options})",
    "linspace, float16": "lib.linspace(0, 1, n, dtype=torch.float16{options})",
    "linspace, int64": "lib.linspace(0, 1000, n, dtype=torch.int64{options})",
    "linspace, complex64": "lib.linspace(0, 1 + 2j, n{options})",
    "hann_window, float64": "lib.hann_window(n, dtype=torch.float64{options})",
    "eye": "lib.eye(side{options})",
    "tril_indices": "lib.tril_indices(side, side{options})",
    "triu_indices": "lib.triu_indices(side, side{options})",
    "logspace": "lib.logspace(0, 3, n{options})",
    "linspace, tensors": "lib.linspace(start, end, n{options})",
    "hamming_window": "lib.hamming_window(n{options})",
    "blackman_window": "lib.blackman_window(n{options})",
    "bartlett_window": "lib.bartlett_window(n{options})",
    "kaiser_window": "lib.kaiser_window(n{options})",
    "fft_fftfreq": "fftfreq(n{options})",
    "rand": "lib.rand(n{options})",
    "randn": "lib.randn(n{options})",
    "randn, float64": "lib.randn(n, dtype=torch.float64{options})",
    "randint": "lib.randint(1000, (n,){options})",
    "randperm": "lib.randperm(n{options})",
    "trunc_normal": "trunc_normal((n,){options})",
    "causal_mask": "causal_mask(side{options})",
    "alibi_bias": "alibi_bias(4, max(side // 2, 1){options})",
}


def eager_alibi_bias(heads: int, n: int, device: str | None = None) -> torch.Tensor:
    slopes = 2 ** (torch.arange(1, heads + 1, device=device) * (-8 / heads))
    positions = torch.arange(n, dtype=torch.float32, device=device)
    return -slopes[:, None, None] * (positions[:, None] - positions).abs()


def eager_trunc_normal(size: tuple[int], device: str | None = None) -> torch.Tensor:
    return torch.nn.init.trunc_normal_(torch.empty(size, device=device))


def eager_causal_mask(n: int, device: str | None = None) -> torch.Tensor:
    return torch.full((n, n), torch.finfo().min, device=device).triu_(1)


def prepared(case: str, lib: object, n: int, device: str) -> tuple[str, dict[str, object]]:
    """A statement and its globals."""
    names = {
        "lib": lib,
        "torch": torch,
        "ops": torch.ops.mint if lib is mint else torch.ops.aten,
        "alibi_bias": getattr(lib, "alibi_bias", eager_alibi_bias),
        "trunc_normal": getattr(lib, "trunc_normal", eager_trunc_normal),
        "causal_mask": getattr(lib, "causal_mask", eager_causal_mask),
        "fftfreq": getattr(lib, "fft_fftfreq", torch.fft.fftfreq),
        "start": torch.tensor(0.0),
        "end": torch.tensor(1.0),
        "n": n,
        "side": math.isqrt(n),
        "x": torch.zeros(n, device=device),
    }
    return CASES[case].format(options="" if device == "cpu" else f", device={device!r}"), names


def timed(case: str, lib: object, n: int, device: str) -> Callable[[int], float]:
    return timer(*prepared(case, lib, n, device), device)


def against_eager(cases: list[str], device: str, with_times: bool) -> None:
    row("Times faster than eager torch", *(f"{n:,}" for n in SIZES), "Geometric mean")
    row(*["---"] * (len(SIZES) + 2))
    ratios = {}
    for name in cases:
        times = [compare(*(timed(name, lib, n, device) for lib in (mint, torch))) for n in SIZES]
        ratios[name] = [theirs / ours for ours, theirs in times]
        cells = [
            f"{theirs / ours:.1f}" + f" ({ours * 1e6:.2f} µs)" * with_times
            for ours, theirs in times
        ]
        row(name, *cells, f"{statistics.geometric_mean(ratios[name]):.1f}")
    if ratios.keys() >= set(HEADLINE):
        mean = statistics.geometric_mean(ratio for name in HEADLINE for ratio in ratios[name])
        print(f"\nGeometric mean of {', '.join(HEADLINE)}: {mean:.2f}")


def against_fill(cases: list[str], device: str, n: int = 2**28) -> None:
    print()
    row(f"{n:,} elements", "GB/s", "Share of the speed of torch.ones")
    row(*["---"] * 3)
    for name in cases:
        ours, fill = compare(timed(name, mint, n, device), timed("ones", torch, n, device))
        speed = eval(*prepared(name, mint, n, device)).nbytes / ours
        row(name, f"{speed / 1e9:.0f}", f"{speed / (n * 4 / fill):.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"of: {'; '.join(CASES)}")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    parser.add_argument("--times", action="store_true", help="also show our time for one call")
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    cases = arguments.cases or list(CASES)
    capability = torch.backends.cpu.get_cpu_capability()
    print(f"torch {torch.__version__}, {capability}, {arguments.threads} threads\n")
    against_eager(cases, arguments.device, arguments.times)
    if arguments.device != "cpu":
        against_fill([name for name in cases if name != "empty"], arguments.device)


if __name__ == "__main__":
    main()
