"""What a run tells: the sites as JSON, or the sites that need a person and a summary."""

import json
from collections import Counter
from collections.abc import Iterator

from ..diagnostics import Position, counted
from .sites import WAITING, Finding, Outcome, Safety
from .sources import Source

type Results = dict[Source, Outcome]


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


def remaining(results: Results) -> Iterator[str]:
    """File by file, what a person must do. Sites that only wait for that are not listed."""
    for source, outcome in results.items():
        found = [each for each in outcome.findings if each.safety != Safety.SAFE]
        lines: dict[tuple[Safety, str, str], list[int]] = {}
        for offset, rule, safety, message in found:
            if not message.startswith(WAITING):
                lines.setdefault((safety, rule, message), []).append(offset)
        for (safety, rule, message), (first, *others) in lines.items():
            numbers = dict.fromkeys(str(Position(source, each).line) for each in others)
            also = f" Also on {'lines' if len(numbers) > 1 else 'line'} {', '.join(numbers)}."
            position = Position(source, first)
            yield f"{position}: {safety!s}: [{rule}] {message}{also * bool(others)}"
            yield position.excerpt()
        if by_hand := sum(each.safety == Safety.MANUAL for each in found):
            yield f"{source.path}: {counted(by_hand, 'site')} to translate by hand\n"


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
