"""Finds problems that would make a run fail, before anything is built."""
