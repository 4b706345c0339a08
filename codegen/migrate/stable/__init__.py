"""`migrate --to stable`: from torch's own C++ API to its stable ABI."""
