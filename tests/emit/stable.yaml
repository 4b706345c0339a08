# What only a user's registry has, for the stable ABI. The kernels are in stable.cpp.

- func: ramp(SymInt n, Scalar step=1, str unit="m", *, ...) -> Tensor
  dtype_from: step
  autogen: ramp.out
  kernel: |
    for i in grid(n):
        out[i] = i * step * (1000 if unit == "km" else 1)

- func: noise(int[] size, *, Generator? generator=None, ...) -> Tensor
  dtypes: floating
  autogen: new_noise
  kernel: |
    for index in grid(*size):
        out[index] = uniform()

- func: sensor(SymInt[] size, Scalar channel=3, str? mode=None, *, dtype=int32, ...) -> Tensor
  dtypes: [int32, float32]
  autogen: sensor.out, sensor_like, new_sensor
  dispatch:
    CPU: sensor_cpu
  kernel: |
    for index in grid(*size):
        pass

- func: bump_(Tensor(a!) self, float by=1.0) -> Tensor(a!)
  dispatch:
    CPU: bump_

- func: sizes(Tensor[] parts, Tensor? extra=None, int[] pad=[1, 2], str name="a") -> (Tensor[], int)
  dispatch:
    CompositeExplicitAutograd: sizes

- func: clear(Tensor(a!) out, SymInt count) -> ()
  dispatch:
    CPU: clear
