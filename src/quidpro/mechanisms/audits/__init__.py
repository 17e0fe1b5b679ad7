"""The search for lies that pay, and the test of what a mechanism claims."""
