"""The kernel language: from a subset of Python to a typed, scheduled graph."""
