"""Road tolls, and drivers who learn their routes under them."""
