"""Generators, bundled data and users' files."""

BUNDLED = ("iris", "wine", "digits")
