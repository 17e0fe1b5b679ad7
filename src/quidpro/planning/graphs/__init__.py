"""Coordination graphs, and variable elimination on them."""
