"""Migrates Python."""
