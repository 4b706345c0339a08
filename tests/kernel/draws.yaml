- func: pairs(int n, *, Generator? generator=None, ...) -> Tensor
  kernel: |
    shared = uniform()
    for i, j in grid(n, 5):
        total = 0.0
        for k in range(4):
            for inner in range(3):
                total += uniform()
        again = uniform()
        out[i, j] = (shared, total, uniform() - uniform(), again - again, uniform() < 0.001)[j]

- func: dice(int n, Scalar low, Scalar high, *, dtype=long, ...) -> Tensor
  kernel: |
    for i in grid(n):
        out[i] = randrange(low, high)

- func: dropped(Tensor rates, int n, *, ...) -> Tensor
  kernel: |
    for b, i in grid(rates.shape[0], n):
        out[b, i] = 0.0 if uniform() < rates[b] else 1.0
