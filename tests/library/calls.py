"""One call of every overload of the standard library."""

import torch

SIZE = [2, 3]


def _self():
    return torch.zeros(SIZE)


FUNCTIONAL = {
    "empty.memory_format": lambda: (SIZE,),
    "empty_strided": lambda: (SIZE, [1, 2]),
    "full": lambda: (SIZE, 2.5),
    "zeros": lambda: (SIZE,),
    "ones": lambda: (SIZE,),
    **{f"{name}_like": lambda: (_self(),) for name in ("empty", "zeros", "ones")},
    **{f"new_{name}": lambda: (_self(), [4]) for name in ("empty", "zeros", "ones")},
    "full_like": lambda: (_self(), 2),
    "new_full": lambda: (_self(), [4], 2),
    "scalar_tensor": lambda: (2,),
    "arange": lambda: (5,),
    "arange.start": lambda: (1, 5.5),
    "arange.start_step": lambda: (9, 1, -2),
    "linspace": lambda: (0, 2, 5),
    "eye": lambda: (3,),
    "eye.m": lambda: (2, 3),
    "hann_window": lambda: (4,),
    "hann_window.periodic": lambda: (5, False),
    "tril_indices": lambda: (3, 4, 1),
    "triu_indices": lambda: (3, 4),
    "alibi_bias": lambda: (2, 3),
}

# The overload that each `out=` form is like.
OUT = {
    "empty.out": "empty.memory_format",
    "arange.start_out": "arange.start_step",
    "eye.m_out": "eye.m",
    "hann_window.periodic_out": "hann_window.periodic",
    **{f"{name}.out": name for name in FUNCTIONAL if "." not in name},
}


def overload(package, full_name):
    name, _, variant = full_name.partition(".")
    return getattr(getattr(getattr(torch.ops, package.__name__), name), variant or "default")


def function(package, full_name):
    return getattr(package, full_name.partition(".")[0])


def has_values(full_name):
    return "empty" not in full_name
