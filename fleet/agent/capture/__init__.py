"""Takes a snapshot of an environment, with the standard library alone and on any system.

Joined together, these modules are also the notebook cell.
"""
