"""A damaged registry is refused with positions, or generated. It never gives a traceback."""

import random
import re
from pathlib import Path

import pytest

from opmint.diagnostics import InputError
from opmint.emit.outputs import outputs
from opmint.emit.package import Package
from opmint.registry.load import load_registry
from tests.support.packages import LIBRARY

TESTS = Path(__file__).parents[1]
ENTRIES = [
    entry
    for path in (LIBRARY, TESTS / "kernel/language.yaml", TESTS / "emit/by_hand.yaml")
    for entry in re.split(r"(?m)^(?=- func)", path.read_text(encoding="utf-8"))[1:]
]
TOKEN = r"\w+|\s+|."
WORDS = sorted({token for entry in ENTRIES for token in re.findall(TOKEN, entry)})


def damaged(seed):
    generator = random.Random(seed)
    first = generator.randrange(len(ENTRIES))
    tokens = re.findall(TOKEN, "".join(ENTRIES[max(first - 1, 0) : first + 2]))
    for _ in range(generator.randint(1, 2)):
        at = generator.randrange(len(tokens))
        pool = generator.choice([WORDS, tokens, tokens, [""]])
        alike = [word for word in pool if word.isidentifier() == tokens[at].isidentifier()]
        tokens[at] = generator.choice(alike or pool)
    return "".join(tokens)


@pytest.mark.parametrize("batch", range(10))
def test_a_damaged_registry_gives_no_traceback(tmp_path, batch):
    path, refused = tmp_path / "damaged.yaml", 0
    for seed in range(batch * 100, batch * 100 + 100):
        path.write_text(damaged(seed), encoding="utf-8")
        try:
            files = outputs(Package(load_registry(path), "damaged"), path.name)
        except InputError as error:
            refused += bool(re.match(r".*damaged\.yaml:\d+:\d+: error: ", str(error)))
        else:
            compile(files["_runtime/__init__.py"], "runtime", "exec")
            compile(files["__init__.pyi"], "stub", "exec")
    assert refused > 30
