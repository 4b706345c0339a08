"""Commands are killed, or cannot write. Nothing is lost, and the next run recovers."""

import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import time

import pytest

from tests.support.fuzzing import seeds
from tests.support.migration import contents, write
from tests.support.packages import ROOT, shell

REGISTRY = (ROOT / "examples/load/native_functions.yaml").read_text()
EDITED = REGISTRY.replace("1 - (2", "2 - (2") + REGISTRY.replace("welch", "other")
SOURCES = {
    f"{index}/{name}": text * (1 + 20 * index)
    for index in range(6)
    for name, text in {
        "a.py": "import torch\nx = torch.ones(2).long()\n",
        "a.cpp": "auto x = at::ones(1, at::kInt);\n",
    }.items()
}
GENERATE, MIGRATE = ("generate", "--namespace=ops"), ("migrate", ".", "--write")
BUILD = ("build", "--namespace=ops", "--abi=stable", "--cuda=off")
# Dies at the given one of its writes, renames and removals, or else prints how many there were.
KILLED = """
import os, sys
from opmint.cli import main
left = int(sys.argv[1])
def count(event, args):
    global left
    if event in ("os.rename", "os.remove") or event == "open" and args[2] & os.O_WRONLY:
        left -= 1
        left or os._exit(9)
sys.dont_write_bytecode = True
sys.addaudithook(count)
main(sys.argv[2:])
print(-left)
"""


@pytest.fixture(scope="module", params=[GENERATE, MIGRATE], ids=["generate", "migrate"])
def change(request, tmp_path_factory):
    """A command, the files before and after it, and how many steps it takes."""
    folder = tmp_path_factory.mktemp("whole")
    write(folder, {"native_functions.yaml": REGISTRY, **SOURCES})
    shell("opmint", *GENERATE, cwd=folder)
    write(folder, {"native_functions.yaml": EDITED})
    before = contents(folder)
    steps = int(shell(sys.executable, "-c", KILLED, 0, *request.param, cwd=folder).split()[-1])
    assert contents(folder) != before
    return request.param, before, contents(folder), steps


def assert_recovers(folder, command, before, after):
    now = contents(folder)
    for name in before.keys() | after.keys():
        assert now.get(name) in (before.get(name), after.get(name)), name
    shell("opmint", *command, cwd=folder)
    assert contents(folder) == after


@pytest.mark.parametrize("seed", seeds(6))
def test_killed(change, seed, tmp_path):
    command, before, after, steps = change
    write(tmp_path, before)
    step = random.Random(seed).randint(1, steps)
    shell(sys.executable, "-c", KILLED, step, *command, cwd=tmp_path, ok=False)
    assert_recovers(tmp_path, command, before, after)


def without_room(folder, command, size):
    """Writes past the size fail, as they do on a full disk."""
    done = subprocess.run(
        [sys.executable, "-B", "-m", "opmint", *command],
        cwd=folder,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
    )
    assert (done.returncode, "Traceback" in done.stderr) == (1, False), done.stderr
    return done.stderr


@pytest.mark.parametrize("size", [0, 1500])
def test_no_room(change, size, tmp_path):
    command, before, after, _ = change
    write(tmp_path, before)
    assert "File too large" in without_room(tmp_path, command, size)
    assert contents(tmp_path) == before
    assert_recovers(tmp_path, command, before, after)


def test_a_build_goes_on_after_each_kill_and_a_full_disk(tmp_path, python):
    write(tmp_path, {"native_functions.yaml": REGISTRY})
    without_room(tmp_path, BUILD, 40_000)
    for seed in seeds(5):
        generator = random.Random(seed)
        write(tmp_path, {"native_functions.yaml": generator.choice([REGISTRY, EDITED])})
        if generator.random() < 0.1:
            shutil.rmtree(tmp_path / "generated")
        command = [sys.executable, "-m", "opmint", *BUILD]
        with subprocess.Popen(command, cwd=tmp_path, start_new_session=True) as process:
            time.sleep(generator.uniform(0, 1.5))
            os.killpg(process.pid, signal.SIGKILL)
    write(tmp_path, {"native_functions.yaml": EDITED})
    shell("opmint", *BUILD, cwd=tmp_path)
    program = "import ops; print(ops.welch_window(3).tolist(), ops.other_window(3).tolist())"
    assert python(program, path=tmp_path / "generated") == "[1.0, 2.0, 1.0] [0.0, 1.0, 0.0]\n"
