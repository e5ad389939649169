"""One module for each verb. Each has `main(parser, words)`, which returns the exit code."""
