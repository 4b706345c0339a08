"""Where work is placed, and how exactly functions are computed."""

import pytest

from opmint.kernel.cases import cases, has_hard_asserts
from opmint.kernel.fetches import fetches
from opmint.kernel.ir import BEFORE, INVARIANT, Node
from opmint.kernel.lockstep import lockstep
from opmint.kernel.lower import lower
from opmint.kernel.plateaus import edges
from opmint.kernel.precision import Precision, relaxed_calls
from opmint.kernel.schedule import schedule, shared_steps
from opmint.kernel.tables import tables
from opmint.schema.parser import parse_schema

ARGUMENTS = parse_schema("f(int n, float x, Scalar s, bool flag, Tensor t) -> Tensor").arguments


def scheduled(body, before=""):
    mistakes = []
    kernel = lower(f"{before}\nfor h, i, j in grid(n, n, n):\n    {body}", ARGUMENTS, mistakes)
    assert not mistakes
    return schedule(kernel)


def test_each_value_is_computed_at_the_innermost_index_that_it_needs():
    plan = scheduled("out[h, i, j] = a * exp(x) + log(h) * sqrt(i + h) + tanh(j)", "a = erf(x)")
    places = {
        step.op: place
        for place, steps in plan.steps.items()
        for step in steps
        if isinstance(step, Node)
    }
    assert [places[op] for op in ("erf", "exp", "log", "sqrt", "tanh")] == [
        BEFORE,
        INVARIANT,
        0,
        1,
        2,
    ]


def test_a_value_under_a_branch_is_hoisted_too():
    plan = scheduled("out[h, i, j] = n // h if j else 0")
    assert "floordiv" in [step.op for step in plan.steps[0]]


def test_a_body_that_uses_no_index_is_a_fill():
    assert not scheduled("out[h, i, j] = sin(x) * s").has_loop
    assert scheduled("assert h < 5; out[h, i, j] = 1").has_loop


@pytest.mark.parametrize(
    ("value", "count"),
    [("s * j", 1), ("s * 0.5 * j", 0), ("s if j else 0", 0), ("j if flag else -j", 1)],
)
def test_a_loop_is_compiled_twice_only_where_that_saves_work(value, count):
    assert len(scheduled(f"out[h, i, j] = {value}").switches) == count


@pytest.mark.parametrize("value", ["x / 3 + x * (i == j)", "(2.5 if j < i else x) / x - h"])
def test_arithmetic_on_a_choice_is_done_on_its_sides(value):
    innermost = scheduled(f"out[h, i, j] = {value}").steps[2]
    assert {each.op for each in innermost} <= {"index", "eq", "lt", "select"}


@pytest.mark.parametrize(
    ("value", "precision"),
    [
        ("-sin(j) * x if i else 0.0", Precision.ROUGH),
        ("sin(j) + 1", Precision.VECTOR),
        ("1 / sin(j)", Precision.VECTOR),
        ("exp(j)", Precision.ROUGH),
        ("log(j)", Precision.VECTOR),
        ("erfinv(j / n) + x", Precision.VECTOR),
        ("erfinv(uniform()) + x", Precision.ROUGH),
        (" * ".join(["sin(j)"] * 9), Precision.VECTOR),
        ("sin(j) if sin(j) > 0 else 0.0", None),
        ("floor(sin(j))", None),
        ("sin(i) * j", None),
    ],
)
def test_a_function_is_only_as_exact_as_its_use_needs(value, precision):
    assert list(relaxed_calls(scheduled(f"out[h, i, j] = {value}")).values()) == [precision] * (
        precision is not None
    )


@pytest.mark.parametrize(
    ("trips", "step", "after", "precision"),
    [
        ("n + i", "a, b = a + sin(k * h * i * j), b", "a", Precision.VECTOR),
        ("n", "a, b = b, b + sin(k * h * i * j)", "a", Precision.VECTOR),
        ("n", "a, b = b, b + sin(k * h * i * j)", "floor(a)", None),
        ("n", "a, b = a + (b > 0), sin(k * h * i * j)", "a", None),
    ],
)
def test_so_is_one_in_a_range_loop(trips, step, after, precision):
    plan = scheduled(
        f"a, b = 0.0, 0.0\n    for k in range({trips}):\n        {step}\n    out[h, i, j] = {after}"
    )
    found = relaxed_calls(plan, lockstep(plan, shared_steps(plan), tables(plan)).turns)
    assert list(found.values()) == [precision] * (precision is not None)


@pytest.mark.parametrize(
    ("value", "overs"),
    [
        ("exp(j) * h", [0b100]),
        ("exp(i * j) * log(i) + h", [0b010, 0b110]),
        ("exp(h) * j + j * 2", []),
        ("exp(abs(h - j) + i) * i", ["add"]),
        ("sin(h * i * j % n) + j", ["mod"]),
        ("exp(h * i * j)", []),
        ("normal() * h", []),
    ],
)
def test_a_costly_value_that_would_be_repeated_is_tabled(value, overs):
    found = [each.over for each in tables(scheduled(f"out[h, i, j] = {value}"))]
    assert sorted(each.op if isinstance(each, Node) else each for each in found) == overs


@pytest.mark.parametrize(
    ("value", "count"),
    [
        ("exp(h) if i == j else x", 1),
        ("0 <= i - j < n", 2),
        ("j < x and i > -j", 2),
        ("j if j < i else 0", 0),
        ("2 * j < i or j == h", 0),
        ("j + j < i", 0),
        ("j + x < i", 0),
        ("j == s * 1j", 0),
        ("uniform() if j < i else 0.0", 0),
    ],
)
def test_a_row_is_cut_where_only_steady_tests_use_its_index(value, count):
    assert len(edges(scheduled(f"out[h, i, j] = {value}"))) == count


def test_a_test_that_guards_a_risk_is_bounded_on_each_side():
    [(value, bound)] = cases(scheduled("out[h, i, j] = 1 // (i - j) if i - j else 0"))
    assert (value.op, bound.detail) == ("sub", 0)
    assert len(cases(scheduled("out[h, i, j] = isqrt(j * (n - j)) if 0 < j < n else 0"))) == 2
    assert not cases(scheduled("out[h, i, j] = x if i - j else 0"))


@pytest.mark.parametrize(
    ("value", "count", "is_hard"),
    [
        ("t[h, i, j] * t[h, i, 0]", 1, False),
        ("t[h, i, j - 1] if j else 0", 1, True),
        ("t[h, i, int(t[h, i, j])]", 1, True),
        ("exp(t[0, 0, j]) * i", 0, False),
    ],
)
def test_a_read_for_each_element_is_fetched_unless_another_pass_needs_it(value, count, is_hard):
    plan = scheduled(f"out[h, i, j] = {value}")
    assert len(fetches(plan, shared_steps(plan), tables(plan), 0)) == count
    assert has_hard_asserts(plan) == is_hard


@pytest.mark.parametrize(
    ("first", "second", "ragged"),
    [("n", "i", [False, False]), ("j", "n", [True, False]), ("n", "int(a)", [False, True])],
)
def test_range_loops_take_turns(first, second, ragged):
    loop = "\n    for k in range({}):\n        a += k * h * i * j".format
    plan = scheduled(f"a = 0.0{loop(first)}{loop(second)}\n    out[h, i, j] = a")
    turns = lockstep(plan, shared_steps(plan), tables(plan)).turns
    assert [each.is_ragged for each in turns.values()] == ragged


@pytest.mark.parametrize(("terms", "turns"), [(10, 1), (900, 0)])
def test_a_large_body_is_not_copied_for_its_loop(terms, turns):
    lines = [
        "a = 0.0",
        "for k in range(n): a += k * h * i * j",
        *(f"a += j + {n}" for n in range(terms)),
    ]
    plan = scheduled("\n    ".join([*lines, "out[h, i, j] = a"]))
    assert len(lockstep(plan, shared_steps(plan), tables(plan)).turns) == turns
