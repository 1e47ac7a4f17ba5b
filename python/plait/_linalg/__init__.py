"""The functions of `plait.linalg`, one subject to a module."""
