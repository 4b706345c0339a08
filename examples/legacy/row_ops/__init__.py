from pathlib import Path

import torch

torch.ops.load_library(Path(__file__).with_name("_C.abi3.so"))
row_stats, padded = torch.ops.row_ops.row_stats, torch.ops.row_ops.padded
