"""Generate PyTorch factory operators from a YAML registry."""
