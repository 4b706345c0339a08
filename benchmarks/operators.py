"""Times every operator of the library beside its peers, in one process.

opmint build && PYTHONPATH=generated python benchmarks/operators.py

The usual call is from Python, in the operator's usual dtype, with all threads. Each other column
changes one thing, or the peer, and is a geometric mean over the sizes.
"""

import argparse
import functools
from collections import defaultdict
from collections.abc import Iterator
from statistics import geometric_mean

import mint
import numpy as np
import recipes_eager
import torch
from cases import OF_TORCH, RECIPES, Case, variables
from from_cpp import Program
from timing import Timed, compare, heading, row, timer

SIZES = (8, 101, 4096, 2**16, 1_000_003, 2**25)
USUAL, THREAD, FILL, COMPILED = "Usual", "1 thread", "Plain fill", "torch.compile"
DTYPES = {"float32": torch.float32, "bfloat16": torch.bfloat16, "int64": torch.int64}
BESIDE_EAGER = (USUAL, *DTYPES, THREAD, "torch.ops", "out=", "C++")
COLUMNS = (*BESIDE_EAGER, COMPILED, "NumPy", FILL)
# Below this, a case is slower by more than the noise.
SLOWER = 0.9


def eager_function(name: str) -> object:
    if name.startswith("fft_"):
        return getattr(torch.fft, name.removeprefix("fft_"))
    owners = (recipes_eager, torch, torch.Tensor)
    return next(getattr(each, name) for each in owners if hasattr(each, name))


@functools.cache
def compiled_function(case: Case) -> object:
    torch.compiler.reset()
    eager = eager_function(case.name)
    return torch.compile(lambda *args, **options: eager(*args, **options))


def pairs(
    case: Case, n: int, device: str, columns: list[str], program: Program | None
) -> Iterator[tuple[str, Timed, Timed]]:
    """For each column that applies, our call and the peer's."""
    names, usual = variables(n, device), case.dtypes[0]
    args = eval(f"({case.arguments.replace('/', '//')},)", names)
    ours, eager = getattr(mint, case.name), eager_function(case.name)
    result = ours(*args, dtype=usual, device=device)

    def call(function: object, **options: object) -> Timed:
        if device != "cpu" and "out" not in options:
            options["device"] = torch.device(device)
        given = {f"arg{place}": each for place, each in enumerate(args)}
        listed = ", ".join([*given, *(f"{name}={name}" for name in options)])
        return timer(f"f({listed})", {"f": function, **given, **options}, device)

    for column in columns:
        dtype = DTYPES.get(column, usual)
        if column in (USUAL, THREAD) or (column in DTYPES and dtype in case.dtypes[1:]):
            yield column, call(ours, dtype=dtype), call(eager, dtype=dtype)
        elif column == COMPILED:
            yield column, call(ours, dtype=usual), call(compiled_function(case), dtype=usual)
        elif column == FILL and "empty" not in case.name:
            sizes = {"f": mint.ones, "n": result.shape, "dtype": usual, "device": result.device}
            yield (
                column,
                call(ours, dtype=usual),
                timer("f(n, dtype=dtype, device=device)", sizes, device),
            )
        elif column == "NumPy" and case.numpy and device == "cpu":
            own = {
                "np": np,
                "rng": np.random.default_rng(),
                "a": names["x"].numpy(),
                "t": result.numpy().dtype,
            }
            yield column, call(ours, dtype=usual), timer(case.numpy, names | own, device)
        elif case not in OF_TORCH:
            continue
        elif column == "torch.ops":
            yield (
                column,
                *(
                    call(getattr(each, case.name), dtype=usual)
                    for each in (torch.ops.mint, torch.ops.aten)
                ),
            )
        elif column == "out=" and takes_out(eager, args, result):
            yield column, call(ours, out=result), call(eager, out=result)
        elif column == "C++" and program:
            yield column, program.timer(case, "mint", n), program.timer(case, "at", n)


def takes_out(eager: object, args: tuple, result: torch.Tensor) -> bool:
    try:
        eager(*args, out=result)
    except TypeError, RuntimeError:
        return False
    return True


def measure(
    case: Case, sizes: list[int], device: str, columns: list[str], program: Program | None
) -> dict[str, list[float]]:
    """In each column, how many times faster we are at each size."""
    ratios, threads = defaultdict(list), torch.get_num_threads()
    for n in sizes:
        for column, *timers in pairs(case, n, device, columns, program):
            torch.set_num_threads(1 if column == THREAD else threads)
            ours, theirs = compare(*timers)
            ratios[column].append(theirs / ours)
    torch.set_num_threads(threads)
    return ratios


def mean(ratios: list[float]) -> str:
    return f"{geometric_mean(ratios):.1f}" if ratios else ""


def summarise(
    results: dict[Case, dict[str, list[float]]], sizes: list[int], others: list[str]
) -> None:
    for label, group in (("torch's factories", OF_TORCH), ("recipes", RECIPES), ("all", results)):
        if found := [results[case] for case in group if case in results]:
            by_size = (mean(each) for each in zip(*(each[USUAL] for each in found), strict=True))
            means = (mean([x for each in found for x in each[column]]) for column in others)
            row(f"**Geometric mean, {label}**", *by_size, *means)
    beside = [
        (ratio, case.label, column, n)
        for case, ratios in results.items()
        for column in BESIDE_EAGER
        for n, ratio in zip(sizes, ratios[column], strict=False)
    ]
    print(f"\nAll {len(beside):,} comparisons with eager torch: {mean([x for x, *_ in beside])}")
    for ratio, label, column, n in sorted(beside):
        if ratio < SLOWER:
            print(f"Slower: {label}; {column}; {n:,} elements: {ratio:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="OPERATOR")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--sizes", nargs="+", type=int)
    parser.add_argument("--columns", nargs="*", choices=COLUMNS[1:], default=COLUMNS[1:])
    parser.add_argument("--each", action="store_true", help="also print each column at each size")
    arguments = parser.parse_args()
    device, others = arguments.device, list(arguments.columns)
    sizes = arguments.sizes or [*SIZES, *[2**28] * (device != "cpu")]
    cases = [each for each in OF_TORCH + RECIPES if each.name in (arguments.names or [each.name])]
    program = Program(OF_TORCH) if "C++" in others and device == "cpu" else None
    capability = torch.backends.cpu.get_cpu_capability()
    print(f"torch {torch.__version__}, {capability}, {torch.get_num_threads()} threads")
    heading("Times faster", *(f"{n:,}" for n in sizes), *others)
    results = {}
    for case in cases:
        ratios = results[case] = measure(case, sizes, device, [USUAL, *others], program)
        usual = (f"{each:.1f}" for each in ratios[USUAL])
        row(case.label, *usual, *(mean(ratios[column]) for column in others))
        for column in filter(ratios.get, others if arguments.each else ()):
            row(f"    {column}", *(f"{each:.2f}" for each in ratios[column]))
    summarise(results, sizes, others)


if __name__ == "__main__":
    main()
