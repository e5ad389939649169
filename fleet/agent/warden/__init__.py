"""Looks after one environment: starts its player, relays its messages, keeps its evidence."""
