"""Sales of one item, or of several alike."""
