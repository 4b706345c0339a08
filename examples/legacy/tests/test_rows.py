import pytest
import row_ops
import torch

DEVICES = ["cpu", *["cuda"] * torch.cuda.is_available()]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.bfloat16])
def test_each_row_has_its_sum_and_its_count(device, dtype):
    x = (torch.arange(3000, device=device) % 7 - 3).to(dtype).view(10, 300).t()
    sums, counts = row_ops.row_stats(x)
    torch.testing.assert_close(sums, x.sum(1), atol=0, rtol=0)
    torch.testing.assert_close(counts, (x > 0).sum(1))


@pytest.mark.parametrize("device", DEVICES)
def test_padding_keeps_the_dtype(device):
    result = row_ops.padded(torch.ones(2, 1, dtype=torch.int8, device=device), 5)
    assert (result.tolist(), result.dtype) == ([[1, 5], [1, 5]], torch.int8)


def test_what_is_no_matrix_of_floats_is_refused():
    with pytest.raises(RuntimeError, match="x must have 2 dimensions, not 1"):
        row_ops.row_stats(torch.ones(2))
    with pytest.raises(RuntimeError, match="not implemented for 'Long'"):
        row_ops.row_stats(torch.ones(2, 2, dtype=torch.int64))
