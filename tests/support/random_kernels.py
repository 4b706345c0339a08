"""Seeded random kernels. Branches that meet have one kind, so Python is the reference."""

import random

import torch

from tests.support.exact import ALL

SCHEMA = (
    "(int n, int m, int a, int b, float x, bool flag, Scalar s, int[] items, Tensor t, *, ...)"
    " -> Tensor"
)
_INT_LITERALS = [0, 1, 1, 2, 2, 3, 4, 5, 7, 8, 10, 31, 63, 100, 255, 65536, 2**31 - 1, 2**31, 2**40]
_FLOAT_LITERALS = ["0.0", "0.1", "0.5", "1.0", "2.5", "3.0", "1e-300", "1e10", "1e300", "pi", "inf"]


class _Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.names = {"int": ["a", "b", "n", "m"], "float": ["x"], "bool": ["flag"], "any": ["s"]}
        self.indices = []
        self.count = 0
        self.reads = seed % 3 == 2

    def expression(self, kind, depth):
        choice = self.random.choice
        if kind == "index":
            return "j" if "j" in self.indices else "m"
        if depth == 0 or self.random.random() < 0.1:
            return self._leaf(kind)
        template = choice(_TEMPLATES[kind])
        parts = template.split("$")
        # Each `$k` is an operand of kind k. Literals never meet, since the generator folds those.
        text, literal_at = parts[0], self.random.randrange(len(parts))
        for place, part in enumerate(parts[1:]):
            operand_kind = _KINDS[part[0]] or choice(["int", "int", "float", "any"])
            is_literal = len(parts) > 2 and place == literal_at and self.random.random() < 0.45
            if is_literal and operand_kind in ("int", "float"):
                operand = choice(_INT_LITERALS if operand_kind == "int" else _FLOAT_LITERALS)
            else:
                operand = self.expression(operand_kind, depth - 1)
            text += f"({operand}){part[1:]}"
        return text

    def _leaf(self, kind):
        if self.reads and "j" in self.indices and kind in _READS and self.random.random() < 0.3:
            return self.random.choice(_READS[kind]).format(self.random.choice(_PLACES))
        if kind == "int" and self.indices and self.random.random() < 0.6:
            return self.random.choice(self.indices)
        return self.random.choice(self.names[kind])

    def assignment(self):
        kind = self.random.choice(["int", "int", "float", "bool", "any"])
        self.count += 1
        name, form = f"v{self.count}", self.random.random()
        lines = [f"{name} = {self.expression(kind, 2)}"]
        if form < 0.3 and kind != "any":
            lines += [
                f"if {self.expression('bool', 2)}:",
                f"    {name} = {self.expression(kind, 2)}",
            ]
        elif form < 0.42 and kind != "bool":
            limits = self.random.choice(["{} % 5", "1, {} % 7, 2", "{} % 4, -2, -1"])
            lines.append(f"for k in range({limits.format(self._leaf('int'))}):")
            self.indices.append("k")
            lines.append(f"    {name} {self.random.choice('+-')}= {self.expression(kind, 2)}")
            self.indices.pop()
        elif form < 0.47:
            lines.append(f"assert {self.expression('bool', 1)} or a != 3")
        self.names[kind].append(name)
        return lines

    def kernel(self):
        pick = self.random.randint
        lines = [line for _ in range(pick(0, 2)) for line in self.assignment()]
        indices, sizes = self.random.choice([("i, j", "n, m"), ("i, j", "n, m"), ("j", "m")])
        self.indices = [*indices.split(", "), "j"]
        body = [line for _ in range(pick(0, 3)) for line in self.assignment()]
        kinds = ["int", "int", "float", "float", "bool", "any"]
        stores = [
            f"out[{indices}] = {self.expression(self.random.choice(kinds), 3)}" for _ in range(2)
        ]
        if self.random.random() < 0.4:
            stores = [
                f"if {self.expression('bool', 2)}:",
                f"    {stores[0]}",
                "else:",
                f"    {stores[1]}",
            ]
        else:
            stores.pop()
        return "\n".join(
            [*lines, f"for {indices} in grid({sizes}):", *(f"    {line}" for line in body + stores)]
        )


_KINDS = {"i": "int", "f": "float", "b": "bool", "a": "any", "n": None, "j": "index"}
_READS = {
    "int": ["int({})"],
    "float": ["float({})", "({} * 0.5)"],
    "bool": ["({} > 1)"],
    "any": ["{}"],
}
_PLACES = [
    *["t[0, j]", "t[-1, j % t.shape[1]]", "t[j % t.shape[0], a % t.shape[1]]", "t[0, 0]"],
    *["(t[1, j + a] if 0 <= j + a < t.shape[1] else t[0, 1])", "t[1, int(t[0, j]) % 3]"],
]
_TEMPLATES = {
    "int": [
        *["$i + $i", "$i - $i", "$i * $i"] * 3,
        *["$i // $i", "$i % $i", "$i // (abs($i) + 1)", "$i % (abs($i) + 1)", "-$i", "~$i"],
        *["$i & $i", "$i | $i", "$i ^ $i", "$i << ($i & 15)", "$i >> $i", "$i ** ($i % 4)"],
        *["abs($i)", "min($i, $i)", "max($i, $i)", "$i if $b else $i", "$i and $i", "$i or $i"],
        *["int($n)", "floor($f)", "ceil($f)", "round($f)", "isqrt(abs($i))", "gcd($i, $i)"],
        *["$i.bit_count()", "$i.bit_length()", "items[$i % len(items)]", "$b + $i", "$b * $i"],
        *["(4, a, 9)[$i % 3]"],
    ],
    "float": [
        *["$f + $f", "$f - $i", "$i * $f", "$f * $f", "$f / $f", "$i / $f", "$i / $i"] * 2,
        *["$f // $f", "$f % $f", "$i % $f", "-$f", "abs($f)", "sqrt($n)", "float($n)", "$f ** 2"],
        *["min($f, $f)", "max($f, $f)", "$f if $b else $f", "copysign($n, $i)", "fmod($n, $n)"],
        *["$b * $f"],
    ],
    "bool": [
        *[f"$n {op} $n" for op in ("<", "<=", ">", ">=", "==", "!=")],
        *[
            "$i <= $i < $i",
            "$j < a",
            "b >= $j",
            "$j == n",
            "not $n",
            "$b and $b",
            "$b or $b",
            "isfinite($f)",
            "isnan($f)",
        ],
        *["bool($n)", "$b == $b", "isinstance(s, int) or $b"],
    ],
    "any": [
        *["$a + $n", "$i * $a", "$a - $a", "$a * $n", "-$a", "abs($a)", "$a // $i", "$a % $i"],
        *[
            "$a if $b else $a",
            # Any other `$a` may be a float whatever `s` is, and then so is the choice.
            "$b if flag else s",
            "$i if $b else s",
            "max(s, $i)",
            "$a.real",
            "$a.imag + $i",
        ],
    ],
}


def kernel(seed):
    return _Writer(seed).kernel()


def _tensor(generator, device):
    """Of any real dtype, with gaps or transposed. Its rows are sometimes too short."""
    dtype = generator.choice([each for each in ALL if not each.is_complex])
    length, step = generator.choice([5, 37, 37, 40, 2500]), generator.choice([1, 1, 2])
    seeded = torch.Generator().manual_seed(generator.getrandbits(32))
    values = torch.randint(-9 * dtype.is_signed, 10, (2, length * step), generator=seeded)
    values = (values / 4 if dtype.is_floating_point else values).to(dtype).to(device)
    return (values.T.contiguous().T if generator.random() < 0.2 else values)[:, ::step]


def arguments(seed, device="cpu"):
    """Mostly small, so that fast loops run, and sometimes at the edges of 32, 53 and 64 bits."""
    generator = random.Random(seed)
    choice = generator.choice
    edgy = generator.random() < 0.3

    def integer():
        if edgy and generator.random() < 0.5:
            edge = choice([15, 30, 31, 32, 52, 53, 54, 62, 63])
            return choice([1, -1]) * (2**edge - generator.randint(1, 40))
        return generator.randint(-20, 20)

    def floating():
        if edgy and generator.random() < 0.5:
            return choice(
                [0.0, -0.0, 2.0**53, -(2.0**63), 1e308, 5e-324, float("inf"), float("nan")]
            )
        return choice([generator.uniform(-9, 9), generator.randint(-8, 8) / 2])

    scalars = [integer(), integer(), floating(), floating(), True, complex(floating(), 1.5)]
    return {
        **{
            "n": choice([1, 2, 3, 5]),
            "m": choice([1, 3, 8, 17, 37]),
            "a": integer(),
            "b": integer(),
        },
        **{"x": floating(), "flag": choice([False, True]), "s": choice(scalars)},
        "items": [integer() for _ in range(generator.randint(1, 5))],
        "t": _tensor(generator, device),
    }
