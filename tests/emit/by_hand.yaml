# Operators with hand-written kernels, which are in by_hand.cpp, and forwards of every kind.

- func: sensor(SymInt[] size, int channel=3, *, dtype=int32, ...) -> Tensor
  dtypes: [int32, float32]
  autogen: sensor.out, sensor_like, new_sensor
  dispatch:
    CPU: sensor_cpu
  kernel: |
    for index in grid(*size):
        pass

- func: sensor.square(int n, *, ...) -> Tensor
  forward: sensor([2, 2], channel=n)

- func: anywhere(SymInt n, Tensor? weights=None, *, Generator? generator=None, ScalarType? other=half, ..., MemoryFormat? memory_format=None) -> Tensor
  autogen: anywhere.out
  dispatch:
    CompositeExplicitAutograd: anywhere_symint

- func: only_cpu(int[2] pair=5, float[] xs=[1, 2.5], SymInt? k=None, SymInt[]? more=None, *, ...) -> Tensor
  dispatch:
    CPU: only_cpu

- func: only_cpu.out(int n, *, Tensor(a!) out) -> Tensor(a!)
  dispatch:
    CPU: only_cpu_out

- func: steps(Scalar step, int[] size, int? offset=None, str name="a", float[]? unused=None, *, ...) -> Tensor
  dtype_from: step
  kernel: |
    for index in grid(*size):
        out[index] = index[-1] * step + (offset or 0) + (name == "b")

- func: steps.of_int(SymInt step, SymInt[] size, int offset, *, ...) -> Tensor
  forward: steps(step, size, offset, unused=[])

- func: steps_of(Tensor t, *, dtype=double, ...) -> Tensor
  forward: steps(2, t.shape, name="b")

- func: steps_of.out(Tensor t, *, Tensor(a!) out) -> Tensor(a!)
  forward: steps_of(t)

- func: columns(int n, int[] stride, *, ...) -> Tensor
  strides: stride
  kernel: |
    for i, j in grid(n, n):
        out[i, j] = j

- func: int(*, ...) -> Tensor
  forward: steps(True, [1], -9223372036854775808)

- func: view(float x, *, ...) -> Tensor
  forward: steps(x, [2], 100)

- func: view.whole(int x, *, ...) -> Tensor
  forward: columns(x, [1, 1])

- func: some(SymInt? offset=None, *, ...) -> Tensor
  forward: steps(1, [2], offset)

- func: view.flag(bool x, *, ...) -> Tensor
  forward: steps(-inf, [1, 2], name="é")

- func: view.tensor(Tensor x, *, ...) -> Tensor
  forward: steps(7, [2])

- func: parameter(int[] view, *, ..., MemoryFormat? memory_format=channels_last) -> Tensor
  autogen: parameter.out
  kernel: |
    for index in grid(*view):
        out[index] = 1

- func: parameter.plain(int[] size, *, ...) -> Tensor
  forward: parameter(size)
  autogen: new_parameter

- func: parameter.maybe(int[]? view, *, ...) -> Tensor
  forward: steps(1, [1])
