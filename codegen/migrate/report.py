"""What a run tells: the sites as JSON, or the sites that need a person and a summary."""

import json
from collections import Counter
from collections.abc import Iterator

from ..diagnostics import Position, counted
from .sites import Finding, Outcome, Safety
from .sources import Source

Results = dict[Source, Outcome]


def _findings(results: Results) -> Iterator[tuple[Position, Finding]]:
    for source, outcome in results.items():
        for finding in outcome.findings:
            yield Position(source, finding.offset), finding


def as_json(results: Results) -> str:
    sites = (
        {
            "path": str(position.file.path),
            "line": position.line,
            "column": position.column,
            "rule": finding.rule,
            "safety": str(finding.safety),
            "message": finding.message,
        }
        for position, finding in _findings(results)
    )
    return '{"sites": [' + ",".join(f"\n  {json.dumps(site)}" for site in sites) + "\n]}"


def notices(results: Results) -> Iterator[str]:
    """The safe sites speak for themselves in the diff."""
    for position, (_, rule, safety, message) in _findings(results):
        if safety != Safety.SAFE:
            yield f"{position}: {safety!s}: [{rule}] {message}\n{position.excerpt()}"


def summary(results: Results, allowed: Safety, written: bool) -> Iterator[str]:
    counts = Counter((finding.rule, finding.safety) for _, finding in _findings(results))
    if not counts:
        yield "Nothing to migrate."
        return
    rules = sorted({rule for rule, _ in counts})
    totals = [sum(counts[rule, safety] for rule in rules) for safety in Safety]
    width = max(map(len, rules))
    yield "rule".ljust(width) + "".join(f"{safety!s:>8}" for safety in Safety)
    for rule in rules:
        yield rule.ljust(width) + "".join(f"{counts[rule, safety]:8}" for safety in Safety)
    files = sum(bool(outcome.replacements) for outcome in results.values())
    change = f"{counted(sum(totals[: allowed + 1]), 'site')} in {counted(files, 'file')}"
    if not files:
        yield "No file changes."
    else:
        yield f"Rewrote {change}." if written else f"--write would rewrite {change}."
    if allowed == Safety.SAFE and totals[Safety.UNSAFE]:
        yield f"--unsafe would rewrite {counted(totals[Safety.UNSAFE], 'more site')}."
