"""Tournaments on a Dask cluster."""
