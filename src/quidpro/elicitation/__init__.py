"""Learning someone's utility by asking which of two options they prefer."""
