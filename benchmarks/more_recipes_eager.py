"""What users write in eager torch for each recipe of more_recipes.yaml, and its arguments."""

import math

import torch


def _count(n, dtype, device):
    return torch.arange(n, dtype=dtype, device=device)


def document_mask(ids, *, dtype, device):
    return (ids[:, None] == ids).tril_()


def window_offsets(height, width, *, dtype, device):
    y, x = torch.meshgrid(
        _count(height, dtype, device), _count(width, dtype, device), indexing="ij"
    )
    y, x = y.flatten(), x.flatten()
    return (y[:, None] - y + height - 1) * (2 * width - 1) + (x[:, None] - x + width - 1)


def heatmaps(points, height, width, sigma=2.0, *, dtype, device):
    dx = _count(width, dtype, device) - points[:, 0, None, None]
    dy = _count(height, dtype, device)[:, None] - points[:, 1, None, None]
    return (-(dx**2 + dy**2) / (2 * sigma**2)).exp()


def dct_matrix(n, coefficients, *, dtype, device):
    k = _count(coefficients, dtype, device)[:, None]
    matrix = (math.pi / n * (_count(n, dtype, device) + 0.5) * k).cos()
    matrix[0] *= math.sqrt(0.5)
    return matrix * math.sqrt(2 / n)


def patch_positions(height, width, dim, *, dtype, device):
    y, x = torch.meshgrid(
        _count(height, dtype, device), _count(width, dtype, device), indexing="ij"
    )
    rate = 10000 ** (-_count(dim // 4, dtype, device) / (dim // 4))
    y, x = y[..., None] * rate, x[..., None] * rate
    return torch.cat([x.sin(), x.cos(), y.sin(), y.cos()], -1)


def anchors(sizes, height, width, stride, *, dtype, device):
    y, x = ((_count(n, dtype, device) + 0.5) * stride for n in (height, width))
    y, x = torch.meshgrid(y, x, indexing="ij")
    return torch.stack([x, y, x, y], -1)[:, :, None] + torch.cat([-sizes, sizes], 1) / 2


def resampling_filters(phases, taps, cutoff=0.99, *, dtype, device):
    x = _count(taps, dtype, device) - taps // 2 - _count(phases, dtype, device)[:, None] / phases
    return cutoff * (cutoff * x).sinc() * (math.pi * x / (taps + 2)).cos() ** 2


def decay_mask(heads, n, *, dtype, device):
    gamma = 1 - 2.0 ** (-5 - _count(heads, dtype, device))
    steps = _count(n, dtype, device)[:, None] - _count(n, dtype, device)
    return (gamma.log()[:, None, None] * steps).exp().tril_()


def camera_rays(height, width, focal, *, dtype, device):
    v, u = ((_count(n, dtype, device) + 0.5 - n / 2) / focal for n in (height, width))
    v, u = torch.meshgrid(v, u, indexing="ij")
    rays = torch.stack([u, v, torch.ones_like(u)], -1)
    return rays / rays.norm(dim=-1, keepdim=True)


def gumbel(size, temperature=1.0, *, dtype, device):
    return (
        -(-torch.rand(size, dtype=dtype, device=device).clamp_(min=1e-20).log()).log() * temperature
    )


def _pairs(count):
    return torch.arange(2.0 * count).view(count, 2) * 7 % 48 + 1


# Small, medium and large.
ARGUMENTS = {
    "document_mask": [(torch.arange(n) // (n // 3),) for n in (9, 200, 2048)],
    "window_offsets": [(2, 3), (12, 12), (32, 32)],
    "heatmaps": [(_pairs(2), 4, 5), (_pairs(17), 64, 48), (_pairs(544), 64, 48)],
    "dct_matrix": [(8, 4), (128, 40), (2048, 1024)],
    "patch_positions": [(2, 3, 8), (14, 14, 192), (48, 48, 1024)],
    "anchors": [(_pairs(2), 2, 2, 8.0), (_pairs(3), 38, 50, 16.0), (_pairs(9), 200, 304, 4.0)],
    "resampling_filters": [(3, 8), (160, 130), (4096, 512)],
    "decay_mask": [(2, 4), (4, 77), (8, 512)],
    "camera_rays": [(2, 3, 1.5), (75, 100, 90.0), (800, 800, 1111.0)],
    "gumbel": [((8,),), ((32000,),), ((16, 128256),)],
}
