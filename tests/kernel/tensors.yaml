- func: gather(Tensor table, Tensor picks, *, ...) -> Tensor
  autogen: gather.out
  kernel: |
    for i, j in grid(len(picks.shape) and picks.shape[0], table.shape[-1]):
        out[i, j] = table[picks[i], j]

- func: spread(Tensor t, int[] lead, int n, *, ...) -> Tensor
  kernel: |
    for *index, c in grid(*lead, n):
        out[*index, c] = t[index] * (c + 1)

- func: shifted(Tensor t, Tensor? scale=None, *, ...) -> Tensor
  kernel: |
    for *lead, c in grid(*t.shape):
        value = t[*lead, c + 1] if c + 1 < t.shape[-1] else t[*lead, -t.shape[-1]]
        if scale is None:
            out[*lead, c] = value
        else:
            out[*lead, c] = value * scale[()]

- func: shares(Tensor w, int rows, *, ...) -> Tensor
  kernel: |
    total = 0.0
    for k in range(w.shape[0]):
        total += w[k]
    assert total != 0, f"the weights sum to {total}"
    for r, i in grid(rows, w.shape[0]):
        before = 0.0
        for k in range(i):
            before += w[k]
        out[r, i] = before / total + r

- func: counted(Tensor? lengths, int n, *, ...) -> Tensor
  kernel: |
    for i in grid(n):
        count = 0
        for k in range(2 if lengths is None else lengths[i]):
            count += 1
        out[i] = 12 // count if count > 0 else -1

- func: first(Tensor t, int n, *, ...) -> Tensor
  kernel: |
    for i in grid(n):
        assert t[i] >= 0
        out[i] = t[i]

- func: lone(Tensor t, *, ...) -> Tensor
  kernel: |
    for index in grid():
        out[index] = t[1, 0]

- func: layers(int a, int b, int c, float x, *, ...) -> Tensor
  kernel: |
    for i, j, k in grid(a, b, c):
        column = isqrt(k * 1000) + gcd(k, 12)
        plane = fmod(j * x, k + 1.5) / 3
        out[i, j, k] = column * i + plane + gcd(j, 6) + (i if isqrt(k) % 2 == 0 else 0)

- func: bands(int n, int m, int step, int period, *, ...) -> Tensor
  kernel: |
    for i, j in grid(n, m):
        out[i, j] = isqrt((i * step - j) % period) + gcd((i * step - j) % period, 30) + i

- func: offsets(int n, int m, int shift, *, ...) -> Tensor
  kernel: |
    for i, j in grid(n, m):
        d = i - j + shift
        out[i, j] = isqrt(d) + 1000 // d if d > 0 else gcd(d, 12)

- func: pixels(int[] size, *, ...) -> Tensor
  kernel: |
    for *lead, channel in grid(*size, 3):
        out[*lead, channel] = 10 * (lead[-1] if len(lead) else 7) + 6 // (channel + 1)

- func: centred(Tensor t, *, ...) -> Tensor
  kernel: |
    total = 0
    for k in range(t.shape[0]):
        total += t[k]
    for i in grid(t.shape[0]):
        out[i] = t[i] - total

- func: stretches(Tensor marks, int n, int reach, Scalar s, *, ...) -> Tensor
  kernel: |
    for i, j in grid(marks.shape[0], n):
        if j == marks[i]:
            out[i, j] = s
        elif 0 <= 3 * i - (j - 200) < reach:
            out[i, j] = i
        else:
            out[i, j] = marks[i] > -j + n

- func: weighted(int n, Tensor? weights=None, *, ...) -> Tensor
  kernel: |
    for i, j in grid(2, n):
        out[i, j] = 1.0 if weights is None else exp2(weights[j] * 0) * weights[j]

- func: tall(int n, int m, int last, Scalar below, Scalar above, *, ...) -> Tensor
  kernel: |
    for i, j in grid(n, m):
        if j <= i - last:
            out[i, j] = below * (1 if i < 450 or below else -1)
        else:
            out[i, j] = above

- func: radial(Tensor t, int n, *, ...) -> Tensor
  kernel: |
    for i, j in grid(n, n):
        out[i, j] = t[int(hypot(i, j) + 1e-9)]

- func: counts_below(Tensor t, *, ...) -> Tensor
  kernel: |
    a, count = exp(t[0]), 0
    for k in range(40):
        count += k < a
    for i in grid(3):
        out[i] = a * (count * 1000 + i)

- func: framed(Tensor t, int pad, *, ...) -> Tensor
  kernel: |
    h, w = t.shape[0], t.shape[1]
    for y, x in grid(h + 2 * pad, w + 2 * pad):
        out[y, x] = t[y - pad, x - pad] if pad <= y < h + pad and pad <= x < w + pad else -1

- func: band(Tensor taps, int n, int reach, *, ...) -> Tensor
  autogen: band.out
  kernel: |
    for i, j in grid(n, n):
        out[i, j] = taps[j - i + reach] if abs(j - i) <= reach else 0

- func: walked(Tensor t, int n, int first, int step, int period, *, ...) -> Tensor
  kernel: |
    for i in grid(n):
        out[i] = t[first + i % period * step] - t[-1 - i % 40]

- func: smoothed(Tensor t, int reach, *, ...) -> Tensor
  kernel: |
    n = t.shape[0]
    for i in grid(n):
        total = 0.0
        for k in range(i - reach, i + reach + 1):
            total += t[k] * (k - i) if 0 <= k < n else 0.0
        out[i] = total + t[i]

- func: turns(int n, int start, int stop, int step, int spread, *, ...) -> Tensor
  kernel: |
    for i, j in grid(2, n):
        weight = j / 8
        a, count = 0.0, 0
        for k in range(i + 2):
            a += weight * k
        if j % 5:
            for k in range(start + j % 3, stop - j % 7, step * (1 + j % 2 * spread)):
                a += weight * (k % 11)
                count += 1
        b = a
        for k in range(count % 4):
            b = b / 2 + a * weight
        out[i, j] = b + count

- func: sides(Tensor t, int n, int m, *, ...) -> Tensor
  kernel: |
    for i, j in grid(n, m):
        out[i, j] = t[1 if j <= i else 0]

- func: late(Tensor t, Tensor ids, int n, int first, *, ...) -> Tensor
  kernel: |
    for i in grid(n):
        out[i] = t[ids[-1 - i]] if i >= first else 0

- func: carried(Tensor t, int n, int factor, *, ...) -> Tensor
  kernel: |
    for which, i in grid(5, n):
        last, total = 0, 1
        for k in range(t.shape[0]):
            last = t[k] if t[k] <= i else last
            total += t[k]
        if which == 0:
            out[which, i] = i - last
        elif which == 1:
            out[which, i] = abs(last) * factor
        elif which == 2:
            out[which, i] = total // factor + total % factor
        elif which == 3:
            out[which, i] = total * factor
        else:
            out[which, i] = 0 if i else last // factor
