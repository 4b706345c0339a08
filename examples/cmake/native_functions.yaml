- func: distances(SymInt n, *, dtype=long, ...) -> Tensor
  doc: How far apart each two positions are.
  kernel: |
    for i, j in grid(n, n):
        out[i, j] = abs(i - j)
