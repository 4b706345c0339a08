"""Calls of overloads of the standard library. `opmint verify` calls all of them."""

import torch

SIZE = [2, 3]


def _self():
    return torch.zeros(SIZE)


FUNCTIONAL = {
    "empty.memory_format": lambda: (SIZE,),
    "empty_strided": lambda: (SIZE, [1, 2]),
    "empty_permuted": lambda: (SIZE, [1, 0]),
    "new_empty_strided": lambda: (_self(), SIZE, [1, 2]),
    "logspace": lambda: (0, 2, 5),
    "linspace.Tensor_Scalar": lambda: (torch.tensor(1), 2, 3),
    "kaiser_window.beta": lambda: (5, True, 3.0),
    "fft_fftfreq": lambda: (5,),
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
    "kaiser_window.beta_out": "kaiser_window.beta",
    "linspace.Tensor_Scalar_out": "linspace.Tensor_Scalar",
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
