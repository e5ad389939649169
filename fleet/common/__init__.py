"""Small tools that every layer uses, one job in each file."""
