"""Runs the unmodified `mlagents-learn`, with the hooks that connect it to wardens."""
