"""Plan, settle and execute."""
