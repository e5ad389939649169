"""One HTML page that tells what happened in a run."""
