"""Outcome spaces and the utilities over them."""
