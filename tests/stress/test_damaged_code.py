"""`migrate` on damaged code gives no traceback, and what it writes parses as well as before."""

import ast
import random
import warnings
from pathlib import Path

import pytest
import tree_sitter
import tree_sitter_cuda

from tests.support.fuzzing import damaged, seeds
from tests.support.migration import run
from tests.support.packages import ROOT

MIGRATE = Path(__file__).parents[1] / "migrate"
CASES = {
    "calls.cpp": (MIGRATE / "cpp/programs/calls.cpp", "split"),
    "api.cpp": (MIGRATE / "cpp/programs/functions/api.cpp", "split"),
    "program.py": (MIGRATE / "python/program.txt", "split"),
    "factories.cpp": (MIGRATE / "stable/program.cpp", "stable"),
    "rows.cpp": (ROOT / "examples/legacy/csrc/rows.cpp", "stable"),
    "rows.cu": (ROOT / "examples/legacy/csrc/rows_cuda.cu", "stable"),
}
PARSER = tree_sitter.Parser(tree_sitter.Language(tree_sitter_cuda.language()))


def parses(path):
    if path.suffix != ".py":
        return not PARSER.parse(path.read_bytes()).root_node.has_error
    try:
        with warnings.catch_warnings(action="ignore"):
            return bool(ast.parse(path.read_bytes()))
    except SyntaxError:
        return False


def spliced(generator, data):
    for _ in range(generator.choice([1, 3, 30])):
        at, other = (generator.randrange(len(data)) for _ in range(2))
        piece = data[other : other + generator.randrange(9)]
        data = data[:at] + piece + data[at + generator.randrange(9) :]
    return data


@pytest.mark.parametrize("seed", seeds(4))
@pytest.mark.parametrize("name", CASES)
def test_damaged_code(name, seed, tmp_path):
    (original, target), path, generator = CASES[name], tmp_path / name, random.Random(seed)
    for _ in range(3):
        by_tokens = damaged(generator, original.read_text(), times=generator.choice([1, 3, 10]))
        for data in (by_tokens.encode(), spliced(generator, original.read_bytes())):
            path.write_bytes(data)
            parsed = parses(path)
            result = run(tmp_path, path, "--write", "--unsafe", "--to", target)
            assert result.status == 0 or "does not parse" in result.err
            assert parses(path) or not parsed
            if parsed:
                assert run(tmp_path, path, "--check", "--unsafe", "--to", target).status == 0
