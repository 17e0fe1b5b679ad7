"""Road networks: their files, their routes, and the traffic of selfish drivers and of the best plan."""
