"""Choices among a finite set of outcomes."""
