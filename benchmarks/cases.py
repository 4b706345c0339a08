"""A call of each operator of the library, for a result of about `n` elements."""

import math
from dataclasses import dataclass

import torch

FLOATS = (torch.float32, torch.bfloat16)
REALS = (*FLOATS, torch.int64)
INTEGERS = (torch.int64, torch.float32, torch.bfloat16)


@dataclass(frozen=True)
class Case:
    name: str
    # In Python. With braces for brackets, they are C++ too.
    arguments: str
    # The first is its usual one.
    dtypes: tuple[torch.dtype, ...] = FLOATS
    # NumPy's, where `t` is the dtype and `a` is `x`.
    numpy: str = ""
    # For a second case of the same operator.
    remark: str = ""

    @property
    def label(self) -> str:
        return f"{self.name}, {self.remark}" if self.remark else self.name


OF_TORCH = [
    Case("empty", "[n]", REALS, "np.empty(n, t)"),
    Case("empty_strided", "[side, side], [1, side]", REALS),
    Case("empty_permuted", "[side, side], [1, 0]", REALS),
    Case("zeros", "[n]", REALS, "np.full(n, 0, t)"),
    Case("ones", "[n]", REALS, "np.ones(n, t)"),
    Case("full", "[n], 7", REALS, "np.full(n, 7, t)"),
    Case("ones_like", "x", REALS, "np.ones_like(a)"),
    Case("new_full", "x, [n], 7", REALS),
    Case("arange", "n", INTEGERS, "np.arange(n, dtype=t)"),
    Case("linspace", "0, 1000, n", REALS, "np.linspace(0, 1000, n, dtype=t)"),
    Case("linspace", "start, end, n", remark="tensors"),
    Case("logspace", "0, 3, n, 10.0", REALS, "np.logspace(0, 3, n, dtype=t)"),
    Case("eye", "side", REALS, "np.eye(side, dtype=t)"),
    Case("eye", "n / 3, 3", REALS, remark="3 columns"),
    Case("hann_window", "n", numpy="np.hanning(n)"),
    Case("hamming_window", "n", numpy="np.hamming(n)"),
    Case("blackman_window", "n", numpy="np.blackman(n)"),
    Case("bartlett_window", "n", numpy="np.bartlett(n)"),
    Case("kaiser_window", "n", numpy="np.kaiser(n, 12)"),
    Case("fft_fftfreq", "n, 1.0", numpy="np.fft.fftfreq(n)"),
    Case("fft_rfftfreq", "2 * n, 1.0", numpy="np.fft.rfftfreq(2 * n)"),
    Case("tril_indices", "side, side, 0", (torch.int64,), "np.tril_indices(side)"),
    Case("triu_indices", "side, side, 0", (torch.int64,), "np.triu_indices(side)"),
    Case("rand", "[n]", numpy="rng.random(n, t)"),
    Case("randn", "[n]", numpy="rng.standard_normal(n, t)"),
    Case("randint", "100, [n]", INTEGERS, "rng.integers(100, size=n)"),
    Case("randperm", "n", (torch.int64,), "rng.permutation(n)"),
]
RECIPES = [
    Case("trunc_normal", "[n]"),
    Case("causal_mask", "side"),
    Case("alibi_bias", "4, (side + 1) / 2"),
    Case("rope_cache_llama3", "rows, width"),
    Case("sinusoid_table", "rows, width"),
    Case("sinusoid_table", "n / 4, 4", remark="4 columns"),
    Case("timestep_embedding", "per_row, width"),
    Case("sliding_window_bias", "side, side, side / 4 + 1"),
    Case("padding_mask", "per_row, width", (torch.bool, *REALS)),
    Case("padding_mask", "per_five, 5", (torch.bool, *REALS), remark="5 columns"),
    Case("t5_buckets", "side, side", INTEGERS),
    Case("mel_filterbank", "rows + 1, width, 16000.0"),
    Case("dft_matrix", "side", (torch.complex64,)),
    Case("hadamard", "power", REALS),
    Case("coordinate_grid", "(side + 1) / 2, side"),
    Case("smooth_one_hot", "per_row, width"),
    Case("smooth_one_hot", "per_five, 5", remark="5 columns"),
    Case("tukey_window", "n"),
]


def variables(n: int, device: str) -> dict[str, object]:
    side, width = math.isqrt(n), min(n // 2, 128) // 2 * 2
    return {
        "n": n,
        "side": side,
        "power": 1 << side.bit_length() - 1,
        "rows": n // width,
        "width": width,
        "start": torch.tensor(0.0),
        "end": torch.tensor(1.0),
        "x": torch.empty(n, device=device),
        "per_row": torch.arange(n // width, device=device) * 7 % width,
        "per_five": torch.arange(n // 5, device=device) * 7 % 5,
    }
