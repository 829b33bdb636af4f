"""Numerical solvers over arrays. They know nothing of microbes."""
