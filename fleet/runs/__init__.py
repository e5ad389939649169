"""Planning runs, and reading their folders."""
