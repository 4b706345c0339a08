"""Times calls beside each other."""

import statistics
import time
from collections.abc import Callable
from timeit import Timer

import torch

SECONDS_PER_ROUND = 0.001
# Slow calls get fewer rounds.
SECONDS, FEWEST_ROUNDS, MOST_ROUNDS = 0.1, 3, 21

# Gives the seconds for one call, as the mean of so many.
type Timed = Callable[[int], float]


def timer(statement: str, names: dict[str, object], device: str) -> Timed:
    def clock() -> float:
        if device != "cpu":
            torch.accelerator.synchronize()
        return time.perf_counter()

    runs = Timer(statement, globals=names, timer=clock)
    return lambda calls: runs.timeit(calls) / calls


def compare(*timers: Timed) -> list[float]:
    """The median time of each. They take turns, so that all see the same machine."""
    for each in timers:
        # The first call may compile or import.
        each(1)
    first = [each(1) for each in timers]
    warm = [
        each(3) if once < SECONDS / 10 else once for each, once in zip(timers, first, strict=True)
    ]
    counts = [max(1, round(SECONDS_PER_ROUND / each)) for each in warm]
    count = min(max(round(SECONDS / max(warm)), FEWEST_ROUNDS), MOST_ROUNDS)
    rounds = [[each(n) for each, n in zip(timers, counts, strict=True)] for _ in range(count)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def heading(*cells: object) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
