"""Rendering and building the trainer and player images."""
