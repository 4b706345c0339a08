"""Times the recipes and the random factories beside their eager calls, in one process.

opmint build && PYTHONPATH=generated python benchmarks/recipes.py [--chart docs/recipes.svg]

The chart needs matplotlib.
"""

import argparse
import statistics
from pathlib import Path

import mint
import recipes_eager
import torch
from timing import compare, row, timer

SIZES = ("Small", "Medium", "Large")
MEDIUM = {
    "rope_cache_llama3": (512, 64),
    "sinusoid_table": (77, 768),
    "timestep_embedding": (torch.linspace(0, 999, 16), 320),
    "sliding_window_bias": (200, 333, 64),
    "padding_mask": (torch.arange(64) * 37 % 300, 300),
    "t5_buckets": (128, 200),
    "mel_filterbank": (201, 80, 16000.0),
    "dft_matrix": (100,),
    "hadamard": (128,),
    "coordinate_grid": (96, 130),
    "smooth_one_hot": (torch.arange(128) * 31 % 100, 100),
    "tukey_window": (20001,),
}
RANDOM = {"rand": (), "randn": (), "randint": (1000,)}
DTYPES = {"padding_mask": torch.bool, "t5_buckets": torch.int64, "dft_matrix": torch.complex64}


def ratio(ours: object, theirs: object, args: tuple, **options: object) -> tuple[float, float]:
    """How many times faster, and our seconds."""
    device = str(options["device"])
    args = tuple(each.to(device) if torch.is_tensor(each) else each for each in args)
    names = ({"f": f, "args": args, "options": options} for f in (ours, theirs))
    times = compare(*(timer("f(*args, **options)", each, device) for each in names))
    return times[1] / times[0], times[0]


def measure(name: str, device: str) -> list[tuple[float, float]]:
    if name in RANDOM:
        cases = [(*RANDOM[name], (n,)) for n in (8, 2**14, 2**21)]
        return [
            ratio(getattr(mint, name), getattr(torch, name), each, device=device) for each in cases
        ]
    cases = [recipes_eager.SMALL[name][0], MEDIUM[name], recipes_eager.LARGE[name]]
    functions = getattr(mint, name), getattr(recipes_eager, name)
    dtype = DTYPES.get(name, torch.float32)
    return [ratio(*functions, each, dtype=dtype, device=device) for each in cases]


def draw(ratios: dict[str, list[float]], path: Path) -> None:
    import matplotlib.pyplot as plt

    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "opmint"})
    figure, axes = plt.subplots(figsize=(7.5, 0.42 * len(ratios) + 1), layout="constrained")
    for column, (size, colour) in enumerate(
        zip(SIZES, ("#9ecae1", "#4292c6", "#08306b"), strict=True)
    ):
        places = [place + 0.28 * (column - 1) for place in range(len(ratios))]
        found = [each[column] for each in ratios.values()]
        bars = axes.barh(places, [each - 1 for each in found], 0.26, 1, label=size, color=colour)
        axes.bar_label(bars, [f"{each:.1f}" for each in found], padding=2, fontsize=7)
    axes.set(
        xscale="log", xlabel="Times faster than the eager calls", ylim=(len(ratios) - 0.4, -0.6)
    )
    axes.set_xticks([1, 2, 5, 10, 20, 50], ["1", "2", "5", "10", "20", "50"])
    axes.set_yticks(range(len(ratios)), list(ratios))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(title="Arguments", loc="lower right", frameon=False)
    figure.savefig(path, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", default=[*MEDIUM, *RANDOM])
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    parser.add_argument("--chart", type=Path)
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    row("Times faster, and our µs", *SIZES)
    row(*["---"] * 4)
    ratios = {}
    for name in arguments.names:
        results = measure(name, arguments.device)
        ratios[name] = [each for each, _ in results]
        row(name, *(f"{each:.1f} ({seconds * 1e6:,.1f})" for each, seconds in results))
    if recipes := [ratios[name] for name in MEDIUM if name in ratios]:
        means = [statistics.geometric_mean(column) for column in zip(*recipes, strict=True)]
        row("Geometric mean of the recipes", *(f"{each:.1f}" for each in means))
        print(f"\nSmall and large together: {statistics.geometric_mean(means[::2]):.1f}")
    if arguments.chart:
        draw(ratios, arguments.chart)


if __name__ == "__main__":
    main()
