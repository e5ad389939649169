"""What the user gave for a run, read and checked."""
