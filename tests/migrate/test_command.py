"""The report, the diff, and which files are taken."""

import codecs
import os
import shlex
import subprocess
import sys

import pytest
import yaml

from tests.migrate.cpp.test_programs import PROGRAMS
from tests.migrate.python.test_behaviour import PROGRAM
from tests.support.migration import contents, migrate, run, write
from tests.support.packages import ROOT

OLD = {
    "a.py": "import torch\n# café\nx = torch.ones(1).long()\n",
    "a.cpp": "// café\nvoid f(at::Tensor x) {\n  auto o = x.options();\n  at::ones(1, o);\n}\n",
}
NEW = {
    "a.py": "import torch\n# café\nx = torch.ones(1, dtype=torch.long)\n",
    "a.cpp": "// café\nvoid f(at::Tensor x) {\n"
    "  at::ones(1, x.scalar_type(), x.layout(), x.device(), std::nullopt);\n}\n",
}
SAVED_AS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: codecs.BOM_UTF8 + text.encode(),
    "latin-1": lambda text: text.encode("latin-1"),
    "declared": lambda text: (
        ("//" if "void" in text else "#").encode() + f" coding: cp1252\n{text}".encode("cp1252")
    ),
    "utf-16": lambda text: text.encode("utf-16"),
    "no last line end": lambda text: text.rstrip().encode(),
}


@pytest.mark.parametrize("saved", SAVED_AS.values(), ids=SAVED_AS)
def test_bytes_outside_an_edit_are_untouched(saved, tmp_path):
    write(tmp_path, {f"é dir/{name}": saved(text) for name, text in OLD.items()})
    migrate(tmp_path)
    assert contents(tmp_path / "é dir") == {name: saved(text) for name, text in NEW.items()}


@pytest.mark.parametrize("style", [each for each in SAVED_AS if each != "utf-16"])
def test_the_diff_applies_and_gives_what_write_does(style, tmp_path):
    files = {f"a b/{name}": SAVED_AS[style](text) for name, text in OLD.items()}
    files |= {**PROGRAMS, "program.py": PROGRAM.encode()} if style == "crlf" else {}
    for side in ("patched", "written"):
        write(tmp_path / side, files)
    result = run(tmp_path / "patched", ".")
    assert (result.status, contents(tmp_path / "patched")) == (0, files)
    command = ["git", "apply", "--whitespace=nowarn"]
    subprocess.run(command, input=result.out, cwd=tmp_path / "patched", check=True)
    migrate(tmp_path / "written")
    assert contents(tmp_path / "patched") == contents(tmp_path / "written")


def test_json_has_the_position_before_any_edit(tmp_path):
    write(tmp_path, OLD)
    sites = migrate(tmp_path)
    assert list(sites[0]) == ["path", "line", "column", "rule", "safety", "message"]
    assert [tuple(site.values())[:5] for site in sites] == [
        ("a.cpp", 3, 3, "unused-options", "safe"),
        ("a.cpp", 4, 3, "factory-call", "safe"),
        ("a.py", 3, 5, "fold-conversion", "safe"),
    ]


def test_the_summary_counts_by_rule_and_shows_what_needs_a_person(tmp_path):
    write(tmp_path, {"a.py": OLD["a.py"] + "torch.rand(1).cuda()\n"})
    assert run(tmp_path, "a.py").err.splitlines()[1:] == [
        "    torch.rand(1).cuda()",
        "    ^",
        "rule               safe  unsafe  manual",
        "fold-conversion       1       1       0",
        "--write would rewrite 1 site in 1 file.",
        "--unsafe would rewrite 1 more site.",
    ]


def test_colour_is_for_those_who_ask(tmp_path, monkeypatch):
    write(tmp_path, OLD)
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    assert b"\x1b" not in run(tmp_path, ".").out
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert b"\x1b[32m+x = torch.ones(1, dtype=torch.long)\x1b[0m\n" in run(tmp_path, ".").out


def test_check_fails_only_while_there_is_something_to_rewrite(tmp_path):
    write(tmp_path, {"a.py": "import torch\ntorch.rand(1).cuda()\ntorch.Tensor(x)\n"})
    assert [run(tmp_path, ".", "--check", *flags).status for flags in ([], ["--unsafe"])] == [0, 1]


def test_the_hooks_run_on_the_whole_repository(tmp_path):
    write(tmp_path, OLD)
    fix, check = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    statuses = [
        run(tmp_path, *shlex.split(each["entry"])[2:]).status for each in (check, fix, check)
    ]
    assert statuses == [1, 0, 0]
    assert not fix["pass_filenames"]


@pytest.mark.parametrize(
    ("broken", "error"),
    [
        ("import torch\ntorch.ones(1).long(\n", "b.py:2:"),
        ("# coding: nonsense\n", "b.py:1:1: error: the file cannot be decoded"),
        ("import torch\nx = " + "(" * 5000 + "torch.ones(1).long()" + ")" * 5000, "too deeply"),
        ("import torch\nx = torch.ones(1).long()" + " + 1" * 50_000, "too deeply"),
        ("import torch\ntorch.ones(1).long()\n\0", "does not parse"),
        ("#" * (9 << 20), "larger than 8 MiB"),
    ],
    ids=lambda value: value[:20].encode().hex(),
)
def test_a_bad_file_is_reported_and_the_run_goes_on(broken, error, tmp_path):
    write(tmp_path, {**OLD, "b.py": broken})
    result = run(tmp_path, ".", "--write")
    assert (result.status, error in result.err) == (1, True), result.err
    assert contents(tmp_path) == {k: v.encode() for k, v in {**NEW, "b.py": broken}.items()}


def test_a_path_that_does_not_exist_stops_the_run(tmp_path):
    write(tmp_path, OLD)
    result = run(tmp_path, ".", "nowhere", "--write")
    assert (result.status, result.err) == (1, "nowhere: error: there is no such file or folder\n")
    assert (tmp_path / "a.py").read_text() == OLD["a.py"]


def test_ignored_and_generated_files_are_skipped(tmp_path):
    skipped = ["src/build/a.py", "src/x_gen.py", "src/env/a.py", "src/vendor/a.py", "src/mine.py"]
    taken = ["src/a.py", "src/deep/kept_gen.py"]
    write(tmp_path, dict.fromkeys(skipped + taken, OLD["a.py"]))
    write(
        tmp_path,
        {
            ".git/info/exclude": "mine.py",
            ".gitignore": "\ufeffbuild/\r\n*_gen.py\r\n[z-a]\r\nx\\/\r\n",
            "src/deep/.gitignore": "!kept_gen.py",
            "src/env/pyvenv.cfg": "",
            "src/ops.py": "# ops.py is generated by opmint\n" + OLD["a.py"],
        },
    )
    sites = run(tmp_path, "src", "src/a.py", "--exclude=vendor", "--format=json").sites
    assert [site["path"] for site in sites] == taken
    for spelling in ("./src/deep", tmp_path / "src/deep", "src/deep/"):
        sites = run(
            tmp_path, ".", "--exclude=vendor", f"--exclude={spelling}", "--format=json"
        ).sites
        assert [site["path"] for site in sites] == taken[:1]
    assert len(run(tmp_path, "src/x_gen.py", "src/build", "--format=json").sites) == 2


def test_links_do_not_lead_out(tmp_path):
    write(tmp_path, {"outside/a.py": OLD["a.py"], "inside/b.py": OLD["a.py"]})
    for name, target in {"dir": "../outside", "a.py": "../outside/a.py", "loop": "."}.items():
        (tmp_path / "inside" / name).symlink_to(target)
    os.mkfifo(tmp_path / "inside/pipe.py")
    assert [site["path"] for site in migrate(tmp_path / "inside")] == ["b.py"]
    assert (tmp_path / "outside/a.py").read_text() == OLD["a.py"]


def test_a_comment_silences_a_site(tmp_path):
    call = "at::ones(1,\n at::kInt);"
    files = {
        "a.py": "import torch\ntorch.ones(1).long()  # opmint: ignore\n"
        "# opmint: ignore\n# It's meant.\nf(\n torch.Tensor(x))\ntorch.Tensor(y)\n",
        "a.cpp": f"void f() {{\n{call} // opmint: ignore\n/* opmint: ignore */\n{call}\n}}",
        "b.cpp": f"// opmint: ignore-file\nvoid g(at::TensorOptions o) {{ {call} }}",
    }
    write(tmp_path, files)
    assert [(site["path"], site["line"]) for site in migrate(tmp_path)] == [("a.py", 7)]


def test_many_files_are_shared_among_workers(tmp_path):
    write(tmp_path, {f"{index}/{name}": OLD[name] for index in range(150) for name in OLD})
    command = [sys.executable, "-m", "opmint", "migrate", tmp_path, "--write"]
    subprocess.run(command, check=True, capture_output=True)
    assert set(contents(tmp_path).values()) == {text.encode() for text in NEW.values()}
