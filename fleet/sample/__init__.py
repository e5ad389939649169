"""The stand-in player, and writing it out as a build."""
