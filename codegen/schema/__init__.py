"""PyTorch's schema grammar, and the tables of types, options and dtypes."""
