"""A trainer's software, where it is not that of a lock: snapshots, added packages, sources."""
