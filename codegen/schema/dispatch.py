"""The dispatch keys that a registry may give kernels to."""

from dataclasses import dataclass

from .enums import DEVICES

ANY_DEVICE = "CompositeExplicitAutograd"
# A kernel made of other operators, whose gradient follows from theirs.
IMPLICIT = "CompositeImplicitAutograd"
# Those that serve every device.
COMPOSITES = (ANY_DEVICE, f"{ANY_DEVICE}NonFunctional", IMPLICIT)


@dataclass(frozen=True)
class DispatchKey:
    name: str
    # The macro without which it is left out, or empty.
    condition: str = ""
    # Whether it stands for the strided tensors of one device.
    is_dense: bool = False
    # Whether its kernels need their device to be made current.
    is_accelerator: bool = False


_KINDS = ("", "Sparse", "SparseCsr", "Quantized", "NestedTensor")
_OTHERS = (
    *(*COMPOSITES, f"{IMPLICIT}NestedTensor"),
    *("MkldnnCPU", "ZeroTensor", "Autograd", "AutocastCPU", "AutocastCUDA"),
)

DISPATCH_KEYS = {
    kind + device.dispatch_key: DispatchKey(
        kind + device.dispatch_key, device.condition, not kind, device.name not in ("cpu", "meta")
    )
    for kind in _KINDS
    for device in DEVICES
} | {name: DispatchKey(name) for name in _OTHERS}
