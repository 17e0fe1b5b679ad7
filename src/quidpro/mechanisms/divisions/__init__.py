"""Division of goods without money."""
