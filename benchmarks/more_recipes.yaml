# yaml-language-server: $schema=../generated/registry.schema.json
# Recipes outside the library, written as a user would write them.

- func: document_mask(Tensor ids, *, dtype=bool, ...) -> Tensor
  doc: True where a token may attend, in a sequence that packs several documents.
  examples:
    - ([0, 0, 1, 1, 1],)
  kernel: |
    for q, k in grid(ids.shape[0], ids.shape[0]):
        out[q, k] = k <= q and ids[q] == ids[k]

- func: window_offsets(int height, int width, *, dtype=long, ...) -> Tensor
  doc: For each pair of pixels in a window, the row of its offset in a table of biases.
  examples:
    - (2, 3)
  kernel: |
    for a, b in grid(height * width, height * width):
        dy = a // width - b // width + height - 1
        dx = a % width - b % width + width - 1
        out[a, b] = dy * (2 * width - 1) + dx

- func: heatmaps(Tensor points, int height, int width, float sigma=2.0, *, ...) -> Tensor
  doc: A Gaussian around each (x, y).
  dtypes: floating
  examples:
    - ([[1.0, 2.5], [0.0, 0.0]], 4, 3)
  kernel: |
    for p, y, x in grid(points.shape[0], height, width):
        squared = (x - points[p, 0]) ** 2 + (y - points[p, 1]) ** 2
        out[p, y, x] = exp(-squared / (2 * sigma**2))

- func: dct_matrix(int n, int coefficients, *, ...) -> Tensor
  doc: The orthonormal DCT-II, one row for each coefficient.
  dtypes: floating
  examples:
    - (5, 3)
  kernel: |
    for k, i in grid(coefficients, n):
        out[k, i] = sqrt((2 if k else 1) / n) * cos(pi / n * (i + 0.5) * k)

- func: patch_positions(int height, int width, int dim, *, ...) -> Tensor
  doc: Sines and cosines of each patch's column, then of its row.
  dtypes: floating
  examples:
    - (2, 3, 8)
  kernel: |
    assert dim % 4 == 0, f"dim must be a multiple of 4, got {dim}"
    quarter = dim // 4
    for y, x, c in grid(height, width, dim):
        angle = (x if c < 2 * quarter else y) / 10000 ** (c % quarter / quarter)
        out[y, x, c] = cos(angle) if c // quarter % 2 else sin(angle)

- func: anchors(Tensor sizes, int height, int width, float stride, *, ...) -> Tensor
  doc: The corners (x0, y0, x1, y1) of a box of each (width, height) around each cell.
  dtypes: floating
  examples:
    - ([[8.0, 16.0], [4.0, 2.0]], 2, 3, 8.0)
  kernel: |
    for y, x, a, side in grid(height, width, sizes.shape[0], 4):
        centre = ((y if side % 2 else x) + 0.5) * stride
        out[y, x, a, side] = centre + sizes[a, side % 2] * (0.5 if side >= 2 else -0.5)

- func: resampling_filters(int phases, int taps, float cutoff=0.99, *, ...) -> Tensor
  doc: A windowed sinc for each fractional delay.
  dtypes: floating
  examples:
    - (3, 8)
  kernel: |
    for p, t in grid(phases, taps):
        x = t - taps // 2 - p / phases
        angle = pi * cutoff * x
        sinc = sin(angle) / angle if angle != 0 else 1.0
        out[p, t] = cutoff * sinc * cos(pi * x / (taps + 2)) ** 2

- func: decay_mask(int heads, int n, *, ...) -> Tensor
  doc: Causal weights that fall by a factor of each head's own with every step.
  dtypes: floating
  examples:
    - (2, 4)
  kernel: |
    for h, i, j in grid(heads, n, n):
        gamma = 1 - 2.0 ** (-5 - h)
        out[h, i, j] = gamma ** (i - j) if i >= j else 0.0

- func: camera_rays(int height, int width, float focal, *, ...) -> Tensor
  doc: The unit direction through each pixel of a pinhole camera.
  dtypes: floating
  examples:
    - (2, 3, 1.5)
  kernel: |
    for y, x, axis in grid(height, width, 3):
        u = (x + 0.5 - width / 2) / focal
        v = (y + 0.5 - height / 2) / focal
        out[y, x, axis] = (u, v, 1.0)[axis] / sqrt(u * u + v * v + 1)

- func: gumbel(SymInt[] size, float temperature=1.0, *, ...) -> Tensor
  doc: Gumbel noise, for sampling by argmax.
  dtypes: floating
  examples:
    - ([2, 3],)
  kernel: |
    for index in grid(*size):
        out[index] = -log(-log(max(uniform(), 1e-20))) * temperature
