"""The ways to carry out a plan."""
