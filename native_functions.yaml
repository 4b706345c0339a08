# The standard library of factories. Schemas are torch's own, apart from alibi_bias.

- func: empty.memory_format(SymInt[] size, *, ..., MemoryFormat? memory_format=None) -> Tensor
  doc: A tensor whose elements are not initialised.
  autogen: empty.out, empty_like, empty_like.out, new_empty, new_empty.out
  kernel: |
    for index in grid(*size):
        pass

- func: empty_strided(SymInt[] size, SymInt[] stride, *, ...) -> Tensor
  doc: A tensor with the given strides, whose elements are not initialised.
  strides: stride
  autogen: empty_strided.out
  kernel: |
    for index in grid(*size):
        pass

- func: full(SymInt[] size, Scalar fill_value, *, ...) -> Tensor
  doc: A tensor filled with fill_value.
  dtype_from: fill_value
  autogen: full.out, full_like, full_like.out, new_full, new_full.out
  kernel: |
    for index in grid(*size):
        out[index] = fill_value

- func: zeros(SymInt[] size, *, ...) -> Tensor
  doc: A tensor of zeros.
  forward: full(size, 0.0)
  autogen: zeros.out, zeros_like, zeros_like.out, new_zeros, new_zeros.out

- func: ones(SymInt[] size, *, ...) -> Tensor
  doc: A tensor of ones.
  forward: full(size, 1.0)
  autogen: ones.out, ones_like, ones_like.out, new_ones, new_ones.out

- func: scalar_tensor(Scalar s, *, ...) -> Tensor
  doc: A tensor of no dimensions that holds s.
  autogen: scalar_tensor.out
  kernel: |
    for index in grid():
        out[index] = s

- func: arange(Scalar end, *, ...) -> Tensor
  forward: arange.start_step(0, end)
  autogen: arange.out

- func: arange.start(Scalar start, Scalar end, *, ...) -> Tensor
  forward: arange.start_step(start, end)

- func: arange.start_step(Scalar start, Scalar end, Scalar step=1, *, ...) -> Tensor
  doc: The values from start up to end, which is left out, step apart.
  dtypes: [integral, floating]
  dtype_from: [start, end, step, int]
  autogen: arange.start_out
  kernel: |
    assert step != 0, "step must be nonzero"
    assert isfinite(start) and isfinite(end), f"unsupported range: {start} -> {end}"
    assert end >= start if step > 0 else end <= start, "upper bound and lower bound inconsistent with step sign"
    if isinstance(end - start + step, int):
        count = int(-((start - end) // step))
    else:
        count = ceil((end - start) / step)
    whole = isinstance(start + step, int)
    first = int(start) if whole else 0
    stride = int(step) if whole else 0
    last = first + (count - 1) * stride
    for i in grid(count):
        if not whole:
            out[i] = float(start) + i * float(step)
        elif i < (count + 1) // 2:
            out[i] = first + i * stride
        else:
            # From the nearer end, so that no product passes 64 bits.
            out[i] = last - (count - 1 - i) * stride

- func: linspace(Scalar start, Scalar end, int steps, *, ...) -> Tensor
  doc: Evenly spaced values that begin with exactly start and end with exactly end.
  dtypes: [integral, floating, complex]
  dtype_from: [start, end, float]
  autogen: linspace.out
  kernel: |
    assert steps >= 0, f"number of steps must be non-negative, got {steps}"
    gaps = max(steps - 1, 1)
    span = (end - start) * 1.0
    step = end / gaps - start / gaps if abs(span) == inf else span / gaps
    truncated = isinstance(dtype.max, int)
    # Where float64 has too few bits for integer bounds, the step is a whole part and a remainder.
    reach = max(abs(start), abs(end))
    wide = truncated and isinstance(end - start, int) and 2**51 // gaps <= reach <= 2**63
    first, last = (int(start), int(end)) if wide else (0, 0)
    stride = abs(last - first) // gaps * (1 if last > first else -1)
    rest = last - first - stride * gaps
    for i in grid(steps):
        # From the nearer end, which is more accurate and keeps products within 64 bits.
        early = i < steps // 2
        k = i if early else i - gaps
        if i == 0:
            out[i] = start
        elif i == gaps:
            out[i] = end
        elif wide:
            below = (first if early else last) + stride * k + rest * k // gaps
            out[i] = below + (below < 0 and rest * k % gaps != 0)
        elif truncated:
            # Dividing last keeps whole values whole.
            out[i] = start + span * i / gaps
        else:
            out[i] = (start if early else end) + step * k

- func: eye(SymInt n, *, ...) -> Tensor
  forward: eye.m(n, n)
  autogen: eye.out

- func: eye.m(SymInt n, SymInt m, *, ...) -> Tensor
  doc: A matrix with ones on the diagonal and zeros elsewhere.
  autogen: eye.m_out
  kernel: |
    assert n >= 0, f"n must be greater or equal to 0, got {n}"
    assert m >= 0, f"m must be greater or equal to 0, got {m}"
    for i, j in grid(n, m):
        out[i, j] = i == j

- func: hann_window(int window_length, *, ...) -> Tensor
  forward: hann_window.periodic(window_length, True)
  autogen: hann_window.out

- func: hann_window.periodic(int window_length, bool periodic, *, ...) -> Tensor
  doc: The Hann window. A periodic one is the symmetric window of one more point, less its last.
  dtypes: floating
  autogen: hann_window.periodic_out
  kernel: |
    assert window_length >= 0, f"window_length must be non-negative, got {window_length}"
    period = window_length if periodic else window_length - 1
    step = pi / period
    for i in grid(window_length):
        # Unlike 0.5 - 0.5 * cos(x), a squared sine keeps its accuracy near the ends.
        out[i] = 1.0 if window_length == 1 else sin(step * min(i, period - i)) ** 2

- func: tril_indices(int row, int col, int offset=0, *, dtype=long, ...) -> Tensor
  doc: The rows, then the columns, of the elements on and below a diagonal of a matrix.
  forward: _triangle_indices(row, col, offset, False)
  autogen: tril_indices.out

- func: triu_indices(int row, int col, int offset=0, *, dtype=long, ...) -> Tensor
  doc: The rows, then the columns, of the elements on and above a diagonal of a matrix.
  forward: _triangle_indices(row, col, offset, True)
  autogen: triu_indices.out

- func: _triangle_indices(int row, int col, int offset, bool upper, *, dtype=long, ...) -> Tensor
  doc: What tril_indices and triu_indices share.
  dtypes: [int32, int64]
  kernel: |
    assert row >= 0, f"row must be non-negative, got {row}"
    assert col >= 0, f"col must be non-negative, got {col}"
    # An upper triangle is a lower one of the matrix turned by half a circle, read backwards.
    diagonal = col - row - offset if upper else offset
    # The lower one has empty rows, then rows that each grow by one, then full rows.
    empty = min(max(-diagonal, 0), row)
    shortest = min(max(diagonal, 0) + 1, col)
    growing = min(row - empty, col - shortest + 1) if shortest < col else 0
    bend = 2 * shortest - 1 if growing else 1
    sloped = growing * (growing + bend) // 2
    count = sloped + (row - empty - growing) * col
    for axis, position in grid(2, count):
        k = count - 1 - position if upper else position
        r = (isqrt(bend * bend + 8 * k) - bend) // 2
        c = k - r * (r + bend) // 2
        if count > sloped:
            if k >= sloped:
                r = growing + (k - sloped) // col
                c = (k - sloped) % col
        index = empty + r if axis == 0 else c
        extent = row if axis == 0 else col
        out[axis, position] = extent - 1 - index if upper else index

- func: alibi_bias(SymInt heads, SymInt n, *, ...) -> Tensor
  doc: Linear attention bias, one slope per head.
  dtypes: floating
  autogen: alibi_bias.out
  kernel: |
    assert heads > 0, f"heads must be positive, got {heads}"
    for h, i, j in grid(heads, n, n):
        slope = 2 ** (-8 * (h + 1) / heads)
        out[h, i, j] = -slope * abs(i - j)
