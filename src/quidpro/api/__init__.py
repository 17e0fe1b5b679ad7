"""The calls that take agents, scenarios and problems by name, and so reach across the whole package."""
