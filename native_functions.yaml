# yaml-language-server: $schema=generated/registry.schema.json
# The standard library of factories. Up to the recipes, its schemas are torch's own.

- func: empty.memory_format(SymInt[] size, *, ..., MemoryFormat? memory_format=None) -> Tensor
  doc: A tensor whose elements are not initialised.
  autogen: empty.out, empty_like, empty_like.out, new_empty, new_empty.out
  examples:
    - (2, 3)
  kernel: |
    for index in grid(*size):
        pass

- func: empty_strided(SymInt[] size, SymInt[] stride, *, ...) -> Tensor
  doc: A tensor with the given strides, whose elements are not initialised.
  strides: stride
  autogen: empty_strided.out, new_empty_strided, new_empty_strided.out
  examples:
    - ([2, 3], [1, 2])
  kernel: |
    for index in grid(*size):
        pass

- func: empty_permuted(SymInt[] size, int[] physical_layout, *, ...) -> Tensor
  doc: A dense tensor whose dimensions lie in memory in the given order, outermost first.
  dim_order: physical_layout
  autogen: empty_permuted.out
  examples:
    - ([2, 3, 4], [2, 0, 1])
  kernel: |
    for index in grid(*size):
        pass

- func: full(SymInt[] size, Scalar fill_value, *, ...) -> Tensor
  doc: A tensor filled with fill_value.
  dtype_from: fill_value
  autogen: full.out, full_like, full_like.out, new_full, new_full.out
  examples:
    - ([2, 3], 2.5)
    - ([], 7)
  kernel: |
    for index in grid(*size):
        out[index] = fill_value

- func: zeros(SymInt[] size, *, ...) -> Tensor
  doc: A tensor of zeros.
  forward: full(size, 0.0)
  autogen: zeros.out, zeros_like, zeros_like.out, new_zeros, new_zeros.out
  examples:
    - (2, 3)

- func: ones(SymInt[] size, *, ...) -> Tensor
  doc: A tensor of ones.
  forward: full(size, 1.0)
  autogen: ones.out, ones_like, ones_like.out, new_ones, new_ones.out
  examples:
    - (2, 3)

- func: scalar_tensor(Scalar s, *, ...) -> Tensor
  doc: A tensor of no dimensions that holds s.
  autogen: scalar_tensor.out
  examples:
    - (2,)
  kernel: |
    for index in grid():
        out[index] = s

- func: arange(Scalar end, *, ...) -> Tensor
  forward: arange.start_step(0, end)
  autogen: arange.out
  examples:
    - (5,)

- func: arange.start(Scalar start, Scalar end, *, ...) -> Tensor
  forward: arange.start_step(start, end)
  examples:
    - (1, 5.5)

- func: arange.start_step(Scalar start, Scalar end, Scalar step=1, *, ...) -> Tensor
  doc: The values from start up to end, which is left out, step apart.
  dtypes: [integral, floating]
  dtype_from: [start, end, step, int]
  autogen: arange.start_out
  examples:
    - (9, 1, -2)
    - (0, 0.9, 0.3)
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
  examples:
    - (0, 2, 5)
    - (-1.5, 1j, 4)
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

- func: linspace.Tensor_Tensor(Tensor start, Tensor end, int steps, *, ...) -> Tensor
  forward: linspace(start.item(), end.item(), steps)
  autogen: linspace.Tensor_Tensor_out
  examples:
    - (0, 2.0, 5)

- func: linspace.Tensor_Scalar(Tensor start, Scalar end, int steps, *, ...) -> Tensor
  forward: linspace(start.item(), end, steps)
  autogen: linspace.Tensor_Scalar_out
  examples:
    - (0.5, 2, 4)

- func: linspace.Scalar_Tensor(Scalar start, Tensor end, int steps, *, ...) -> Tensor
  forward: linspace(start, end.item(), steps)
  autogen: linspace.Scalar_Tensor_out
  examples:
    - (0, 9, 4)

- func: logspace(Scalar start, Scalar end, int steps, float base=10.0, *, ...) -> Tensor
  doc: The powers of base whose exponents are evenly spaced from start to end.
  dtypes: [integral, floating, complex]
  dtype_from: [start, end, float]
  autogen: logspace.out
  examples:
    - (0, 2, 5)
    - (-1, 3.5, 4, base=2.0)
  kernel: |
    assert steps >= 0, f"number of steps must be non-negative, got {steps}"
    gaps = max(steps - 1, 1)
    first, last = start * 1.0, end * 1.0
    radix = complex(base) if dtype.is_complex and base < 0 else base
    for i in grid(steps):
        # From the nearer end, and dividing last, so that whole exponents are whole.
        early = i < max(steps // 2, 1)
        k = i if early else i - gaps
        out[i] = radix ** ((first if early else last) + ((last - first) * k / gaps if k else 0.0))

- func: logspace.Tensor_Tensor(Tensor start, Tensor end, int steps, float base=10.0, *, ...) -> Tensor
  forward: logspace(start.item(), end.item(), steps, base)
  autogen: logspace.Tensor_Tensor_out
  examples:
    - (0, 2.0, 3)

- func: logspace.Tensor_Scalar(Tensor start, Scalar end, int steps, float base=10.0, *, ...) -> Tensor
  forward: logspace(start.item(), end, steps, base)
  autogen: logspace.Tensor_Scalar_out
  examples:
    - (0.5, 2, 4)

- func: logspace.Scalar_Tensor(Scalar start, Tensor end, int steps, float base=10.0, *, ...) -> Tensor
  forward: logspace(start, end.item(), steps, base)
  autogen: logspace.Scalar_Tensor_out
  examples:
    - (0, 3, 4, 2.0)

- func: eye(SymInt n, *, ...) -> Tensor
  forward: eye.m(n, n)
  autogen: eye.out
  examples:
    - (3,)

- func: eye.m(SymInt n, SymInt m, *, ...) -> Tensor
  doc: A matrix with ones on the diagonal and zeros elsewhere.
  autogen: eye.m_out
  examples:
    - (2, 3)
  kernel: |
    assert n >= 0, f"n must be greater or equal to 0, got {n}"
    assert m >= 0, f"m must be greater or equal to 0, got {m}"
    for i, j in grid(n, m):
        out[i, j] = i == j

- func: hann_window(int window_length, *, ...) -> Tensor
  forward: hann_window.periodic(window_length, True)
  autogen: hann_window.out
  examples:
    - (6,)

- func: hann_window.periodic(int window_length, bool periodic, *, ...) -> Tensor
  doc: The Hann window. A periodic one is the symmetric window of one more point, less its last.
  dtypes: floating
  autogen: hann_window.periodic_out
  examples:
    - (5, False)
  kernel: |
    assert window_length >= 0, f"window_length must be non-negative, got {window_length}"
    period = window_length if periodic else window_length - 1
    step = pi / period
    for i in grid(window_length):
        # Unlike 0.5 - 0.5 * cos(x), a squared sine keeps its accuracy near the ends.
        out[i] = 1.0 if window_length == 1 else sin(step * min(i, period - i)) ** 2

- func: hamming_window(int window_length, *, ...) -> Tensor
  forward: hamming_window.periodic(window_length, True)
  autogen: hamming_window.out
  examples:
    - (6,)

- func: hamming_window.periodic(int window_length, bool periodic, *, ...) -> Tensor
  forward: hamming_window.periodic_alpha(window_length, periodic, 0.54)
  autogen: hamming_window.periodic_out
  examples:
    - (5, False)

- func: hamming_window.periodic_alpha(int window_length, bool periodic, float alpha, *, ...) -> Tensor
  forward: hamming_window.periodic_alpha_beta(window_length, periodic, alpha, 0.46)
  autogen: hamming_window.periodic_alpha_out
  examples:
    - (5, True, 0.6)

- func: hamming_window.periodic_alpha_beta(int window_length, bool periodic, float alpha, float beta, *, ...) -> Tensor
  doc: The Hamming window, alpha - beta * cos(x).
  dtypes: floating
  autogen: hamming_window.periodic_alpha_beta_out
  examples:
    - (7, False, 0.6, 0.4)
    - (1, True, 0.6, 0.4)
  kernel: |
    assert window_length >= 0, f"window_length must be non-negative, got {window_length}"
    period = window_length if periodic else window_length - 1
    for i in grid(window_length):
        hann = sin(pi / period * min(i, period - i)) ** 2
        out[i] = 1.0 if window_length == 1 else alpha - beta + 2 * beta * hann

- func: blackman_window(int window_length, *, ...) -> Tensor
  forward: blackman_window.periodic(window_length, True)
  autogen: blackman_window.out
  examples:
    - (6,)

- func: blackman_window.periodic(int window_length, bool periodic, *, ...) -> Tensor
  doc: The Blackman window, 0.42 - 0.5 * cos(x) + 0.08 * cos(2 * x).
  dtypes: floating
  autogen: blackman_window.periodic_out
  examples:
    - (5, False)
  kernel: |
    assert window_length >= 0, f"window_length must be non-negative, got {window_length}"
    period = window_length if periodic else window_length - 1
    for i in grid(window_length):
        hann = sin(pi / period * min(i, period - i)) ** 2
        out[i] = 1.0 if window_length == 1 else hann * (0.36 + 0.64 * hann)

- func: bartlett_window(int window_length, *, ...) -> Tensor
  forward: bartlett_window.periodic(window_length, True)
  autogen: bartlett_window.out
  examples:
    - (6,)

- func: bartlett_window.periodic(int window_length, bool periodic, *, ...) -> Tensor
  doc: The Bartlett window, a triangle that is 0 at its ends.
  dtypes: floating
  autogen: bartlett_window.periodic_out
  examples:
    - (5, False)
  kernel: |
    assert window_length >= 0, f"window_length must be non-negative, got {window_length}"
    period = window_length if periodic else window_length - 1
    for i in grid(window_length):
        out[i] = 1.0 if window_length == 1 else min(i, period - i) / (period / 2)

- func: kaiser_window(int window_length, *, ...) -> Tensor
  forward: kaiser_window.periodic(window_length, True)
  autogen: kaiser_window.out
  examples:
    - (6,)

- func: kaiser_window.periodic(int window_length, bool periodic, *, ...) -> Tensor
  forward: kaiser_window.beta(window_length, periodic, 12.0)
  autogen: kaiser_window.periodic_out
  examples:
    - (5, False)

- func: kaiser_window.beta(int window_length, bool periodic, float beta, *, ...) -> Tensor
  doc: The Kaiser window, which a larger beta makes narrower.
  dtypes: floating
  autogen: kaiser_window.beta_out
  examples:
    - (3, False, 100.0)
    - (8, True, 3.0)
  kernel: |
    assert window_length >= 0, f"window_length must be non-negative, got {window_length}"
    assert not abs(beta) > 700, f"beta must be at most 700, got {beta}"
    period = window_length if periodic else window_length - 1
    scale = 1 / i0(beta)
    for i in grid(window_length):
        x = 2 * beta / period * sqrt(float(i) * (period - i))
        out[i] = 1.0 if window_length == 1 or i == period - i else i0(x) * scale

- func: fft_fftfreq(int n, float d=1.0, *, ...) -> Tensor
  doc: The frequencies of an FFT of n samples that are d apart.
  dtypes: [floating, complex]
  autogen: fft_fftfreq.out
  examples:
    - (5,)
    - (4, 0.1)
  kernel: |
    for i in grid(n):
        out[i] = (i if i < (n + 1) // 2 else i - n) * (1 / (n * d))

- func: fft_rfftfreq(int n, float d=1.0, *, ...) -> Tensor
  doc: The frequencies of a real FFT of n samples that are d apart.
  dtypes: [floating, complex]
  autogen: fft_rfftfreq.out
  examples:
    - (5, 0.5)
  kernel: |
    assert n >= 0, f"n must be non-negative, got {n}"
    for i in grid(n // 2 + 1):
        out[i] = i * (1 / (n * d))

- func: tril_indices(int row, int col, int offset=0, *, dtype=long, ...) -> Tensor
  doc: The rows, then the columns, of the elements on and below a diagonal of a matrix.
  forward: _triangle_indices(row, col, offset, False)
  autogen: tril_indices.out
  examples:
    - (3, 4, 1)

- func: triu_indices(int row, int col, int offset=0, *, dtype=long, ...) -> Tensor
  doc: The rows, then the columns, of the elements on and above a diagonal of a matrix.
  forward: _triangle_indices(row, col, offset, True)
  autogen: triu_indices.out
  examples:
    - (3, 4)

- func: _triangle_indices(int row, int col, int offset, bool upper, *, dtype=long, ...) -> Tensor
  doc: What tril_indices and triu_indices share.
  dtypes: [int32, int64]
  examples:
    - (4, 3, -1, True)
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

- func: rand(SymInt[] size, *, ...) -> Tensor
  forward: rand.generator(size, generator=None)
  autogen: rand.out, rand_like, rand_like.out
  examples:
    - (2, 3)

- func: rand.generator(SymInt[] size, *, Generator? generator, ...) -> Tensor
  doc: Uniform random numbers in [0, 1).
  dtypes: [floating, complex]
  autogen: rand.generator_out, rand_like.generator, rand_like.generator_out
  examples:
    - (4,)
  kernel: |
    for index in grid(*size):
        if dtype.is_complex:
            out[index] = complex(uniform(), uniform())
        else:
            out[index] = uniform()

- func: randn(SymInt[] size, *, ...) -> Tensor
  forward: randn.generator(size, generator=None)
  autogen: randn.out, randn_like, randn_like.out
  examples:
    - (2, 3)

- func: randn.generator(SymInt[] size, *, Generator? generator, ...) -> Tensor
  doc: Normal random numbers, with a mean of 0 and a variance of 1.
  forward: normal.float_float(0.0, 1.0, size, generator=generator)
  autogen: randn.generator_out, randn_like.generator, randn_like.generator_out
  examples:
    - (4,)

- func: normal.float_float(float mean, float std, SymInt[] size, *, Generator? generator=None, ...) -> Tensor
  doc: Normal random numbers. Each part of a complex one has the mean, and half the variance.
  dtypes: [floating, complex]
  autogen: normal.float_float_out
  examples:
    - (1.0, 0.5, [2, 3])
  kernel: |
    assert std >= 0, f"normal expects std >= 0.0, but found std {std}"
    for index in grid(*size):
        if dtype.is_complex:
            out[index] = complex(mean + std * sqrt(0.5) * normal(), mean + std * sqrt(0.5) * normal())
        else:
            out[index] = mean + std * normal()

- func: randint(SymInt high, SymInt[] size, *, dtype=long, ...) -> Tensor
  forward: _randint(0, high, size)
  autogen: randint.out, randint_like, randint_like.out
  examples:
    - (10, [2, 3])

- func: randint.generator(SymInt high, SymInt[] size, *, Generator? generator, dtype=long, ...) -> Tensor
  forward: _randint(0, high, size, generator)
  autogen: randint.generator_out, randint_like.generator, randint_like.generator_out
  examples:
    - (2, [4])

- func: randint.low(SymInt low, SymInt high, SymInt[] size, *, dtype=long, ...) -> Tensor
  forward: _randint(low, high, size)
  autogen: randint.low_out, randint_like.low_dtype, randint_like.low_dtype_out
  examples:
    - (-3, 4, [2, 3])

- func: randint.low_generator(SymInt low, SymInt high, SymInt[] size, *, Generator? generator, dtype=long, ...) -> Tensor
  forward: _randint(low, high, size, generator)
  autogen: randint.low_generator_out, randint_like.low_generator_dtype, randint_like.low_generator_dtype_out
  examples:
    - (3, 100, [4])

- func: randint_like.Tensor(Tensor self, Tensor high, *, ..., MemoryFormat? memory_format=None) -> Tensor
  forward: _randint(0, high.item(), self.shape)
  autogen: randint_like.Tensor_out
  examples:
    - ([1, 2, 3], 7)

- func: randint_like.Tensor_generator(Tensor self, Tensor high, *, Generator? generator, ..., MemoryFormat? memory_format=None) -> Tensor
  forward: _randint(0, high.item(), self.shape, generator)
  autogen: randint_like.Tensor_generator_out
  examples:
    - ([1, 2, 3], 7)

- func: _randint(Scalar low, Scalar high, SymInt[] size, Generator? generator=None, *, dtype=long, ...) -> Tensor
  doc: Uniform random integers from low up to high, which is left out.
  dtypes: [bool, integral, floating]
  examples:
    - (0, 5, [3])
  kernel: |
    first, limit = int(low), int(high)
    assert first < limit, f"expects 'from' to be less than 'to', but got from={first} >= to={limit}"
    # Past these, a floating dtype skips integers.
    most = int(2 / dtype.eps) if dtype.is_floating_point else int(dtype.max)
    least = -most if dtype.is_floating_point else int(dtype.min)
    assert least <= first and limit - 1 <= most, f"[{first}, {limit}) is out of bounds for this dtype, which holds {least} to {most}"
    for index in grid(*size):
        out[index] = randrange(first, limit)

- func: randperm(SymInt n, *, dtype=long, ...) -> Tensor
  forward: randperm.generator(n, generator=None)
  autogen: randperm.out
  examples:
    - (6,)

# No element can be computed by itself, so the kernels are in csrc/randperm.cpp.
- func: randperm.generator(SymInt n, *, Generator? generator, dtype=long, ...) -> Tensor
  doc: The integers from 0 to n - 1, in a random order.
  dtypes: [integral, floating]
  autogen: randperm.generator_out
  examples:
    - (5,)
  dispatch:
    CPU: randperm_cpu
    CUDA: randperm_by_sorting
  # This gives meta and fake tensors their shape.
  kernel: |
    assert n >= 0, f"n must be non-negative, got {n}"
    for i in grid(n):
        pass

# Recipes: tensors that models otherwise build from several eager calls.

- func: trunc_normal(SymInt[] size, float mean=0.0, float std=1.0, float a=-2.0, float b=2.0, *, Generator? generator=None, ...) -> Tensor
  doc: Normal random numbers, drawn only from [a, b]. As in torch.nn.init, a and b are values, and not multiples of std.
  dtypes: floating
  autogen: trunc_normal.out, trunc_normal_like
  examples:
    - ([2, 3])
    - ([4], a=3.0, b=inf)
  kernel: |
    assert 0 < std < inf and isfinite(mean), f"std must be positive, and finite like mean, got {std} and {mean}"
    assert a <= b, f"a must not exceed b, got {a} and {b}"
    # Mirrored if need be, the interval is in the upper tail, where erfc keeps its digits.
    unit = std * sqrt(2) * (-1 if a - mean < mean - b else 1)
    near = erfc(min((a - mean) / unit, (b - mean) / unit))
    far = erfc(max((a - mean) / unit, (b - mean) / unit))
    assert near > 1e-290, f"[{a}, {b}] is more than 36 standard deviations from the mean"
    for index in grid(*size):
        tail = min(near - (near - far) * uniform(), 2 - 2**-52)
        out[index] = min(max(mean + unit * erfcinv(tail), a), b)

- func: causal_mask(SymInt queries, SymInt? keys=None, *, ...) -> Tensor
  doc: Additive causal mask, aligned at the last key, with the dtype's lowest value where attention is barred.
  dtypes: floating
  autogen: causal_mask.out
  examples:
    - (3,)
    - (2, 5)
  kernel: |
    width = queries if keys is None else keys
    lowest = float(dtype.min)
    for q, k in grid(queries, width):
        out[q, k] = 0.0 if k <= q + width - queries else lowest

- func: alibi_bias(SymInt heads, SymInt n, *, ...) -> Tensor
  doc: Linear attention bias, one slope per head.
  dtypes: floating
  autogen: alibi_bias.out
  examples:
    - (2, 3)
  kernel: |
    assert heads > 0, f"heads must be positive, got {heads}"
    for h, i, j in grid(heads, n, n):
        slope = 2 ** (-8 * (h + 1) / heads)
        out[h, i, j] = -slope * abs(i - j)

- func: rope_cache_llama3(SymInt n, SymInt dim, float base=500000.0, float factor=8.0, float low=1.0, float high=4.0, int trained=8192, *, ...) -> Tensor
  doc: Rotary table with Llama 3 frequency scaling. Each row holds its cosines, then its sines.
  dtypes: floating
  autogen: rope_cache_llama3.out
  examples:
    - (7, 32)
  kernel: |
    assert dim % 2 == 0, f"dim must be even, got {dim}"
    assert high > low, "high must exceed low"
    half = dim // 2
    for p, c in grid(n, dim):
        rate = base ** (-2 * (c % half) / dim)
        keep = min(max((trained * rate / tau - low) / (high - low), 0.0), 1.0)
        angle = p * (rate * (keep + (1 - keep) / factor))
        out[p, c] = cos(angle) if c < half else sin(angle)

- func: sinusoid_table(SymInt n, SymInt dim, float base=10000.0, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
  doc: Position table with sines in the even columns and cosines in the odd ones.
  dtypes: floating
  autogen: sinusoid_table.out
  examples:
    - (6, 8)
    - (3, 5, 100.0)
  kernel: |
    for p, c in grid(n, dim):
        angle = p * base ** (-(c - c % 2) / dim)
        out[p, c] = cos(angle) if c & 1 else sin(angle)

- func: timestep_embedding(Tensor steps, SymInt dim, bool cos_first=False, float shift=1.0, float period=10000.0, *, ...) -> Tensor
  doc: Sinusoidal features of diffusion timesteps. An odd dim ends in a column of zeros.
  dtypes: floating
  examples:
    - ([0.0, 1.5, 999.0], 8)
    - ([3, 500], 7, True, 0.0)
  kernel: |
    half = dim // 2
    for b, c in grid(steps.shape[0], dim):
        if c >= 2 * half:
            out[b, c] = 0.0
        else:
            angle = steps[b] * exp(-log(period) * (c % half) / (half - shift))
            out[b, c] = cos(angle) if (c < half) == cos_first else sin(angle)

- func: sliding_window_bias(SymInt queries, SymInt keys, int? window=None, *, ...) -> Tensor
  doc: Additive causal mask, aligned at the last key, with minus infinity where attention is barred.
  dtypes: [float16, bfloat16, float32, float64]
  examples:
    - (4, 7, 3)
    - (5, 3)
  kernel: |
    reach = keys if window is None else window
    for q, k in grid(queries, keys):
        out[q, k] = 0.0 if 0 <= q + keys - queries - k < reach else -inf

- func: padding_mask(Tensor lengths, SymInt width, *, dtype=bool, ...) -> Tensor
  doc: True at the positions that lie inside each sequence.
  dtypes: [bool, integral, floating]
  examples:
    - ([0, 2, 5, 9], 5)
  kernel: |
    for b, p in grid(lengths.shape[0], width):
        out[b, p] = p < lengths[b]

- func: t5_buckets(SymInt queries, SymInt keys, bool both_ways=True, int buckets=32, int horizon=128, *, dtype=long, ...) -> Tensor
  doc: Bucket of each query-key offset, exact when near and logarithmic when far.
  dtypes: [integral, floating]
  examples:
    - (3, 140)
    - (40, 5, False, 8, 20)
  kernel: |
    side = buckets // 2 if both_ways else buckets
    near = side // 2
    assert 0 < near < horizon, "too few buckets, or too short a horizon"
    for q, k in grid(queries, keys):
        gap = abs(k - q) if both_ways else max(q - k, 0)
        if gap < near:
            bucket = gap
        else:
            bucket = min(near + int(log(gap / near) / log(horizon / near) * (side - near)), side - 1)
        if both_ways and k > q:
            bucket += side
        out[q, k] = bucket

- func: mel_filterbank(SymInt bins, SymInt mels, float rate, float f_min=0.0, float? f_max=None, str norm="none", *, ...) -> Tensor
  doc: Triangular filters on the HTK mel scale, one column each. The norm "slaney" gives them equal area.
  dtypes: floating
  examples:
    - (33, 6, 16000.0)
    - (17, 4, 8000.0, 100.0, 3500.0, "slaney")
  kernel: |
    assert norm == "none" or norm == "slaney", "norm must be none or slaney"
    top = rate / 2 if f_max is None else f_max
    origin = log1p(f_min / 700)
    pitch = (log1p(top / 700) - origin) / (mels + 1)
    spacing = rate / 2 / max(bins - 1, 1)
    for b, m in grid(bins, mels):
        left = 700 * expm1(origin + pitch * m)
        peak = 700 * expm1(origin + pitch * (m + 1))
        right = 700 * expm1(origin + pitch * (m + 2))
        hz = b * spacing
        weight = max(min((hz - left) / (peak - left), (right - hz) / (right - peak)), 0.0)
        if norm == "slaney":
            weight *= 2 / (right - left)
        out[b, m] = weight

- func: dft_matrix(SymInt n, bool inverse=False, *, dtype=complex64, ...) -> Tensor
  doc: The unitary Fourier matrix.
  dtypes: complex
  examples:
    - (6,)
    - (5, True)
  kernel: |
    turn = tau if inverse else -tau
    for j, k in grid(n, n):
        angle = turn * (j * k % n) / n
        out[j, k] = complex(cos(angle), sin(angle)) / sqrt(n)

- func: hadamard(SymInt n, *, ...) -> Tensor
  doc: Sylvester's Hadamard matrix. n is a power of two.
  dtypes: [int8, int16, int32, int64, floating]
  autogen: hadamard.out
  examples:
    - (8,)
  kernel: |
    assert n > 0 and n & (n - 1) == 0, f"n must be a power of two, got {n}"
    for i, j in grid(n, n):
        out[i, j] = 1 - 2 * ((i & j).bit_count() & 1)

- func: coordinate_grid(SymInt height, SymInt width, bool align_corners=True, *, ...) -> Tensor
  doc: The (x, y) of each pixel, scaled to [-1, 1].
  dtypes: floating
  examples:
    - (3, 4)
    - (2, 5, False)
  kernel: |
    for y, x, axis in grid(height, width, 2):
        at = x if axis == 0 else y
        extent = width if axis == 0 else height
        out[y, x, axis] = (2 * at + 1 - extent) / (max(extent - 1, 1) if align_corners else extent)

- func: smooth_one_hot(Tensor labels, SymInt classes, float smoothing=0.1, *, ...) -> Tensor
  doc: One-hot rows with label smoothing.
  dtypes: floating
  examples:
    - ([2, 0, 4], 5)
  kernel: |
    assert 0 <= smoothing <= 1, f"smoothing must lie in [0, 1], got {smoothing}"
    for b, c in grid(labels.shape[0], classes):
        assert 0 <= labels[b] < classes, "label out of range"
        out[b, c] = smoothing / classes + (1 - smoothing) * (labels[b] == c)

- func: tukey_window(SymInt n, float alpha=0.5, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
  doc: Symmetric window, flat but for a cosine taper over the fraction alpha of its length.
  dtypes: floating
  autogen: tukey_window.out
  examples:
    - (11,)
    - (8, 0.0)
  kernel: |
    assert 0 <= alpha <= 1, f"alpha must lie in [0, 1], got {alpha}"
    taper = alpha * (n - 1) / 2
    for i in grid(n):
        inward = min(i, n - 1 - i)
        out[i] = 0.5 - 0.5 * cos(pi * inward / taper) if inward < taper else 1.0
