"""What is on disk about a run."""
