- func: welch_window(int n, *, ...) -> Tensor
  dtypes: floating
  kernel: |
    assert n > 1, f"n must be at least 2, got {n}"
    for i in grid(n):
        out[i] = 1 - (2 * i / (n - 1) - 1) ** 2
