"""Owns one run: starts the trainer, pairs workers with wardens, and writes the run folder."""
