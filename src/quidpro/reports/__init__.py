"""Offline HTML pages for tournaments, negotiations and scenarios."""
