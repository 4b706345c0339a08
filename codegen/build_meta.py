"""A build backend: setuptools' own, with the project's registry built into the wheel."""

import setuptools
from setuptools.build_meta import *  # noqa: F403

from .build.packaging import setup

# The backend runs the project's setup.py, or one of its own, in a process that does nothing else.
setuptools.setup = setup
