"""Markov decision processes, and dynamic programming on them."""
