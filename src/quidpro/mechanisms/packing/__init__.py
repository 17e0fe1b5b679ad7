"""Exact winner determination: an integer programme, solved with everyone and without each winner."""
