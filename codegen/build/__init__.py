"""Compiling a generated package."""
