"""Migrates C++ and CUDA."""
