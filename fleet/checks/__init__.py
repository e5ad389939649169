"""Looks for what would doom a run, before anything is built."""
