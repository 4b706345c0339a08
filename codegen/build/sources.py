"""The hand-written sources of a package, and the project's headers that they include."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path

from ..diagnostics import OpmintError
from ..registry.project import Project, values_of

SOURCE_SUFFIXES = (".cpp", ".cc", ".cxx", ".cu")
_INCLUDE = re.compile(rb'#[ \t]*include[ \t]*["<]([^">\n\0]+)[">]')


def check_sources(sources: Iterable[Path]) -> None:
    for source in sources:
        if not source.is_file():
            raise OpmintError(f"{source}: error: no such source file")
        if source.suffix not in SOURCE_SUFFIXES:
            raise OpmintError(f"{source}: error: a source ends in {', '.join(SOURCE_SUFFIXES)}")


def inputs_of(project: Project) -> list[Path]:
    """The project's own files that go into the library."""
    return [*with_headers(project.sources, project), *linked_files(project)]


def linked_files(project: Project) -> list[Path]:
    """The archives and objects that the flags name. A shared library is read when it is loaded."""
    flags = project.link_flags
    folders = [Path(each) for each in values_of(flags, "-L")]
    archives = (folder / f"lib{name}.a" for name in values_of(flags, "-l") for folder in folders)
    named = (Path(each) for each in flags if each.endswith((".a", ".o")))
    return [each for each in (*archives, *named) if each.is_file()]


def with_headers(sources: Iterable[Path], project: Project) -> list[Path]:
    """Whether or not an `#if` leaves a header out."""
    flags = (*project.cxx_flags, *project.nvcc_flags)
    include_dirs = [*project.include_dirs, *map(Path, values_of(flags, "-I", "-iquote"))]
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
