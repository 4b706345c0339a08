"""Jinja templates, and the runtime that is copied into every generated package."""
