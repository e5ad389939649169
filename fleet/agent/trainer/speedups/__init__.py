"""Run-time changes that save the trainer time, and change no bit of what it learns.

`hooks.py` chooses the levers. docs/speedups.md says what each does, and where it applies.
"""
