"""The referee, the loops that drive it, and what an agent sees."""
