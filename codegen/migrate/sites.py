"""The places that a rule has something to say about, and what comes of them in one file."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from .edits import Edit, Edits, Replacement, Span
from .sources import Source


class Safety(IntEnum):
    SAFE = 0
    UNSAFE = 1
    MANUAL = 2

    def __str__(self) -> str:
        return self.name.lower()


class Verdict(NamedTuple):
    """How far a rewrite can be trusted. Of several, `max` gives the one that counts."""

    safety: Safety = Safety.SAFE
    reason: str = ""


SAFE = Verdict()


def unsafe(reason: str) -> Verdict:
    return Verdict(Safety.UNSAFE, reason)


class Manual(Exception):
    """Ends the analysis of a site. Its text gives the reason and what to do."""


# How the message of a site begins that is unsafe only because others are not translated.
WAITING = "It compiles only once the rest is translated"
TOO_DEEP = "The expression is nested too deeply to follow. Split it up."


@dataclass(frozen=True)
class Site:
    span: Span
    rule: str
    safety: Safety
    message: str
    edits: tuple[Edit, ...] = ()


class Finding(NamedTuple):
    """A site as it is reported."""

    offset: int
    rule: str
    safety: Safety
    message: str


class Outcome(NamedTuple):
    findings: tuple[Finding, ...] = ()
    replacements: tuple[Replacement, ...] = ()
    # Why the file could not be migrated, as it is shown.
    error: str = ""


def edits_of(sites: Iterable[Site], allowed: Safety) -> list[Edit]:
    return [edit for site in sites if site.safety <= allowed for edit in site.edits]


def outcome_of(source: Source, sites: list[Site], allowed: Safety) -> Outcome:
    findings = (Finding(site.span.start, site.rule, site.safety, site.message) for site in sites)
    replacements = Edits(edits_of(sites, allowed)).replacements(source.text)
    return Outcome(tuple(sorted(findings)), tuple(replacements))
