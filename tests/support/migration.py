"""Runs `opmint migrate` on files that a test writes."""

import io
import json
import re
import sys
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass

from opmint.cli import main


@dataclass
class Run:
    status: int
    out: bytes
    err: str

    @property
    def sites(self):
        return json.loads(self.out)["sites"]


@contextmanager
def _usual_recursion_limit():
    """As in the command's own process. Inductor raises the limit for good."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(1000)
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)


def run(folder, *arguments):
    out, err = io.TextIOWrapper(io.BytesIO(), encoding="utf-8"), io.StringIO()
    with chdir(folder), redirect_stdout(out), redirect_stderr(err), _usual_recursion_limit():
        status = main(["migrate", *map(str, arguments)])
    out.flush()
    return Run(status, out.buffer.getvalue(), err.getvalue())


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)


def contents(folder):
    paths = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def migrate(folder, *flags):
    """Rewrites the folder, sees that a second run changes nothing, and returns the sites."""
    first = run(folder, ".", "--write", "--format", "json", *flags)
    assert first.status == 0, first.err
    second = run(folder, ".", "--check", *flags)
    assert (second.status, second.out.decode(errors="replace")) == (0, "")
    return first.sites


def migrated(folder, name, text, *flags):
    """The new text of one file, and its sites."""
    write(folder, {name: text})
    sites = migrate(folder, *flags)
    return (folder / name).read_bytes().decode(), sites


def marked(files):
    """The safeties that comments such as `// safe, manual` give to their lines."""
    return {
        (name, number): set(mark[1].split(", "))
        for name, content in files.items()
        for number, line in enumerate(content.decode().splitlines(), 1)
        if (
            mark := re.search(
                r"(?://|#|/\*) ((?:(?:safe|unsafe|manual)(?:, )?)+)(?::| \*/|$)", line
            )
        )
    }


def reported(sites):
    found = {}
    for site in sites:
        found.setdefault((site["path"], site["line"]), set()).add(site["safety"])
    return found
