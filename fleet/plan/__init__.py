"""The decisions about a run. Only `packages` and `webhook` do I/O."""
