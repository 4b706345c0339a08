"""`opmint migrate`: from paths to a report and changed files."""

import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..diagnostics import OpmintError, describe
from ..emit.writer import is_generated
from . import report
from .diff import unified_diff
from .discovery import REGISTRY, find
from .edits import replace
from .sites import Outcome, Safety, Site, outcome_of
from .sources import PYTHON_SUFFIXES, Source, read
from .workers import run_all

# For each file that may have sites, what finds them.
type Plan = dict[Source, Callable[[], list[Site]]]


@dataclass(frozen=True)
class Request:
    paths: Sequence[Path]
    excluded: Sequence[str] = ()
    registries: Sequence[Path] = ()
    namespace: str = ""
    allowed: Safety = Safety.SAFE
    write: bool = False
    check: bool = False
    json: bool = False
    to_stable: bool = False


def migrate(request: Request) -> int:
    """Returns the exit status."""
    found = find(request.paths, request.excluded)
    errors = found.errors
    _finish_interrupted(found.sources, request.write)
    sources = _read_all(found.sources, errors)
    unread = set(found.sources).difference(source.path for source in sources)
    sources = [source for source in sources if not is_generated(source.text)]
    plan: Plan = {}
    # Each language's parser is loaded only if there is work for it.
    cpp = [source for source in sources if not source.is_python]
    is_whole = found.is_whole and all(path.suffix in PYTHON_SUFFIXES for path in unread)
    if request.to_stable:
        from .stable.plan import plan_stable

        plan |= plan_stable(cpp, is_whole)
    elif cpp:
        from .cpp.factories import load_factories
        from .cpp.plan import plan_cpp

        beside = [Path(REGISTRY)] if Path(REGISTRY).is_file() else []
        registries = request.registries or found.registries or beside
        factories = load_factories(registries, request.namespace, errors)
        plan |= plan_cpp(cpp, factories, request.allowed, is_whole)
    if python := [source for source in sources if source.is_python and not request.to_stable]:
        from .python.plan import plan_python

        plan |= plan_python(python)
    busy = [source for source in sources if source in plan]
    jobs = [partial(_outcome, source, plan[source], request.allowed) for source in busy]
    results = dict(zip(busy, run_all(jobs), strict=True))
    errors += (outcome.error for outcome in results.values() if outcome.error)
    changed = {source: outcome for source, outcome in results.items() if outcome.replacements}
    if request.write:
        _write(changed)
    _show(results, changed, errors, request)
    return int(bool(errors or (request.check and changed)))


def _finish_interrupted(paths: list[Path], may_write: bool) -> None:
    from .transaction import finish, journals, sweep

    for journal in journals(paths):
        if not may_write:
            raise OpmintError(
                f"{journal}: error: an earlier run was interrupted while it replaced files\n"
                "  Run the command with --write to finish it."
            )
        finish(journal, paths)
    if may_write:
        sweep(paths)


def _read_all(paths: list[Path], errors: list[str]) -> list[Source]:
    sources = []
    for path in paths:
        try:
            sources.append(read(path))
        except OpmintError as error:
            errors.append(str(error))
        except OSError as error:
            errors.append(describe(error))
    return sources


def _outcome(source: Source, find_sites: Callable[[], list[Site]], allowed: Safety) -> Outcome:
    try:
        return outcome_of(source, find_sites(), allowed)
    except RecursionError:
        remedy = "Split its deepest expression, or leave the file out with --exclude."
        return Outcome(error=str(source.error(0, "the code is nested too deeply", remedy)))
    except OpmintError as error:
        return Outcome(error=str(error))


def _write(changed: report.Results) -> None:
    from .transaction import Rewrite, commit

    commit(
        [
            Rewrite(
                source.path,
                source.encode(source.text),
                source.encode(replace(source.text, outcome.replacements)),
            )
            for source, outcome in changed.items()
        ]
    )


def _show(
    results: report.Results, changed: report.Results, errors: list[str], request: Request
) -> None:
    """Standard output has only what a program would read: the diff, or the JSON."""
    remarks = errors
    if request.json:
        print(report.as_json(results))
    else:
        wants_colour = sys.stdout.isatty() or bool(os.environ.get("FORCE_COLOR"))
        coloured = wants_colour and not os.environ.get("NO_COLOR")
        for source, outcome in changed.items():
            sys.stdout.buffer.write(unified_diff(source, outcome.replacements, coloured))
        totals = report.summary(results, request.allowed, request.write)
        listed = report.remaining(results) if request.to_stable else report.notices(results)
        remarks = [*listed, *errors, *totals]
    sys.stdout.flush()
    sys.stderr.write("".join(f"{remark}\n" for remark in remarks))
