"""The commands: one module per verb, which parses and prints."""
