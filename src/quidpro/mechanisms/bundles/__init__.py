"""Combinatorial auctions."""
