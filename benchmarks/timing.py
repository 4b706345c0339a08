"""Times calls beside each other."""

import statistics
import time
from collections.abc import Callable
from timeit import Timer

import torch

ROUNDS = 41
SECONDS_PER_ROUND = 0.002


def timer(statement: str, names: dict[str, object], device: str) -> Callable[[int], float]:
    """A function that gives the seconds for one call, as the mean of so many."""

    def clock() -> float:
        if device != "cpu":
            torch.accelerator.synchronize()
        return time.perf_counter()

    runs = Timer(statement, globals=names, timer=clock)
    return lambda calls: runs.timeit(calls) / calls


def compare(*timers: Callable[[int], float]) -> list[float]:
    """The median time of each. They take turns, so that all see the same machine."""
    counts = [max(1, round(SECONDS_PER_ROUND / min(each(1), each(3)))) for each in timers]
    rounds = [[each(n) for each, n in zip(timers, counts, strict=True)] for _ in range(ROUNDS)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
