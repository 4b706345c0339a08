"""Runs every example of a built package, and reports."""

import sys
from collections import defaultdict

import torch

from ..diagnostics import Diagnostic, OpmintError, counted
from ..generation import Job
from ..registry.model import Operator
from .calls import Call
from .checks import Failure, check_example, has_kernel


def devices_for(name: str, has_cuda: bool) -> list[torch.device]:
    if not name:
        present = ["cpu", *["cuda"] * (has_cuda and torch.cuda.is_available())]
        return list(map(torch.device, present))
    try:
        device = torch.empty(0, device=name).device
    except (AssertionError, ImportError, RuntimeError) as error:
        raise OpmintError(
            f"error: cannot use the device `{name}`: {error}".split("\n")[0]
        ) from None
    if device.type == "meta":
        raise OpmintError("error: `meta` has no values. It is checked beside every other device.")
    return [device]


def verify(job: Job, devices: list[torch.device]) -> int:
    derived = defaultdict(list)
    for operator in job.registry.operators:
        derived[operator.source if operator.is_derived else None].append(operator)
    entries = [operator for operator in derived[None] if operator.is_factory]
    unchecked, failed = [], 0
    for operator in entries:
        served = [each for each in devices if has_kernel(operator, each)]
        if operator.examples and served:
            failed += not _verify_entry(job.namespace, operator, derived[operator], served)
        else:
            unchecked.append(operator.schema.full_name)
    if unchecked:
        print(f"Without `examples`, or a kernel for the device: {', '.join(unchecked)}")
    if len(unchecked) == len(entries):
        raise OpmintError(f"{job.file.path}: error: nothing to verify\n  Give an entry `examples`.")
    passed = counted(len(entries) - len(unchecked) - failed, "entry", "entries")
    print(f"{passed} passed on {' and '.join(map(str, devices))}, {failed} failed")
    return 1 if failed else 0


def _verify_entry(
    namespace: str, operator: Operator, derived: list[Operator], devices: list[torch.device]
) -> bool:
    name = operator.schema.full_name
    calls = [
        Call(namespace, operator, example, None, device)
        for example in operator.examples
        for device in devices
    ]
    try:
        count = sum(check_example(call, derived) for call in calls)
    except Failure as failure:
        print(f"FAILED  {name}", flush=True)
        print(Diagnostic(operator.position, failure.problem, f"In {failure.call}"), file=sys.stderr)
        return False
    kernel = operator.definition.kernel
    is_compared = kernel and (kernel.kernel.stored or not operator.definition.dispatch)
    note = "" if is_compared else "; no formula to compare its values with"
    print(f"ok      {name} ({counted(count, 'case')}{note})", flush=True)
    return True
