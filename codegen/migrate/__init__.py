"""Moves C++, CUDA and Python code from packed options to split ones."""
