"""Files change all together or not at all."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

from opmint.diagnostics import OpmintError
from opmint.migrate.transaction import Rewrite, commit
from tests.support.migration import contents, migrate, run, write

FILES = {
    "include/a.h": b"at::Tensor make(const at::TensorOptions& o);\n",
    "src/a.cpp": b"at::Tensor make(const at::TensorOptions& o) { return at::ones(1, o); }\n",
    "src/b.cpp": b"void f() { make(at::kInt); }\n",
}
KILLED_AT_A_RENAME = """
import itertools, os, sys
from opmint.cli import main
calls = itertools.count()
sys.addaudithook(lambda event, _: event == "os.rename" and next(calls) == {} and os._exit(9))
main(["migrate", ".", "--write"])
"""


@pytest.fixture
def migrated_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("expected")
    write(folder, FILES)
    migrate(folder)
    return contents(folder)


def test_a_file_keeps_its_mode(tmp_path):
    write(tmp_path, FILES)
    modes = dict(zip(FILES, (0o444, 0o755, 0o640), strict=True))
    for name, mode in modes.items():
        (tmp_path / name).chmod(mode)
    migrate(tmp_path)
    assert {name: (tmp_path / name).stat().st_mode & 0o777 for name in FILES} == modes


@pytest.mark.parametrize("failing", range(4))
@pytest.mark.parametrize(("owner", "function"), [(os, "fsync"), (Path, "replace")])
def test_a_failure_at_any_step_changes_nothing(owner, function, failing, tmp_path, monkeypatch):
    write(tmp_path, FILES)
    calls, real = [], getattr(owner, function)

    def flaky(*arguments):
        calls.append(arguments)
        if len(calls) == failing + 1:
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(*arguments)

    monkeypatch.setattr(owner, function, flaky)
    result = run(tmp_path, ".", "--write")
    assert (result.status, "No space left" in result.err) == (1, True)
    assert contents(tmp_path) == FILES


@pytest.mark.parametrize("renames", range(4))
def test_the_next_run_finishes_one_that_was_killed(renames, migrated_files, tmp_path):
    write(tmp_path, FILES)
    command = [sys.executable, "-c", KILLED_AT_A_RENAME.format(renames)]
    assert subprocess.run(command, cwd=tmp_path).returncode == 9
    assert ("was interrupted" in run(tmp_path, ".").err) == (renames > 0)
    assert run(tmp_path, ".", "--write").status == 0
    assert contents(tmp_path) == migrated_files


def test_a_file_that_changed_meanwhile_is_not_overwritten(tmp_path):
    write(tmp_path, {"a": b"old", "b": b"edited"})
    with pytest.raises(OpmintError, match="has changed since it was read"):
        commit([Rewrite(tmp_path / name, b"old", b"new") for name in "ab"])
    assert contents(tmp_path) == {"a": b"old", "b": b"edited"}
