# Each entry is run with the calls in test_language.py, and compared with Python's evaluation.

- func: any_rank(int[] size, int n, *, ...) -> Tensor
  kernel: |
    for first, *middle, c in grid(*size, n):
        total = 0
        for d in range(len(middle)):
            total = total * 10 + middle[d]
        out[first, *middle, c] = first * 10000 + total * 10 + c

- func: ramp(SymInt[] size, *, ...) -> Tensor
  autogen: ramp.out, ramp_like, new_ramp
  kernel: |
    for index in grid(*size):
        out[index] = index[0] * 100 + index[-1] if len(index) else -1

- func: from_shape(Tensor t, Tensor? other=None, *, ...) -> Tensor
  kernel: |
    rows, cols = t.shape
    extra = 0 if other is None else other.shape[-1]
    for index in grid(cols, rows + extra):
        j, i = index
        out[index] = i - j * len(t.shape)

- func: lookup(float[] values, int[] picks, *, ...) -> Tensor
  kernel: |
    for i in grid(len(picks)):
        out[i] = values[picks[i]] + (1, 2, 3)[i % 3]

- func: optionals(int n, int? window=None, float? scale=None, Scalar? s=None, int[]? items=None, str? mode=None, *, ...) -> Tensor
  kernel: |
    if scale is None:
        scale = 0.5
    first = items[0] if items else -1
    for i in grid(n):
        if mode == "window":
            out[i] = i % window
        elif window != 3 and s is not None:
            out[i] = s * i
        else:
            out[i] = (window or 7) * scale + first + (mode is None)

- func: modes(int n, str mode="café \"x\"\n", str other="", *, ...) -> Tensor
  kernel: |
    chosen = other if other else mode
    if chosen == "up":
        sign = 1
    elif chosen == 'café "x"\n':
        sign = -1
    else:
        assert False, f"no mode {chosen!r} for {n}, {(n, 0.5)} ??/ %s \\"
    for i in grid(n):
        out[i] = sign * i + (mode == other)

- func: wide_before(int a, int b, *, ...) -> Tensor
  kernel: |
    product = a * b * 2
    small = product // (abs(b) + 1) // 4 + isqrt(abs(product)) % 7 + (product >> 70)
    ratio = product / (3 * 2**64 + 1)
    again = ratio * 2**64
    for i in grid(4):
        if i == 0:
            out[i] = small
        elif i == 1:
            out[i] = ratio
        else:
            out[i] = (product > again) + product.bit_length() + (i & 0xFFFFFFFFFFFFFFFF)

- func: untaken(int n, int d, *, ...) -> Tensor
  kernel: |
    safe = 12 // d if d else 0
    for i, j in grid(n, n):
        hoisted = d != 0 and 100 % d
        if i != j and d >= 0:
            out[i, j] = 1000 // (i - j) + 2**d + safe + hoisted
        else:
            out[i, j] = 0

- func: unused(int n, int d, *, ...) -> Tensor
  autogen: unused.out
  kernel: |
    for i in grid(n):
        never_read = 1 // ((i * 7919) % 100003 - d)
        out[i] = 1

- func: bounded(int n, int limit, *, ...) -> Tensor
  kernel: |
    for i, j in grid(n, n):
        assert i + j < limit, f"{i} + {j} reaches {limit}"
        out[i, j] = i

- func: sums(int n, int step, *, ...) -> Tensor
  kernel: |
    a, b = 0, 1
    for _ in range(n):
        a, b = b, a + b
    for i in grid(n):
        total, x = 0, 1
        for k in range(0, i, step):
            for q in range(k % 3):
                total += 0.5 * q * x
            x = -x
        if i < 0:
            for k in range(10**18):
                total += 1
        out[i] = total + a % 1000

- func: limits(int n, *, ...) -> Tensor
  kernel: |
    for i in grid(n):
        out[i] = (dtype.min, dtype.max, dtype.eps)[i % 3]

- func: kinds(Scalar s, int big, *, ...) -> Tensor
  kernel: |
    count = s if isinstance(s, int) and 0 < s < 5 else 3
    for i in grid(count):
        if i == 0:
            out[i] = s
        elif i == 1:
            out[i] = big
        else:
            out[i] = 0.5 + isinstance(s, bool) + 2 * isinstance(s, (float, complex))

- func: spiral(int n, Scalar z, *, dtype=complex64, ...) -> Tensor
  dtypes: complex
  kernel: |
    for i in grid(n):
        w = complex(i, 0.5) * z - 2j
        out[i] = w**3 / (1 + 1j) + w.imag - (w == z)

- func: new(int template, int errno, float NULL, bool py=True, int result=2, *, ...) -> Tensor
  doc: "Ends a comment */ and a line \\\n#error no\n\"\"\" \0 ??/"
  kernel: |
    e, int = e * 2, template + 1
    größe, __LINE__, grid_, shape, sin = int, errno, 3, 4, 5
    for auto, this in grid(größe, floor(e) + result):
        EOF, _Pragma, value, value_2 = auto + this, shape * sin, this * 2, auto * 3
        out[auto, this] = EOF * NULL + _Pragma + __LINE__ + py + grid_ + value * value - value_2

- func: widened(Scalar s, bool c, *, ...) -> Tensor
  kernel: |
    for i in grid(5):
        x = (i > 2) if c else s * i
        out[i] = x * 1000000 * 1000000 + complex(s).imag

- func: chosen_shape(int[] xs, int[]? ys, Tensor t, Tensor? u, int n, *, ...) -> Tensor
  kernel: |
    if ys is None:
        ys = xs
    a = t if u is None else u
    extra = (n, 1) if n else (2,)
    one = (n + 1,)
    for index in grid(*ys, *a.shape, *extra, *one):
        assert index[0] < 2, f"bad at {index} of {one}"
        out[index] = index[0] + len(index)

- func: defaults(int n, int? w, float? f, int m, *, ...) -> Tensor
  kernel: |
    rows, cols, name = n, w, "x"
    if cols is None:
        cols = rows
    if f is None:
        f = 1.0
    total, k = w or 3, -1
    for a in range(n):
        f *= 2
        for k in range(a):
            total += k
    q = n // m if m else None
    for i, j in grid(rows, cols):
        corner = ((1, 2), (3, 4))[i % 2][j % 2]
        out[i, j] = corner + f + total + k + (q if isinstance(q, int) else -1) + (name == "x")

- func: spread_tuple(int terms, *, ...) -> Tensor
  kernel: |
    shape = (3,)
    for index in grid(*shape):
        total = 0.0
        for k in range(terms):
            total += index[0] / (k + 1)
        out[index] = total

- func: pieces(int n, int a, int b, *, ...) -> Tensor
  kernel: |
    for i in grid(n):
        level = (i <= a) + 2 * (b < i) + 4 * (i != 17) + 8 * (a >= i + 1)
        out[i] = level if b == i or i >= 33 else -level

- func: signed_zeros(float x, *, ...) -> Tensor
  kernel: |
    for form, i in grid(11, 3):
        y = x * i
        out[form, i] = (
            floor(y) * 1.0, ceil(y) * 1.0, round(y) * 1.0, int(y) * 1.0,
            0.0 - i, -0.0 + i, -(i * 1.0), 0.0 - abs(y), 0.0 * -i, 0 - i * 1.0, -(i / 1.0) + 0.0,
        )[form]

- func: quotients(float[] above, float[] below, *, ...) -> Tensor
  kernel: |
    for i, j in grid(len(below), len(above)):
        out[i, j] = above[j] / below[i]

- func: series(int n, int m, int terms, float[] weights, *, ...) -> Tensor
  kernel: |
    for i, j in grid(n, m):
        x, odd = (i - j) / 7, j % 3 == 1
        total, count, seen = x, j, False
        for k in range(terms + i, 0, -2):
            total = total * 0.5 + (weights[k % len(weights)] * x if odd else count)
            count += k * k
            seen = seen or count % 5 == 0
        out[i, j] = total - x if seen else float("-inf") if count < 0 else total

- func: harmonics(int n, int terms, *, dtype=complex64, ...) -> Tensor
  dtypes: complex
  kernel: |
    for i in grid(n):
        total = 0.0
        for k in range(terms):
            total += sin((2 * k + 1) * i / n) / (2 * k + 1)
        out[i] = total * exp(0.001j * i - 0.5)

- func: patches(SymInt tokens, *, ...) -> Tensor
  kernel: |
    for i, j in grid(int(sqrt(tokens)), 2):
        out[i, j] = i

- func: either_pair(int[] xs, int[] ys, bool first, *, ...) -> Tensor
  kernel: |
    a, b = xs if first else ys
    for i, j in grid(a, b):
        pass

- func: remainders(float[] xs, float[] ys, *, ...) -> Tensor
  kernel: |
    for which, i, j in grid(2, len(ys), len(xs)):
        out[which, i, j] = xs[j] // ys[i] if which else xs[j] % ys[i]

- func: whole_powers(float[] xs, *, ...) -> Tensor
  kernel: |
    for k, j in grid(7, len(xs)):
        out[k, j] = xs[j] ** (k - 3)
