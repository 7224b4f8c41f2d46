"""Beam's --setup_file needs this file; the package is described in pyproject.toml."""

from setuptools import setup

setup()
