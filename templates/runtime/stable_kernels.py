"""The factories' kernels under the stable ABI: what C++ cannot see there is done here."""

import warnings
from operator import methodcaller
from typing import Any

import torch

from .factories import Arguments, Factory
from .seeds import drawn_seed
from .shapes import CPU, check_items, options_of, placed

# As `Sent` of runtime/stable_glue.h.
_BOOL, _INT, _FLOAT, _COMPLEX, _UNSIGNED, _NONE, _UNKNOWN = 0, 1, 2, 3, 4, 5, 8


def number(value: Any) -> tuple[int, int, float, float]:
    """A Scalar, in types that the ABI has. No bit is lost."""
    kind = type(value)
    if kind is float:
        return _FLOAT, 0, value, 0.0
    if kind is int:
        return (_INT, value, 0.0, 0.0) if value < 2**63 else (_UNSIGNED, value - 2**64, 0.0, 0.0)
    if kind is bool:
        return _BOOL, int(value), 0.0, 0.0
    if kind is complex:
        return _COMPLEX, 0, value.real, value.imag
    if value is None:
        return _NONE, 0, 0.0, 0.0
    sent = _COMPLEX if value.is_complex() else _FLOAT if value.is_floating_point() else _INT
    return sent | _UNKNOWN, 0, 0.0, 0.0


# Unlike an operator's own call, this asks no argument for a `__torch_function__`.
_call = torch._C._dispatch_call_boxed
_item = methodcaller("item")


def _item_on_meta(tensor: torch.Tensor) -> Any:
    return tensor if tensor.is_meta else tensor.item()


def compute(factory: Factory, given: Arguments) -> torch.Tensor:
    """Every small call pays for each line, so the usual ones are told apart early."""
    definition, out = factory.definition, given.get("out")
    options = options_of(factory, given)
    dtype, device, pinned = options.values()
    if device is not CPU and (device.type not in ("cpu", "meta") or device.index):
        try:
            # torch sets the device up.
            options["device"] = device = torch.empty(0, device=device).device
        except (ImportError, RuntimeError) as error:
            problem = f"cannot use the device {device}: {error}".partition("\n")[0][:200]
            raise NotImplementedError(f"{factory.plain_name}: {problem}") from error
    target = _prepared(factory, given, out, options) if factory.tensors or pinned else None
    passed = factory.bind(
        given, _item_on_meta if device is not CPU and device.type == "meta" else _item
    )
    seed = _seed(factory, given, passed, device) if definition.is_random else None
    try:
        made: torch.Tensor = _call(
            factory.hidden._handle,
            *definition.send(*passed.values()),
            dtype,
            device,
            pinned,
            target,
            seed,
        )
    except RuntimeError as error:
        raise RuntimeError(f"{factory.plain_name}: {str(error).removeprefix(': ')}") from None
    if out is not None:
        if made is not out:
            _resize(factory.plain_name, out, made, given)
            out.copy_(made)
        torch.autograd.graph.increment_version(out)
        return out  # type: ignore[no-any-return]
    if made is target or (given.get("memory_format") is None and target is None):
        return made
    arranged = placed(factory, given, made.shape, options)
    if arranged is None or arranged.stride() == made.stride():
        return made
    return arranged if definition.only_allocates else arranged.copy_(made)


def refuse_gradients(factory: Factory, given: Arguments) -> None:
    for name in factory.reads:
        if (tensor := given[name]) is not None and (
            (tensor.requires_grad and torch.is_grad_enabled())
            or torch.autograd.forward_ad.unpack_dual(tensor).tangent is not None  # type: ignore[no-untyped-call]
        ):
            problem = f"no gradient flows to '{name}', which requires one; detach it"
            raise RuntimeError(f"{factory.plain_name}: {problem}")


def _prepared(
    factory: Factory, given: Arguments, out: torch.Tensor | None, options: Arguments
) -> torch.Tensor | None:
    """Checks the tensors, and gives one that the kernel may write in place."""
    if options["pin_memory"]:
        torch.empty(0, **options)
    check_items(factory, given)
    refuse_gradients(factory, given)
    if out is None:
        follows = "memory_format" in given and factory.has_self
        return placed(factory, given, given["self"].shape, options) if follows else None
    name = factory.plain_name
    if out.requires_grad and torch.is_grad_enabled():
        problem = "out= does not support automatic differentiation, but the tensor requires grad"
        raise RuntimeError(f"{name}: {problem}")
    if out.is_inference() and not torch.is_inference_mode_enabled():
        raise RuntimeError(f"{name}: an inference tensor cannot be written outside inference mode")
    if any(_shares(out, given[each]) for each in factory.tensors if each != "out"):
        problem = "some elements of an input and of out refer to a single memory location"
        raise RuntimeError(f"{name}: {problem}")
    return None if out.is_conj() or out.is_neg() else out


def _shares(out: torch.Tensor, other: torch.Tensor | None) -> bool:
    """As for torch's operators, tensors with gaps may interleave."""
    if other is None or other.layout != torch.strided or not (out.numel() and other.numel()):
        return False
    if out.untyped_storage() is not other.untyped_storage():
        return False
    spans, is_dense = [], True
    for each in (out, other):
        reach = sum((size - 1) * step for size, step in zip(each.shape, each.stride(), strict=True))
        is_dense &= reach + 1 == each.numel()
        spans.append([(each.storage_offset() + end) * each.itemsize for end in (0, reach + 1)])
    (begin, end), (other_begin, other_end) = spans
    return bool(begin < other_end and other_begin < end if is_dense else begin == other_begin)


def _resize(name: str, out: torch.Tensor, made: torch.Tensor, given: Arguments) -> None:
    if out.shape == made.shape:
        return
    storage = out.untyped_storage()
    is_fixed = not storage.resizable() or (out.is_cpu and storage.is_shared())
    if (
        is_fixed
        and made.numel()
        and (out.storage_offset() + made.numel()) * out.itemsize > len(storage)
    ):
        raise RuntimeError(f"{name}: the storage of out is too small, and is not resizable")
    if out.numel():
        shapes = f"it had shape {list(out.shape)}, and the result has {list(made.shape)}"
        warnings.warn(f"An output with one or more elements was resized: {shapes}", stacklevel=4)
    memory_format = given.get("memory_format")
    kept = memory_format == torch.preserve_format
    out.resize_(made.shape, memory_format=None if kept else memory_format)


def _seed(factory: Factory, given: Arguments, passed: Arguments, device: torch.device) -> Any:
    if factory.takes_seed and factory.definition.follows_seed:
        return next(iter(given.values()))
    if all(passed[each] is None for each in factory.generators):
        # The library draws one.
        return None
    if not factory.definition.follows_seed:
        raise NotImplementedError(
            f"{factory.plain_name}: the stable ABI cannot hand a Generator to a hand-written "
            "kernel; seed the default one with torch.manual_seed"
        )
    return drawn_seed(passed, device)
