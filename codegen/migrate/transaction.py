"""Replaces several files, all of them or none.

Each new text is first written beside its file. A journal then names them all, and from that moment
the change counts as made: a run that is killed while it renames is finished by the next one.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..diagnostics import OpmintError

_JOURNAL = ".opmint-journal"


class Rewrite(NamedTuple):
    path: Path
    old: bytes
    new: bytes


def commit(rewrites: Sequence[Rewrite]) -> None:
    if not rewrites:
        return
    rewrites = [each._replace(path=each.path.resolve()) for each in rewrites]
    journal = rewrites[0].path.with_name(_JOURNAL)
    digests = {os.path.relpath(each.path, journal.parent): _digest(each.old) for each in rewrites}
    try:
        for path, _, new in rewrites:
            _stage(path, new)
        for path, old, _ in rewrites:
            if path.read_bytes() != old:
                raise _changed(path, "Run the command again.")
        _write(_staged(journal), json.dumps(digests).encode())
        _staged(journal).replace(journal)
        for path, _, _ in rewrites:
            _staged(path).replace(path)
    except BaseException:
        _undo(rewrites, journal)
        raise
    journal.unlink()


def _undo(rewrites: Sequence[Rewrite], journal: Path) -> None:
    if journal.exists():
        for path, old, _ in rewrites:
            if not _staged(path).exists():
                # Under another name, or a second failure would leave the old text as the new.
                _stage(path, old, ".old").replace(path)
        journal.unlink()
    for path in (journal, *(each.path for each in rewrites)):
        with suppress(OSError):
            _staged(path).unlink()


def journals(paths: Iterable[Path]) -> list[Path]:
    """Those that an interrupted run left beside any of these files."""
    folders = dict.fromkeys(path.parent for path in paths)
    return [folder / _JOURNAL for folder in folders if (folder / _JOURNAL).is_file()]


def sweep(paths: Iterable[Path]) -> None:
    """Removes what a run left that was killed before its change counted as made."""
    for folder in dict.fromkeys(path.parent for path in paths):
        for staged in folder.glob(f".opmint-{'[0-9a-f]' * 16}.[no][el][wd]"):
            staged.unlink(missing_ok=True)


def finish(journal: Path, paths: Iterable[Path]) -> None:
    """Touches no file but `paths`, whatever the journal says."""
    try:
        digests = {
            (journal.parent / name).resolve(): digest
            for name, digest in json.loads(journal.read_bytes()).items()
        }
    except ValueError, AttributeError:
        raise OpmintError(f"{journal}: error: opmint did not write this\n  Remove it.") from None
    allowed = {path.resolve() for path in paths}
    pending = [path for path in digests if _staged(path).is_file()]
    for path in pending:
        if path not in allowed:
            raise OpmintError(
                f"{journal}: error: an interrupted run also changes {path}\n"
                "  Run the command on the paths that it had then."
            )
        if _digest(path.read_bytes()) != digests[path]:
            raise _changed(path, f"Merge {_staged(path).name} into it, and remove that file.")
    for path in pending:
        _staged(path).replace(path)
    journal.unlink()


def _changed(path: Path, remedy: str) -> OpmintError:
    return OpmintError(f"{path}: error: the file has changed since it was read\n  {remedy}")


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _staged(path: Path, suffix: str = ".new") -> Path:
    # A digest, since the file's own name may be as long as a name can be.
    return path.with_name(f".opmint-{_digest(os.fsencode(path.name))[:16]}{suffix}")


def _stage(path: Path, data: bytes, suffix: str = ".new") -> Path:
    staged, status = _staged(path, suffix), path.stat()
    try:
        _write(staged, data)
    except OSError as error:
        raise OpmintError(f"{path}: error: cannot be replaced: {error.strerror}") from None
    with suppress(PermissionError):
        shutil.chown(staged, status.st_uid, status.st_gid)
    shutil.copystat(path, staged)
    os.utime(staged)
    return staged


def _write(path: Path, data: bytes) -> None:
    path.unlink(missing_ok=True)
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
