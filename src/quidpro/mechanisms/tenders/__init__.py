"""Procurement, in which bids carry a price and attributes."""
