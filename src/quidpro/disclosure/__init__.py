"""What lying about preferences gains, and what offers give away."""
