- func: right(int n, float x=0.5, *, ...) -> Tensor
  dtypes: [float32, float64]
  autogen: right.out
  examples:
    - (40,)
    - 3, x=2
  dispatch: {CPU: right}
  kernel: &wave |
    for i in grid(n):
        out[i] = 1 - cos(i * x)

- func: wrong_value(int n, float x=0.5, *, ...) -> Tensor
  dtypes: [float32, float64]
  examples: [(3,), (40,)]
  dispatch: {CPU: wrong_value}
  kernel: *wave

- func: wrong_dtype(int n, float x=0.5, *, ...) -> Tensor
  dtypes: [float32, float64]
  examples: [[3]]
  dispatch: {CPU: wrong_dtype}
  kernel: *wave

- func: wrong_meta(int n, float x=0.5, *, ...) -> Tensor
  dtypes: [float32, float64]
  examples: [[3]]
  dispatch: {CPU: right, Meta: wrong_meta}

- func: wrong_spread(int n, *, ...) -> Tensor
  dtypes: float32
  examples: [[3]]
  dispatch: {CPU: wrong_spread}
  kernel: &noise |
    for i in grid(n):
        out[i] = normal()

- func: wrong_together(int n, *, ...) -> Tensor
  dtypes: float32
  examples: [[3]]
  dispatch: {CPU: wrong_together}
  kernel: *noise

- func: right_noise(int n, *, ...) -> Tensor
  dtypes: float32
  examples: [[3]]
  dispatch: {CPU: right_noise}
  kernel: *noise

- func: wrong_mask(int n, *, ...) -> Tensor
  dtypes: float32
  examples: [[3]]
  dispatch: {CPU: wrong_mask}
  kernel: |
    for i in grid(n):
        out[i] = 0.0 if i == 0 else dtype.min

- func: right_quotient(int n, Scalar large, *, ...) -> Tensor
  dtypes: [float32, complex128]
  examples:
    - (1000, 18446744073709551615)
  kernel: |
    for i in grid(n):
        out[i] = sin(i) / cos(i) if i else (1 / complex(i, 0)).real + large

- func: bad_example(int n, *, ...) -> Tensor
  examples: [[-1]]
  forward: right(n)

- func: untried(int n, *, ...) -> Tensor
  forward: right(n)
