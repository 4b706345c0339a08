"""Times the recipes beside their eager calls and `torch.compile` of those, in one process.

opmint build && PYTHONPATH=generated python benchmarks/recipes.py [--chart docs/recipes.svg]

The chart needs matplotlib.
"""

import argparse
from pathlib import Path
from statistics import geometric_mean

import mint
import more_recipes_eager
import recipes_eager
import torch
from timing import compare, heading, row, timer

import opmint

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
ARGUMENTS = {
    name: (recipes_eager.SMALL[name][0], medium, recipes_eager.LARGE[name])
    for name, medium in MEDIUM.items()
}


def measure(ours: object, eager: object, args: tuple, device: str, compiles: bool) -> list[float]:
    """Our speed over that of the eager calls, and of those compiled for these sizes."""
    args = tuple(each.to(device) if torch.is_tensor(each) else each for each in args)
    options = {"dtype": ours(*args, device=device).dtype, "device": torch.device(device)}
    torch.compiler.reset()
    functions = [ours, eager, *[torch.compile(eager, dynamic=False)] * compiles]
    names = ({"f": each, "args": args, "options": options} for each in functions)
    seconds, *others = compare(*(timer("f(*args, **options)", each, device) for each in names))
    return [each / seconds for each in others]


def table(
    title: str, ours: object, eager: object, cases: dict, device: str, compiles: bool
) -> dict[str, list[float]]:
    """Prints both ratios at each size, and returns those beside the eager calls."""
    heading(
        title,
        *(f"{size}, {peer}" for peer in ("eager", "compiled")[: 1 + compiles] for size in SIZES),
    )
    rows = {}
    for name, arguments in cases.items():
        functions = getattr(ours, name), getattr(eager, name)
        by_size = (measure(*functions, args, device, compiles) for args in arguments)
        rows[name] = [each for by_peer in zip(*by_size, strict=True) for each in by_peer]
        row(name, *(f"{each:.1f}" for each in rows[name]))
    means = [geometric_mean(column) for column in zip(*rows.values(), strict=True)]
    row("**Geometric mean**", *(f"{each:.1f}" for each in means))
    both = (f"{geometric_mean(pair):.1f}" for pair in zip(means[::3], means[2::3], strict=True))
    print(f"\nSmall and large together: {', '.join(both)}")
    return {name: ratios[:3] for name, ratios in rows.items()}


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
    parser.add_argument("names", nargs="*")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--eager-only", action="store_true", help="leave out torch.compile")
    parser.add_argument("--chart", type=Path)
    arguments = parser.parse_args()
    device, ratios = arguments.device, {}
    registry = Path(__file__).with_name("more_recipes.yaml")
    more = opmint.load(registry, "more", cuda="off" if device == "cpu" else "on")
    for title, ours, eager, known in (
        ("In the library", mint, recipes_eager, ARGUMENTS),
        ("Outside it", more, more_recipes_eager, more_recipes_eager.ARGUMENTS),
    ):
        if cases := {name: known[name] for name in arguments.names or known if name in known}:
            ratios |= table(title, ours, eager, cases, device, not arguments.eager_only)
    if arguments.chart:
        draw(ratios, arguments.chart)


if __name__ == "__main__":
    main()
