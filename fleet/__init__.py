"""Train Unity ML-Agents builds with one container per player."""

__version__ = "0.1.0"
