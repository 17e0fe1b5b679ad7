"""Schedule, run, store and rank many negotiations."""
