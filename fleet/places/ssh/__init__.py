"""Other machines: reaching them, sending to them, and running there."""
