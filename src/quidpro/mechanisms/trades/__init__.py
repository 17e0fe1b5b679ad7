"""Bilateral trade."""
