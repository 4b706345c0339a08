# yaml-language-server: $schema=registry.schema.json
- func: ramp(SymInt n, float slope=1.0, *, ...) -> Tensor
  doc: The first n multiples of slope, from 0.
  dtypes: floating
  autogen: ramp.out
  examples:
    - (5, 0.5)
  kernel: |
    for i in grid(n):
        out[i] = i * slope
