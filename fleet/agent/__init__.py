"""What runs beside the trainer and the players.

This code runs on the release's Python (3.7 and up), and imports nothing of Fleet's outside it.
"""
