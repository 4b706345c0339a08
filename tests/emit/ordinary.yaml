- func: ramp(int n, *, ...) -> Tensor
  kernel: |
    for i in grid(n):
        out[i] = i

- func: scaled(Tensor self, float factor=2.0, *, ScalarType? dtype=None) -> Tensor
  doc: A multiple.
  tags: pointwise
  autogen: scaled.out
  dispatch:
    CPU, Meta: scaled

- func: bump_(Tensor(a!) self, Scalar by=1) -> Tensor(a!)
  dispatch:
    CPU: bump_

- func: halves(Tensor[] parts, Tensor? extra=None, int[2] pad=1) -> (Tensor[], int)
  dispatch:
    CompositeExplicitAutograd: halves

- func: clear(Tensor(a!) out, SymInt from) -> ()
  dispatch:
    CPU: clear_symint

- func: twice(Tensor x) -> Tensor

- func: paired(Tensor a, Tensor b) -> bool
  dispatch:
    PrivateUse1: paired

- func: step(Tensor(a!) x, Tensor(b!) y, int[2]? by=1, str eq="...i") -> (Tensor(a!), Tensor(b!))
  doc: Writes through pointers.
  dispatch:
    CPU: step
