"""Runs a job for each file, on every core, and shows progress when it takes long."""

import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence

from ..diagnostics import OpmintError
from .sites import Outcome

type Job = Callable[[], Outcome]

# Starting workers takes about as long as this, so a short run is better off without them.
_SECONDS_ALONE = 0.03
_SECONDS_UNSEEN = 2.0

# Workers are forked, and inherit the jobs with the trees that those refer to.
_jobs: Sequence[Job] = ()


def run_all(jobs: Sequence[Job]) -> list[Outcome]:
    outcomes = []
    on_terminal, shown = sys.stderr.isatty(), False
    next_report = time.monotonic() + _SECONDS_UNSEEN
    for outcome in _outcomes(jobs):
        outcomes.append(outcome)
        if time.monotonic() > next_report:
            line = f"{len(outcomes)} of {len(jobs)} files"
            print(line, end="\r" if on_terminal else "\n", file=sys.stderr, flush=True)
            next_report, shown = time.monotonic() + (0.1 if on_terminal else 5), True
    if shown and on_terminal:
        print("\x1b[K", end="", file=sys.stderr)
    return outcomes


def _outcomes(jobs: Sequence[Job]) -> Iterator[Outcome]:
    cores = os.process_cpu_count() or 1
    can_share = cores > 1 and hasattr(os, "fork")
    deadline = time.monotonic() + _SECONDS_ALONE
    for index, job in enumerate(jobs):
        if can_share and time.monotonic() > deadline and len(jobs) - index > 2:
            yield from _in_workers(jobs[index:], min(cores, len(jobs) - index))
            return
        yield job()


def _in_workers(jobs: Sequence[Job], count: int) -> Iterator[Outcome]:
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import get_context

    global _jobs
    _jobs = jobs
    pool = ProcessPoolExecutor(count, get_context("fork"), _follow_parent)
    try:
        yield from pool.map(_run, range(len(jobs)), chunksize=1 + len(jobs) // (count * 32))
    except BrokenProcessPool:
        raise OpmintError("opmint: error: a worker was killed; no file was changed") from None
    finally:
        pool.shutdown(cancel_futures=True)
        _jobs = ()


def _follow_parent() -> None:
    """Leaves Ctrl-C to the parent, and ends the worker if the parent is killed."""
    import signal
    from multiprocessing import parent_process
    from threading import Thread

    def wait() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=wait, daemon=True).start()


def _run(index: int) -> Outcome:
    return _jobs[index]()
