from importlib.util import find_spec
from pathlib import Path

import pytest
import torch
import yaml
from hypothesis import given
from hypothesis import strategies as st

from opmint.diagnostics import Mistake
from opmint.schema.enums import DTYPES, MEMBERS
from opmint.schema.parser import parse_schema

TORCHGEN = Path(find_spec("torchgen").origin).parent
TORCH_SCHEMAS = [
    entry["func"]
    for entry in yaml.load(
        (TORCHGEN / "packaged/ATen/native/native_functions.yaml").read_bytes(), yaml.CSafeLoader
    )
]
OPTIONS = "Layout? layout=None, Device? device=None, bool? pin_memory=None"


def test_every_schema_of_torch_prints_back():
    assert len(TORCH_SCHEMAS) > 2000
    assert [str(parse_schema(text)) for text in TORCH_SCHEMAS] == TORCH_SCHEMAS


@pytest.mark.parametrize(
    ("text", "printed"),
    [
        ("f(*,...)->Tensor", f"f(*, ScalarType? dtype=None, {OPTIONS}) -> Tensor"),
        (
            "f(*, int k=1, dtype=long, ...) -> Tensor",
            f"f(*, int k=1, ScalarType? dtype=long, {OPTIONS}) -> Tensor",
        ),
        (
            " ns :: f . g ( int [ 2 ] ? x = [ 1 , -2 ] ,\n\tTensor ( a ! ) y ) -> ( Tensor ) ",
            "ns::f.g(int[2]? x=[1,-2], Tensor(a!) y) -> Tensor",
        ),
        ("f(str s='a, b) -> ...') -> ()", "f(str s='a, b) -> ...') -> ()"),
    ],
)
def test_any_spacing_is_read_and_that_of_torch_printed(text, printed):
    assert str(parse_schema(text)) == printed
    assert parse_schema(printed) == parse_schema(text)


@given(
    st.sampled_from(TORCH_SCHEMAS),
    st.integers(0, 200),
    st.integers(0, 3),
    st.text("()[],*?=!.-> a1'\\é", max_size=3),
)
def test_a_damaged_schema_is_refused_or_prints_back(text, at, removed, added):
    damaged = text[:at] + added + text[at + removed :]
    try:
        schema, offset = parse_schema(damaged), 0
    except Mistake as mistake:
        schema, offset = None, mistake.offset
    assert 0 <= offset <= len(damaged)
    assert schema is None or parse_schema(str(schema)) == schema


def test_the_table_of_dtypes_agrees_with_torch():
    for dtype in DTYPES:
        theirs = getattr(torch, dtype.name)
        assert dtype.size == theirs.itemsize
        if dtype.group in ("floating", "complex"):
            assert dtype.limits == (
                torch.finfo(theirs).min,
                torch.finfo(theirs).max,
                torch.finfo(theirs).eps,
            )
        elif dtype.group == "integral":
            assert dtype.limits[:2] == (torch.iinfo(theirs).min, torch.iinfo(theirs).max)


def test_every_name_has_the_number_that_torch_gives_it():
    seen = []
    library = torch.library.Library("opmint_enums", "DEF")
    for type_name, members in MEMBERS.items():
        library.define(f"{type_name}({type_name} value) -> ()")
        library.impl(type_name, seen.append, "CompositeExplicitAutograd")
        for name, member in members.items():
            # The dispatcher takes an enum by its number, and gives the kernel torch's object.
            getattr(torch.ops.opmint_enums, type_name)(member.code)
            assert seen.pop() == getattr(torch, name)
