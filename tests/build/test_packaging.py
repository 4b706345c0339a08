"""Projects that setuptools builds, and opmint's own ways of being installed."""

import shutil
import sys
import zipfile

import pytest

from opmint.cli import main
from tests.support.migration import contents
from tests.support.packages import ROOT, copy_of_example, shell

PIP = (sys.executable, "-m", "pip", "--disable-pip-version-check")
OFFLINE = ("--no-deps", "--no-build-isolation", "--no-index")
CALLS = """
import sys, torch
sys.modules["opmint"] = None
import attention_ops
scores = torch.ones(2, 2, requires_grad=True)
masked = attention_ops.mask_scores(scores, scale=3)
masked[1].sum().backward()
print(masked.tolist(), scores.grad.tolist(), attention_ops.causal_mask(1).tolist())
"""


def test_a_source_archive_gives_a_wheel_that_runs_without_opmint(tmp_path, python):
    project = copy_of_example("setuptools", tmp_path)
    shell(sys.executable, "-c", "import opmint.build_meta as b; b.build_sdist('..')", cwd=project)
    shutil.rmtree(project)
    shell(*PIP, "wheel", *OFFLINE, *tmp_path.glob("*.tar.gz"), cwd=tmp_path)
    (wheel,) = tmp_path.glob(f"attention_ops-0.1.0-cp3{sys.version_info.minor}-*-linux_*.whl")
    names = zipfile.ZipFile(wheel).namelist()
    assert {"attention_ops/__init__.pyi", "attention_ops/py.typed"} <= set(names)
    assert [name for name in names if name.endswith((".cpp", ".o"))] == []
    shell(*PIP, "install", *OFFLINE, "--target", tmp_path / "site", wheel)
    printed = python(CALLS, path=tmp_path / "site")
    assert printed == "[[3.0, -inf], [3.0, 3.0]] [[0.0, 0.0], [3.0, 3.0]] [[0.0]]\n"


def test_a_starter_project_installs_as_editable_and_follows_an_edit(tmp_path, python):
    project, site = tmp_path / "starter", tmp_path / "site"
    assert main(["init", str(project)]) == 0
    assert contents(project) == {
        name: text
        for name, text in contents(ROOT / "examples/starter").items()
        if "__pycache__" not in name
    }
    shell(*PIP, "install", *OFFLINE, "--target", site, "--editable", project)
    assert "2 passed" in shell(sys.executable, "-m", "pytest", cwd=project)
    registry = project / "native_functions.yaml"
    registry.write_text(registry.read_text().replace("i * slope", "-i * slope"))
    compiled = [
        line for line in shell("opmint", "build", cwd=project).splitlines() if "compil" in line
    ]
    assert compiled == ["starter: [1/2] compiling csrc/kernels/ramp.cpp"]
    assert shell("opmint", "build", cwd=project) == ""
    program = f"import site; site.addsitedir({str(site)!r}); import starter; print(starter.ramp(2))"
    assert python(program) == "tensor([ 0., -1.])\n"


def test_setup_py_takes_one_line_and_reports_a_mistake_plainly(tmp_path):
    (tmp_path / "setup.py").write_text(
        "from opmint import setup\nsetup(name='a-b', registry='o.yaml')"
    )
    (tmp_path / "o.yaml").write_text("- func: ramp(int n, *, ...) -> Tensor\n  kernal: pass\n")
    printed = shell(sys.executable, "setup.py", "-q", "build", cwd=tmp_path, ok=False)
    assert "o.yaml:2:3: error: unknown key `kernal`" in printed
    assert "Traceback" not in printed
    shutil.copy(ROOT / "examples/load/native_functions.yaml", tmp_path / "o.yaml")
    shell(sys.executable, "setup.py", "-q", "egg_info", cwd=tmp_path)
    assert "o.yaml" in (tmp_path / "a_b.egg-info/SOURCES.txt").read_text().split()


@pytest.mark.parametrize(
    ("folder", "name"),
    [("My Ops", "my_ops"), ("json", "json_ops"), ("1", "my_ops"), ("test_ops", "my_test_ops")],
)
def test_a_starter_gets_a_name_that_works(folder, name, tmp_path, capsys):
    assert main(["init", str(tmp_path / folder)]) == 0
    assert (
        main(["generate", str(tmp_path / folder / "native_functions.yaml"), "--list-outputs"]) == 0
    )
    assert f"generated/{name}/ops.h" in capsys.readouterr().out


def test_a_starter_overwrites_nothing(tmp_path, capsys):
    (tmp_path / "README.md").write_text("Mine.")
    assert main(["init", str(tmp_path)]) == 1
    assert "README.md: error: this file exists" in capsys.readouterr().err
    assert contents(tmp_path) == {"README.md": b"Mine."}


def test_opmint_works_when_installed_from_git(tmp_path):
    repository, site = tmp_path / "repository", tmp_path / "site"
    for name in ("codegen", "templates"):
        shutil.copytree(ROOT / name, repository / name)
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, repository)
    identity = ("-c", "user.name=test", "-c", "user.email=test@localhost")
    for step in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "All"]):
        shell("git", *step, cwd=repository)
    shell(*PIP, "install", *OFFLINE, "--target", site, f"git+{repository.as_uri()}")
    shutil.rmtree(repository)

    def opmint(*arguments):
        return shell(site / "bin/opmint", *arguments, cwd=tmp_path, PYTHONPATH=site)

    assert opmint("cmake") == f"{site}/opmint/templates/cmake\n"
    assert (site / "share/cmake/opmint/opmintConfig.cmake").exists()
    opmint("init", "fresh")
    opmint("generate", ROOT / "native_functions.yaml", "--out", ROOT / "generated", "--check")
    (tmp_path / "a.cpp").write_text("auto t = at::ones(1, at::kInt);")
    assert "std::nullopt" in opmint("migrate", "a.cpp")


def test_a_wheel_keeps_the_projects_own_files_and_none_of_an_earlier_namespace(tmp_path):
    (tmp_path / "ops").mkdir()
    shutil.copy(ROOT / "examples/load/native_functions.yaml", tmp_path / "real.yaml")
    (tmp_path / "ops/r.yaml").symlink_to("../real.yaml")
    (tmp_path / "pyproject.toml").write_text('[tool.opmint]\nnamespace = "wanted"\ncuda = "off"')
    (tmp_path / "fast.c").write_text("void PyInit__fast(void) {}")
    (tmp_path / "helper.py").touch()
    (tmp_path / "notebooks").mkdir()
    (tmp_path / "notebooks/x.py").touch()
    (tmp_path / "setup.py").write_text(
        "import opmint, setuptools\nopmint.setup(name='a', registry='ops/r.yaml',"
        " ext_modules=[setuptools.Extension('wanted._fast', ['fast.c'])])"
    )
    build = (
        sys.executable,
        "setup.py",
        "-q",
        "egg_info",
        "build",
        "--build-lib=lib",
        "--build-temp=t",
    )
    (tmp_path / "t/opmint").mkdir(parents=True)
    (tmp_path / "t/opmint/installed.json").write_text('["lib/earlier/__init__.py"]')
    (tmp_path / "lib/earlier").mkdir(parents=True)
    (tmp_path / "lib/earlier/__init__.py").touch()
    shell(*build, cwd=tmp_path)
    built = {str(each).partition(".")[0] for each in contents(tmp_path / "lib")}
    assert {"helper", "wanted/_fast", "wanted/_C"} <= built
    assert {each.partition("/")[0] for each in built} == {"helper", "wanted"}
    assert "ops/r.yaml" in (tmp_path / "a.egg-info/SOURCES.txt").read_text().split()
