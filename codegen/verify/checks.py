"""Everything that is checked of one example."""

import ast
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import torch

from ..kernel.syntax import names_in
from ..registry.model import Operator
from ..schema.dispatch import COMPOSITES
from ..schema.enums import DEVICES
from ..schema.options import SELF
from .calls import Call
from .compare import Mismatch, same_form, same_values
from .stores import Refused
from .values import Reference, check_values, expected_of, reference_of

_OPCHECKS = ("test_schema", "test_autograd_registration", "test_faketensor")
_META = torch.device("meta")


class Failure(Exception):
    def __init__(self, call: Call, problem: object) -> None:
        super().__init__(call, problem)
        self.call, self.problem = call, str(problem).strip().partition("\n")[0]


@contextmanager
def _blaming(call: Call, context: str = "") -> Iterator[None]:
    try:
        yield
    except Failure:
        raise
    except Mismatch as mismatch:
        raise Failure(call, f"{context}{mismatch}") from None
    except Exception as error:
        raise Failure(call, f"{context}{type(error).__name__}: {error}") from None


def has_kernel(operator: Operator, device: torch.device) -> bool:
    definition = operator.definition
    known = next((each for each in DEVICES if each.name == device.type), DEVICES[-1])
    key = known.dispatch_key if known.name == device.type else "PrivateUse1"
    is_generated = bool(definition.kernel) and known.generated
    return is_generated or not definition.dispatch.keys().isdisjoint((key, *COMPOSITES))


def _has_values(call: Call) -> bool:
    definition = call.operator.definition
    by_hand = has_kernel(
        replace(call.operator, definition=replace(definition, kernel=None)), call.device
    )
    if definition.kernel and not by_hand:
        return bool(definition.kernel.kernel.stored)
    # A hand-written kernel may itself only allocate, or read a sensor.
    return bool(definition.kernel and (definition.kernel.kernel.stored or definition.is_random))


def check_example(call: Call, derived: Sequence[Operator]) -> int:
    """Returns in how many dtypes it ran. Raises `Failure`."""
    definition = call.operator.definition
    reads_dtype = definition.kernel and "dtype" in names_in(
        [definition.kernel.kernel.syntax], ast.Load
    )
    references: dict[torch.dtype | None, Reference | None] = {}
    accepted, reason = [], ""
    for dtype in (getattr(torch, each.name) for each in definition.dtypes):
        typed, key = replace(call, dtype=dtype), dtype if reads_dtype else None
        with _blaming(typed):
            try:
                if key not in references:
                    references[key] = reference_of(typed, dtype)
                _check_dtype(typed, dtype, references[key], derived)
                accepted.append(typed)
            except Refused as refusal:
                reason = str(refusal)
                _check_refusal(typed, refusal)
    if not accepted:
        raise Failure(call, f"no dtype accepts this example: {reason}")
    usual = next(
        (each for each in accepted if each.dtype in (torch.float32, torch.int64)), accepted[0]
    )
    _opcheck(usual)
    return len(accepted)


def _check_dtype(
    call: Call, dtype: torch.dtype, reference: Reference | None, derived: Sequence[Operator]
) -> None:
    """Raises `Refused` if the call should raise."""
    expected = expected_of(call, reference, dtype) if reference else None
    try:
        result = call.run()
    except RuntimeError as error:
        # Only a hand-written kernel knows which of its dtypes suit an example.
        if call.operator.definition.dispatch and (expected is None or expected.is_meta):
            raise Refused(str(error)) from None
        raise
    if result.dtype != dtype or result.device.type != call.device.type:
        raise Mismatch(f"the result is {result.dtype} on {result.device}")
    if expected is not None and expected.is_meta:
        same_form(result, expected, "the kernel")
    elif reference and expected is not None:
        check_values(call, result, reference, expected)
    if call.operator.definition.is_random and _has_values(call):
        same_values(call.run(), result, "an earlier call with the same seed")
    if has_kernel(call.operator, _META):
        on_meta = replace(call, device=_META)
        with _blaming(on_meta):
            arranged = ["strides"] * (not call.operator.definition.dispatch)
            same_form(on_meta.run(), result, f"the result on {call.device}", *arranged)
    for operator in derived:
        _check_derived(call, operator, result)


def _check_refusal(call: Call, refusal: Refused) -> None:
    # An element's error would be a device-side assert, which ends the process's use of the GPU.
    # A hand-written kernel need not have the checks of the formula beside it.
    if call.device.type == "cpu" and not call.operator.definition.dispatch:
        try:
            call.run()
        except RuntimeError:
            return
        if not call.operator.definition.is_random:
            raise Mismatch(f"the call succeeds, but Python's evaluation raises: {refusal}")


def _check_derived(source: Call, operator: Operator, result: torch.Tensor) -> None:
    example = dict(source.example)
    if operator.schema.argument(SELF.name) and SELF.name not in example:
        size = [1] if operator.schema.argument("size") else example["size"]
        example[SELF.name] = torch.zeros(size).tolist()  # type: ignore[call-overload]
        if isinstance(size, Sequence) and 0 in size[:-1]:
            # Lists cannot spell this shape.
            return
    call = replace(source, operator=operator, example=example)
    compare = same_values if _has_values(source) else same_form
    whose = f"`{source.operator.schema.full_name}`"
    with _blaming(call):
        compare(call.run(), result, whose)
    if operator.has_out:
        with _blaming(call, "with an `out` that has gaps, "):
            out = result.new_empty((*result.shape, 2))[..., 0]
            call.run(out)
            compare(out, result, whose)


def _opcheck(call: Call) -> None:
    """Its last check compares values."""
    if any(type(each) is int and each >= 2**63 for each in call.example.values()):
        # torch cannot trace such a Scalar.
        return
    checks = _OPCHECKS[: 3 if has_kernel(call.operator, _META) else 2]
    # To that check, NaN differs from itself.
    is_comparable = len(checks) == 3 and _has_values(call) and not call.run().isnan().any()
    compares = ("test_aot_dispatch_dynamic",) * is_comparable
    with _blaming(call), warnings.catch_warnings(action="ignore"):
        torch.library.opcheck(call.op, *call.arguments(), test_utils=(*checks, *compares))
