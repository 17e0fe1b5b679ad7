"""Scenarios: their model, file formats, generators and analysis."""
