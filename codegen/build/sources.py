"""The hand-written sources of a package, and the project's headers that they include."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..diagnostics import OpmintError

SOURCE_SUFFIXES = (".cpp", ".cc", ".cxx", ".cu")
_INCLUDE = re.compile(rb'#[ \t]*include[ \t]*["<]([^">\n\0]+)[">]')


def check_sources(sources: Iterable[Path]) -> None:
    for source in sources:
        if not source.is_file():
            raise OpmintError(f"{source}: error: no such source file")
        if source.suffix not in SOURCE_SUFFIXES:
            raise OpmintError(f"{source}: error: a source ends in {', '.join(SOURCE_SUFFIXES)}")


def with_headers(sources: Iterable[Path], include_dirs: Sequence[Path]) -> list[Path]:
    """Whether or not an `#if` leaves a header out."""
    found = list(dict.fromkeys(each.resolve() for each in sources))
    for path in found:
        for name in _INCLUDE.findall(path.read_bytes()):
            places = (
                folder / name.decode(errors="replace") for folder in (path.parent, *include_dirs)
            )
            header = next((each.resolve() for each in places if each.is_file()), None)
            if header and header not in found:
                found.append(header)
    return found


def digest_of(*parts: object) -> str:
    """A path stands for the content of its file."""
    digest = hashlib.sha256()
    for part in parts:
        data = part.read_bytes() if isinstance(part, Path) else ascii(part).encode()
        digest.update(b"%d:%s" % (len(data), data))
    return digest.hexdigest()[:20]
