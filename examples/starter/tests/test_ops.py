import torch

import starter


def test_ramp():
    assert starter.ramp(3, 0.5).tolist() == [0.0, 0.5, 1.0]


def test_ramp_takes_the_options_of_a_factory():
    ramp = starter.ramp(3, dtype=torch.float64, device="meta")
    assert (ramp.dtype, ramp.device.type) == (torch.float64, "meta")
